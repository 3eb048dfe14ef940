use super::*;

#[test]
fn the_generated_types_are_those_of_this_binary() {
    let rig = Rig::new();
    let mut generate = rig.program("node", &[]);
    generate.arg(source("protocol/sdk/generate.js")).args(["--stdout", Rig::BINARY]);
    let fresh = Spawned::new(&mut generate).wait().ok().stdout;
    let advice = "The API has changed. Run: cargo build && node protocol/sdk/generate.js";
    assert!(fresh == rig.read(source("protocol/sdk/src/protocol.ts")), "{advice}");
}
