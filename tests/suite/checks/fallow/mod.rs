//! `FALLOW_UNDER_TEST` names another version of Fallow to run these with.

mod commands;
mod navigator;
mod program;
mod tool;

use std::process::Command;

use super::*;

fn real_fallow() -> String {
    let installed = concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules/.bin/fallow");
    std::env::var("FALLOW_UNDER_TEST").unwrap_or_else(|_| installed.to_owned())
}

const LIBRARY: &str = "export const used = 1;\nexport const spare = 2;\n";

/// A project with old dead code, a cycle, and a complex function in two copies. Its branch adds an unused export.
pub fn project() -> Rig {
    let rig = Rig::new();
    rig.write("package.json", json!({ "main": "src/index.ts", "dependencies": { "left-pad": "1" } }).to_string());
    let main =
        "import { used } from './lib';\nimport { a } from './a';\nif (process.env.FEATURE_NEW) console.log(used, a);\n";
    rig.write("src/index.ts", main);
    rig.write("src/lib.ts", LIBRARY);
    let branches: String = (0..25).map(|at| format!("  if (x > {at} && y < {at}) {{ sum += x * {at}; }}\n")).collect();
    for (name, other) in [("a", "b"), ("b", "a")] {
        let head = format!("import {{ {other} }} from './{other}';\nexport function {name}(x: number, y: number) {{");
        rig.write(
            format!("src/{name}.ts"),
            format!("{head}\n  let sum = 0;\n{branches}  return sum + {other}.length;\n}}\n"),
        );
    }
    rig.commit_all();
    rig.git(&["checkout", "-qb", "work"]);
    rig.write("src/lib.ts", format!("{LIBRARY}export const fresh = 3;\n"));
    rig.commit_all();
    rig
}

pub fn lens(rig: &Rig, args: &[&str]) -> Command {
    let mut command = rig.command(args);
    command.env("FALLOW_BIN", real_fallow()).env("TMPDIR", &rig.root);
    command
}

#[track_caller]
fn fallow(rig: &Rig, line: &str) -> Ran {
    Spawned::new(lens(rig, &["fallow"]).args(line.split_whitespace()).arg("--dev")).wait()
}

#[track_caller]
fn findings(ran: &Ran) -> Vec<String> {
    let line =
        |it: &Value| format!("{} {}:{} {}", text(&it["kind"]), text(&it["path"]), it["line"], text(&it["message"]));
    list(&ran.json()["findings"]).iter().map(line).collect()
}

/// Has `lens fallow` run a script in Fallow's place.
fn with_script(rig: &Rig, script: &str, args: &[&str]) -> Command {
    let mut command = rig.command(args);
    command.env("FALLOW_BIN", write_program(rig, rig.root.join("script"), script));
    command
}
