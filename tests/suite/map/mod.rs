//! The code map, through the `outline` tool and the results of edits.

mod languages;
mod syntax;

use crate::support::*;

fn outline(arguments: Value) -> Reply {
    Reply::call("outline", arguments)
}

fn of_path(path: &str) -> Reply {
    outline(json!({ "path": path }))
}

fn of_symbol(symbol: &str) -> Reply {
    outline(json!({ "symbol": symbol }))
}

#[test]
fn a_symbol_is_found_with_or_without_its_owner() {
    let rig = Rig::new();
    rig.write("a.rs", "struct A;\nimpl A {\n    fn load() {}\n}\nfn reload() { A::load() }\n");
    rig.write("b.py", "class B:\n    def load(self):\n        pass\n");
    rig.write("c.go", "package c\nfunc (c *C) load() {}\n");
    let symbols = ["load", "A::load", "B.load()", "C.load", "absent", "a b"];
    let results = rig.calls(&["--plan"], symbols.map(of_symbol)).ok().results();
    let sites = ["a.rs:3 fn load() (in A)\n", "b.py:2-3 def load(self) (in B)\n", "c.go:2 func (c *C) load()\n"];
    assert_eq!(results[0], sites.concat());
    assert_eq!(results[1..4], sites);
    assert_has(&results[4], "No definition");
    assert_has(&results[5], "must be one name");
}

#[test]
fn a_very_common_name_stops_the_search_but_not_with_its_owner() {
    let rig = Rig::new();
    for file in 0..400 {
        rig.write(format!("m{file}.rs"), format!("impl T{file} {{ fn new() {{}} }}\n"));
    }
    let results = rig.calls(&[], [of_symbol("new"), of_symbol("T399::new")]).ok().results();
    assert_has(&results[0], "m0.rs:1 fn new() (in T0)\n");
    assert_has(&results[0], "more files may define it");
    assert_eq!(results[1], "m399.rs:1 fn new() (in T399)\n");
}

#[test]
fn a_type_outranks_its_constructors_and_the_copies_in_tests() {
    let rig = Rig::new();
    rig.write("pool.h", "struct pool {\n  int size;\n};\n");
    rig.write("Job.java", "public class Job {\n  public Job() {}\n  public void toJson() {}\n}\n");
    for file in 0..300 {
        let functions = (0..3).map(|function| format!("int step_{file}_{function}(struct pool *pool) {{}}\n"));
        rig.write(format!("c/m{file}.c"), functions.collect::<String>());
        rig.write(format!("tests/T{file}.java"), "class T { Job job; void toJson() {} }\n");
    }
    let overview = &rig.calls(&[], [of_path(".")]).ok().results()[0];
    assert_has(overview, "pool.h\n  1-3 struct pool\n");
    assert_has(overview, "1-4 public class Job\n");
    assert_has(overview, "3 public void toJson()");
    assert_lacks(overview, "tests/");
}

#[test]
fn a_signature_has_no_comments_or_line_breaks() {
    let rig = Rig::new();
    rig.write("a.ts", "class A<\n  // Why.\n  E = '//', /* or */\n> {}\n");
    rig.write("a.py", "def f(\n    a='#',  # Why.\n): pass\n");
    rig.write("a.c", "#define TWICE(x) \\\n  x + x\n");
    let results = rig.calls(&[], ["a.ts", "a.py", "a.c"].map(of_path)).ok().results();
    assert_eq!(results, ["1-4 class A<E = '//'>\n", "1-3 def f(a='#')\n", "1-2 #define TWICE(x)\n"]);
}

#[test]
fn ignored_files_secrets_and_the_outside_are_left_out() {
    let rig = Rig::new();
    rig.write(".gitignore", "built/\n");
    for path in ["kept.js", "built/a.js", ".env.js", "node_modules/a/a.js", "../outside/a.js"] {
        rig.write(path, "function shared() {}\n");
    }
    std::os::unix::fs::symlink("../outside", rig.repo.join("link")).unwrap();
    let calls = [of_path("."), of_symbol("shared"), of_path(".env.js"), of_path("link")];
    let results = rig.calls(&[], calls).exited(2).results();
    assert_eq!(results[..2], ["kept.js\n  1 function shared()\n", "kept.js:1 function shared()\n"]);
    assert!(results[2..].iter().all(|result| result.starts_with("Permission denied.")), "{results:?}");
}

