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

#[test]
fn the_installed_package_has_types_that_catch_mistakes() {
    let code = r#"
        import { defineTool, Lens } from "lens-sdk";
        const lens = new Lens();
        const { sessionId, usage } = await lens.prompt("go", { mode: "edit" });
        usage.inputTokens.toFixed();
        (await lens.call("hello")).pid.toFixed();
        for await (const event of lens.attach({ session: sessionId })) {
          if (event.type === "toolFinished") event.text.trim();
          // @ts-expect-error: only some events have it
          event.text.trim();
        }
        defineTool<{ n: number }>({ name: "a", description: "", execute: ({ n }) => n.toFixed() });
        // @ts-expect-error: no such method
        await lens.call("session.nothing", {});
        // @ts-expect-error: `session` is missing
        await lens.call("session.get", {});
        // @ts-expect-error: a stream is not a call
        await lens.call("session.attach", { session: "s" });
        // @ts-expect-error: no such mode
        lens.prompt("go", { mode: "everything" });
    "#;
    let rig = Rig::new();
    let mut tsc = rig.program(source("node_modules/.bin/tsc"), &["--noEmit", "--strict", "--module", "nodenext"]);
    tsc.arg("--typeRoots").arg(source("node_modules/@types")).args(["--types", "node"]);
    Spawned::new(tsc.arg(rig.write(INSTALLED.join("usage.ts"), code))).wait().ok();
}
