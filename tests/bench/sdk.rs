//! Prompts from a Node script.

use std::process::Command;

use crate::figures::finish;
use crate::support::Rig;

const SCRIPT: &str = r#"
const { Lens } = await import(process.argv[1]);
const lens = new Lens({ command: [process.argv[2], "rpc"] }), times = [];
for (let run = 0; run < 31; run++) {
  const started = performance.now();
  const { error } = await lens.prompt("go");
  if (error) throw new Error(error);
  times.push(performance.now() - started);
}
console.log(times.sort((a, b) => a - b)[15]);
lens.close();
"#;

/// The median time of a prompt.
pub fn prompt_time(rig: &Rig) -> f64 {
    let sdk = concat!(env!("CARGO_MANIFEST_DIR"), "/protocol/sdk");
    finish(Command::new("npm").args(["run", "build"]).current_dir(sdk));
    let args = ["--input-type=module", "--eval", SCRIPT, &format!("{sdk}/dist/index.js"), Rig::BINARY];
    finish(&mut rig.program("node", &args)).trim().parse().unwrap()
}