#[test]
fn a_secret_in_a_signature_is_masked_wherever_that_is_cut() {
    let (rig, secret) = (Rig::new(), "tok9Xk2Lm4Qw8Zr7Vb3Nc6");
    rig.write(".env", format!("TOKEN={secret}\n"));
    let functions = (110..170).map(|width| format!("def {}(key='{secret}'): pass\n", "f".repeat(width)));
    rig.write("a.py", functions.collect::<String>());
    let result = &rig.calls(&[], [of_path("a.py")]).ok().results()[0];
    assert_has(result, "[secret:TOKEN]");
    assert_lacks(result, &secret[..4]);
}

#[test]
fn a_large_folder_gives_its_most_used_definitions() {
    let rig = Rig::new();
    for file in 0..60 {
        let functions = (0..30).map(|function| format!("fn rarely_used_{file}_{function}(pool: Pool) {{}}\n"));
        rig.write(format!("src/m{file}.rs"), functions.collect::<String>() + "fn user() { take_connection() }\n");
    }
    rig.write("src/z.rs", "pub struct Pool;\nimpl Pool {\n    fn take_connection() {}\n}\n");
    rig.write("tests/a.rs", "fn helper_of_tests() {}\n");
    let results = rig.calls(&[], [of_path("."), of_path(".")]).ok().results();
    assert_has(&results[0], "src/z.rs\n  1 pub struct Pool\n  2-4 impl Pool\n    3 fn take_connection()\n");
    assert_has(&results[0], "of 1864 definitions in 62 files");
    assert_lacks(&results[0], "helper_of_tests");
    assert!((11_000..=12_000).contains(&results[0].len()), "{}", results[0].len());
    assert_eq!(results[0], results[1]);
}

#[test]
fn a_change_of_the_same_size_is_seen_at_once() {
    let rig = Rig::new();
    rig.write("a.rs", "fn one() {}\n");
    rig.write("a.py", "fn one() {}\n");
    let calls = [of_path("a.rs"), of_path("a.py"), Reply::edit("a.rs", "one", "two"), of_path("a.rs")];
    let results = rig.calls(&["--edit"], calls).ok().results();
    assert_eq!(results, ["1 fn one()\n", "[It defines nothing.]", "Edited a.rs.", "1 fn two()\n"]);
}

#[test]
fn hostile_files_are_left_out_or_survived() {
    let rig = Rig::new();
    rig.write("huge.rs", "fn f() {}\n".repeat(500_000));
    rig.write("bundle.js", "function f(){};".repeat(10_000));
    rig.write("video.ts", b"\0\x01function f() {}");
    rig.write("deep.rs", "mod a {\n".repeat(5000) + &"}\n".repeat(5000));
    rig.write("deep.js", "(\n".repeat(20_000));
    rig.write("latin.py", b"def caf\xe9(): pass\ndef sound(): pass\n");
    let mut random = fastrand::Rng::with_seed(1);
    for extension in ["c", "go", "java", "js", "py", "rs", "ts", "tsx"] {
        let noise = (0..3000).map(|_| *random.choice(b"{}()[]<>\"'`\\/*#=;:, \n\rfnr\xff").unwrap());
        rig.write(format!("noise.{extension}"), noise.collect::<Vec<u8>>());
    }
    rig.program("mkfifo", &["pipe.rs"]).status().unwrap();
    let calls = [".", "huge.rs", "bundle.js", "video.ts", "pipe.rs", "latin.py", "absent.rs"].map(of_path);
    let results = rig.calls(&[], calls).ok().results();
    let expected = ["left out", "than 4 MB", "minified", "binary", "not a regular", "2 def sound()", "No such file"];
    results.iter().zip(expected).for_each(|(result, part)| assert_has(result, part));
}
