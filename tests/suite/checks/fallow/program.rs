use super::*;

/// A script that reports one unused file, whose name tells which program ran.
fn reporter(name: &str) -> String {
    format!("echo '{}'", json!({ "total_issues": 1, "unused_files": [{ "path": name }] }))
}

/// With nothing on PATH but the rig's `bin` and the system's folders.
fn run(rig: &Rig, flags: &[&str]) -> Command {
    let mut command = rig.command(&[&["--dev", "fallow", "dead-code"], flags].concat());
    command.env("PATH", rig.root.join("bin"));
    command
}

#[track_caller]
fn who_ran(command: &mut Command) -> String {
    text(&Spawned::new(command).wait().exited(3).json()["findings"][0]["path"]).to_owned()
}

#[test]
fn the_variable_comes_first_then_a_trusted_project_then_path() {
    let rig = Rig::new();
    rig.write("node_modules/fallow/package.json", json!({ "dependencies": { "helper": "1" } }).to_string());
    rig.write("node_modules/helper/index.js", "");
    write_program(&rig, "node_modules/.bin/fallow", &reporter("own"));
    assert_has(Spawned::new(&mut run(&rig, &["--download"])).wait().exited(2).error(), "`lens trust`");
    write_program(&rig, rig.root.join("bin/fallow"), &reporter("path"));
    assert_eq!(who_ran(&mut run(&rig, &[])), "path");
    rig.dev(&["trust"]);
    assert_eq!(who_ran(&mut run(&rig, &[])), "own");
    let named = write_program(&rig, rig.root.join("named"), &reporter("named"));
    assert_eq!(who_ran(run(&rig, &[]).env("FALLOW_BIN", named)), "named");
    assert_has(Spawned::new(run(&rig, &[]).env("FALLOW_BIN", "absent")).wait().exited(1).error(), "FALLOW_BIN");

    rig.write("node_modules/helper/index.js", "changed");
    assert_eq!(who_ran(&mut run(&rig, &[])), "path");
}

#[test]
fn npx_downloads_only_after_a_yes() {
    let rig = project();
    write_program(&rig, rig.root.join("bin/npx"), &format!("echo \"$@\" > npx.ran; {}", reporter("npx")));
    assert_has(Spawned::new(&mut run(&rig, &[])).wait().exited(2).error(), "--download");
    rig.mock.script([Reply::call("fallow_run", json!({ "command": "dead-code" })), Reply::text("done")]);
    let denied =
        Spawned::new(rig.command(&["--dev", "--prompt", "go"]).env("PATH", rig.root.join("bin"))).wait().exited(2);
    assert_eq!(denied.json()["permissionRequired"][0]["description"], "npx -y fallow dead-code");
    assert!(!rig.exists("npx.ran"));
    assert_eq!(who_ran(&mut run(&rig, &["--download"])), "npx");
    assert_has(rig.read("npx.ran"), "-y fallow dead-code --no-cache --format json --quiet");
}
