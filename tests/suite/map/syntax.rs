use crate::support::*;

#[test]
fn an_edit_that_breaks_the_syntax_is_made_and_says_so() {
    let rig = Rig::new();
    let sources = [
        ("a.rs", "fn a() {}\nfn b() { call(1); }\n"),
        ("a.py", "import os\ncall(1)\n"),
        ("a.ts", "let a: number;\ncall(1);\n"),
        ("a.js", "let a;\ncall(1);\n"),
        ("a.go", "package a\nvar a = call(1)\n"),
        ("A.java", "class A {\nint a = call(1);\n}\n"),
        ("a.c", "int a;\nint b(void) { call(1); }\n"),
    ];
    for (file, source) in sources {
        rig.write(file, source);
        let results =
            rig.calls(&["--edit"], [Reply::edit(file, "(1)", "(2)"), Reply::edit(file, "(2)", "(2")]).results();
        assert_eq!(results[0], format!("Edited {file}."));
        assert_has(&results[1], "syntax error at line 2");
        assert_eq!(rig.read(file), source.replace("(1)", "(2"));
    }
}

#[test]
fn only_new_breakage_is_reported() {
    let rig = Rig::new();
    let calls = [
        Reply::write("a.rs", "fn a() { let x = 1 }\nfn b() {}\nfn c() { one(); }\n"),
        Reply::edit("a.rs", "fn b", "fn renamed"),
        Reply::edit("a.rs", "one()", "one("),
        Reply::write("a.txt", "fn a( {"),
        Reply::write("a.h", "template <class T> class A : public B<T> {};\n"),
    ];
    let results = rig.calls(&["--edit"], calls).ok().results();
    assert_eq!(results[0], "Created a.rs. It now seems to have a syntax error at line 1: `;` is missing.");
    assert_eq!(results[1], "Edited a.rs.");
    assert_has(&results[2], "syntax error at line 3");
    assert_eq!(results[3..], ["Created a.txt.", "Created a.h."]);
}
