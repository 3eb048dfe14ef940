use super::*;

#[test]
fn a_pipe_and_a_saved_file_get_the_same_markdown() {
    let mut found = claim("src/job.py", 5, "os.system(");
    found["message"] = "See ![it](http://a.test/x) in `run`.\n# Title".into();
    let rig = project([verdict(&[found, claim("a", 1, "absent")])]);
    let printed = rig.lens(&["review", "--save", "review.md"]).ok().stdout;
    assert_eq!(printed, rig.read("review.md"));
    let finding =
        "**Warning** at `src/job.py:5`: See !\\[it](http://a.test/x) in `run`. # Title\n\n```py\nos.system(\n```";
    for part in ["| Python | 1 | 6 | 1 | 2 | 1 | 1 |", "It runs jobs.", finding, "Fix: Pass a list.", "files: 1."] {
        assert_has(&printed, part);
    }
}

#[test]
fn a_pdf_is_saved_by_its_name() {
    let rig = project([one_finding()]);
    assert_eq!(rig.dev(&["review", "--save", "a.PDF"])["saved"], json!(rig.repo.join("a.PDF")));
    assert!(std::fs::read(rig.repo.join("a.PDF")).unwrap().starts_with(b"%PDF-"));
}

#[test]
fn a_file_is_replaced_only_on_request_and_a_bad_name_costs_nothing() {
    let rig = project([one_finding()]);
    rig.write("LENS.md", "mine");
    for (name, cause) in [("LENS.md", "--overwrite"), ("src", "not a regular file"), ("no/a.md", "does not exist")] {
        assert_has(rig.lens(&["review", "--dev", "--save", name]).exited(1).error(), cause);
    }
    assert!(rig.mock.requests().is_empty() && rig.read("LENS.md") == "mine");
    rig.dev(&["review", "--save", "LENS.md", "--overwrite"]);
    assert_has(rig.read("LENS.md"), "# Review of repo");
}
