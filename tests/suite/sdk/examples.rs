use super::*;

#[test]
fn every_example_in_the_readme_runs() {
    let done = || Reply::text("done");
    let cases = [
        (vec![Reply::text("It counts words.")], "It counts words.\n"),
        (vec![Reply::read("a.txt"), done()], "read a.txt\ndone\n"),
        (vec![Reply::write("b.txt", "no"), Reply::write("CHANGELOG.md", "yes"), done()], "CHANGELOG.md\n"),
        (vec![Reply::call("stock", json!({ "sku": "A-1" })), done()], "{\"sku\":\"A-1\",\"count\":12}\n"),
        (
            vec![Reply::write("LICENSE", "MIT\n"), done()],
            "--- /dev/null\n+++ b/LICENSE\n@@ -0,0 +1 @@\n+MIT\n\nTook back LICENSE.\n",
        ),
    ];
    let examples = blocks("protocol/sdk/README.md", "js");
    assert_eq!(examples.len(), cases.len());
    for (example, (replies, printed)) in examples.iter().zip(cases) {
        let rig = Rig::scripted(replies);
        rig.write("a.txt", "one\n");
        assert_eq!(Spawned::new(&mut rig.module(example)).wait().ok().stdout, printed, "{example}");
    }
}
