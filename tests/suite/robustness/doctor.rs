use super::*;

fn finding(ran: &Ran, name: &str) -> String {
    let check = list(&ran.json()["checks"]).iter().find(|check| check["name"] == name).cloned().expect(name);
    format!("{}: {}", text(&check["status"]), text(&check["detail"]))
}

#[test]
fn the_doctor_names_each_fault_with_its_remedy() {
    let rig = Rig::new();
    let doctor = || rig.lens(&["--dev", "doctor"]);
    assert_has(finding(&doctor().ok(), "provider"), "limited: custom lists no models");
    rig.mock.serve("/v1/models", json!({ "data": [{ "id": "mock" }] }));
    let sound = doctor().ok();
    ["daemon", "database", "config", "provider", "git"]
        .iter()
        .for_each(|name| assert_has(finding(&sound, name), "ok: "));

    rig.write(".lens/config.json", r#"{ "permissions": { "allow": ["make *"] } }"#);
    assert_has(finding(&doctor().ok(), "config"), "limited: Not trusted");
    rig.write(rig.config_path(), "{}");
    assert_has(finding(&doctor().exited(3), "provider"), "ANTHROPIC_API_KEY");
    rig.write(rig.config_path(), "{ oops");
    assert_has(finding(&doctor().exited(3), "config"), "line 1");
}

#[test]
fn a_database_that_is_damaged_inside_is_named_and_left_as_it_is() {
    let rig = Rig::scripted([Reply::deltas("word ", 50_000)]);
    rig.prompt(&["--session", "s"]).ok();
    rig.dev(&["daemon", "stop"]);
    let path = rig.lens_home.join("lens.db");
    let mut damaged = std::fs::read(&path).unwrap();
    damaged[8192..].chunks_mut(4096).for_each(|page| page[..64].fill(0xaa));
    rig.write(&path, &damaged);
    assert_has(rig.prompt(&["--session", "s"]).exited(1).error(), "It is damaged. Restore it");
    assert_has(rig.lens(&["doctor"]).exited(3).stdout, "It is damaged. Restore it");
    rig.dev(&["daemon", "stop"]);
    assert!(std::fs::read(&path).unwrap() == damaged);
}

#[test]
fn completions_and_the_man_page_know_the_commands() {
    let rig = Rig::new();
    for shell in ["bash", "zsh", "fish"] {
        assert_has(rig.lens(&["completions", shell]).ok().stdout, "force-all");
    }
    rig.write("script", rig.lens(&["completions", "bash"]).stdout);
    let complete = ". ./script; COMP_WORDS=(lens session wa); COMP_CWORD=2; _lens lens wa session; echo $COMPREPLY";
    assert_eq!(Spawned::new(&mut rig.program("bash", &["-c", complete])).wait().ok().stdout, "watch\n");
    assert_has(rig.lens(&["man"]).ok().stdout, ".SS \"lens session watch\"");
}
