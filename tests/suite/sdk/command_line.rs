use super::*;

/// As clients of the original Lens do, with an empty argument in place of a flag that is off.
#[test]
fn a_script_can_drive_lens_dev_without_the_sdk() {
    let rig = Rig::scripted([Reply::bash("touch made"), Reply::text("May I?"), Reply::text("Made it.")]);
    let ran = rig.run_script(
        "import { execFile } from 'node:child_process';
        const chat = (...args) => new Promise((resolve) => {
          execFile('lens', ['chat', '--path', '.', '--dev', '', ...args], (_, stdout) => resolve(JSON.parse(stdout)));
        });
        const { sessionId, permissionRequired } = await chat('--single', '--prompt', 'go');
        print(permissionRequired);
        print((await chat('--session', sessionId, '--resume', '--force-all')).message);",
    );
    assert_eq!(ran.json_lines(), [json!([{ "tool": "bash", "description": "touch made" }]), json!("Made it.")]);
    assert!(rig.exists("made"));
}
