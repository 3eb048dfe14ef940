use super::{lay_out, page, render};

/// The runs of text on each page, read back through the table that a viewer uses, after checking the margins.
fn runs(markdown: &str) -> Vec<Vec<String>> {
    let (document, fonts) = lay_out(markdown).unwrap();
    let read = |run: &page::Run| {
        let used = &fonts.faces[run.face as usize].used;
        let glyphs = run.glyphs.chunks(2).map(|id| used[usize::from(u16::from_be_bytes([id[0], id[1]])) - 1]);
        let width = glyphs.clone().map(|(_, advance)| f32::from(advance)).sum::<f32>() * run.size / 1000.0;
        let text: String = glyphs.map(|(character, _)| character).collect();
        assert!(run.x >= page::LEFT - 0.1 && run.x + width <= page::RIGHT + 0.1, "{text:?} is in a side margin");
        (text, run.baseline)
    };
    let read_page = |page: &page::Strip| {
        let (texts, baselines): (Vec<_>, Vec<_>) = page.runs.iter().map(read).unzip();
        let above_footer = &baselines[..baselines.len() - 1];
        assert!(above_footer.iter().all(|y| (page::TOP..page::BOTTOM).contains(y)), "{texts:?} overflows its page");
        texts
    };
    document.pages.iter().map(read_page).collect()
}

fn count(markdown: &str, character: char) -> usize {
    runs(markdown).concat().concat().matches(character).count()
}

#[test]
fn each_construct_keeps_its_text() {
    let cases: &[(&str, &[&str])] = &[
        ("", &[]),
        ("# Ελλάδα\n\nété **Жук** `ñλя`", &["Ελλάδα", "été ", "Жук", " ", "ñλя"]),
        ("e\u{301}", &["é"]),
        ("9. a\n1. b\n   - c\n   - [x] d\n   -", &["9.", "a", "10.", "b", "◦", "c", "☑", "d", "◦"]),
        ("```\na\tb\n  c\n```", &["a   b", "  c"]),
        ("![alt](/etc/passwd)", &["alt"]),
        ("a <b>c</b>\n\n<script>x</script>", &["a <b>c</b>", "<script>x</script>"]),
        ("a[^n]\n\n[^n]: note", &["a[n]", "[n] note"]),
    ];
    for (markdown, expected) in cases {
        assert_eq!(runs(markdown), [[expected, &["1 / 1"][..]].concat()], "{markdown:?}");
    }
}

#[test]
fn bom_and_crlf_change_no_byte() {
    let clean = "# Title\n\none\ntwo\n\n```\na\n\nb\n```\n\n|a|b|\n|-|-|\n|c|d|\n";
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let bytes = render(clean).unwrap().bytes;
    assert!(bytes.starts_with(b"%PDF-") && bytes.len() < 20_000, "the fonts are subset");
    assert_eq!(render(&saved).unwrap().bytes, bytes);
}

#[test]
fn characters_that_cannot_be_drawn_are_listed_once() {
    assert_eq!(render("漢 **漢** `字漢` ✓\u{fe0f} א \u{1b}").unwrap().missing, ['漢', '字', 'א', '\u{1b}']);
    assert_eq!(runs("a漢")[0][0], "a\u{fffd}");
}

#[test]
fn only_web_and_mail_links_are_clickable() {
    let markdown = "[a](HTTPS://example.com) <b@example.com> [c](file:///x) [d](javascript:x) [e](e.md)";
    assert_eq!(lay_out(markdown).unwrap().0.links, ["HTTPS://example.com", "mailto:b@example.com"]);
}

#[test]
fn a_table_header_tops_each_page_of_its_table_once() {
    let tall = format!("|{}|\n", "cell ".repeat(2000));
    for (lines_before, rows) in [(0, "|cell|\n".repeat(100)), (30, "|cell|\n".repeat(100)), (25, tall)] {
        for page in runs(&format!("{}|Head|\n|-|\n{rows}", "text\n\n".repeat(lines_before))) {
            let has_rows = page.iter().any(|run| run.starts_with("cell"));
            assert_eq!(page.iter().filter(|run| *run == "Head").count(), usize::from(has_rows));
        }
    }
}

#[test]
fn a_heading_stays_with_its_text() {
    for lines_before in 26..33 {
        let pages = runs(&format!("{}## Head\n\nbody", "text\n\n".repeat(lines_before)));
        assert!(pages.last().unwrap().contains(&"Head".to_owned()), "after {lines_before} lines");
    }
}

#[test]
fn extreme_shapes_lose_nothing() {
    let word = "x".repeat(3000);
    let cases = [
        word.clone(),
        format!("# {word}"),
        format!("```\n{}{word}\n```", " ".repeat(500)),
        format!("{}{word}", "> - 1. ".repeat(2000)),
        format!("{0}{word}{0}", "*".repeat(5000)),
        format!("{}|\n{}|", "|x".repeat(3000), "|-".repeat(3000)),
        format!("|{word}|a|\n|-|-|\n|b|c|"),
        format!("[^{word}]: note"),
    ];
    for markdown in cases {
        assert_eq!(count(&markdown, 'x'), 3000, "{markdown:.40}");
    }
}

#[test]
fn any_mix_of_blocks_keeps_every_letter_inside_the_margins() {
    let starts = ["", "", "\n", "# ", "> ", "- ", "  - [ ] ", "1. ", "    ", "***\n", "\n|a|b|\n|:-:|-:|\n|", "<p>"];
    let words = ["x ", "**xx** ", "`x x` ", "~~x~~", "[x](http://a) ", "Ж", "\t", "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let mut markdown = String::new();
        for _ in 0..60 {
            markdown.extend((0..random.usize(1..4)).filter_map(|_| random.choice(starts)));
            markdown.extend((0..random.usize(..20)).filter_map(|_| random.choice(words)));
            markdown.push('\n');
        }
        assert_eq!(count(&markdown, 'x'), markdown.matches('x').count(), "{markdown}");
    }
}

#[test]
fn too_much_input_is_refused() {
    assert!(render(&"a".repeat((5 << 20) + 1)).unwrap_err().contains("larger than 5 MB"));
    let mut pager = page::Pager::new();
    let refusal = (0..20_002).try_for_each(|_| pager.push(page::Strip::new(300.0, false)));
    assert!(refusal.unwrap_err().contains("more than 10000 pages"));
}
