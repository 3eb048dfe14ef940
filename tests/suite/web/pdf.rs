use super::*;

fn pdf(path: &str, content: &str) -> Reply {
    Reply::call("pdf", json!({ "path": path, "content": content }))
}

#[test]
fn a_pdf_is_written_and_missing_glyphs_are_named() {
    let rig = Rig::new();
    let calls = [pdf("out/a.pdf", "# Žluťoučký\n\nΕλλάδα, Київ"), pdf("out/a.pdf", "漢")];
    let results = rig.calls(&["--edit"], calls).ok().results();
    assert_eq!(results[0], "Wrote out/a.pdf. Pages: 1.");
    assert_has(&results[1], "they are missing: 漢");
    let bytes = std::fs::read(rig.repo.join("out/a.pdf")).unwrap();
    assert!(bytes.starts_with(b"%PDF-") && bytes.trim_ascii_end().ends_with(b"%%EOF"));
}

#[test]
fn a_pdf_asks_like_any_write_and_replaces_no_other_file() {
    let rig = Rig::new();
    rig.calls(&[], [pdf("a.pdf", "text")]).exited(2);
    assert!(!rig.exists("a.pdf"));
    rig.write("a.pdf", "mine");
    assert_has(&rig.calls(&["--edit"], [pdf("a.pdf", "text")]).ok().results()[0], "It exists.");
    assert_eq!(rig.read("a.pdf"), "mine");
}
