use std::os::unix::fs::symlink;

use super::*;

fn skill(rig: &Rig, folder: impl AsRef<Path>, description: &str) -> PathBuf {
    rig.write(folder.as_ref().join("SKILL.md"), format!("---\ndescription: {description}\n---\nThe steps.\n"))
}

fn listed(rig: &Rig) -> Value {
    rig.rpc().call("skills.list", json!({ "world": rig.world() }))
}

#[test]
fn the_model_gets_descriptions_from_every_folder_and_the_users_own_win() {
    let rig = Rig::new();
    let folders = [".lens", ".agents", ".claude"];
    let places: Vec<PathBuf> = [&rig.home, &rig.repo].iter().flat_map(|top| folders.map(|it| top.join(it))).collect();
    for (number, place) in places.iter().enumerate() {
        skill(&rig, place.join(format!("skills/s{number}")), &format!("Does job {number}."));
        skill(&rig, place.join("skills/same"), &format!("Version {number}."));
    }
    skill(&rig, ".lens/skills/manual", "Hidden.\ndisable-model-invocation: true");
    rig.calls(&[], []).ok();
    let system = rig.mock.last().said.system;
    (0..6).for_each(|number| assert_has(&system, &format!("s{number}/SKILL.md): Does job {number}.")));
    assert_has(&system, "Version 0.");
    assert_eq!(system.matches("Version").count(), 1);
    ["The steps.", "Hidden."].iter().for_each(|part| assert_lacks(&system, part));
}

#[test]
fn a_skill_is_readable_in_every_mode_but_not_its_secrets_or_neighbours() {
    let rig = Rig::new();
    let own = skill(&rig, rig.lens_home.join("skills/own"), "Own.");
    let linked = skill(&rig, rig.home.join("dotfiles/linked"), "Linked.");
    symlink(linked.parent().unwrap(), rig.lens_home.join("skills/linked")).unwrap();
    let beside = rig.write(linked.with_file_name("more.md"), "The steps.");
    let guarded = [own.with_file_name(".env"), rig.home.join("dotfiles/other.md")].map(|it| rig.write(it, "A=b"));
    let read = |path: &PathBuf| Reply::read(path.to_str().unwrap());
    for mode in [&["--plan"][..], &[], &["--edit"], &["--sandbox"]] {
        let calls = [read(&own), read(&linked), read(&beside), Reply::bash(&format!("cat {}", own.display()))];
        let results = rig.calls(mode, calls.into_iter().chain(guarded.iter().map(read))).results();
        results[..4].iter().for_each(|result| assert_has(result, "The steps."));
        results[4..].iter().for_each(|result| assert_has(result, "Permission denied."));
    }
    rig.calls(&["--edit"], [Reply::edit(own.to_str().unwrap(), "steps", "end")]).exited(2);
}

#[test]
fn a_malformed_skill_is_named_once_and_skipped() {
    let rig = Rig::new();
    let faulty: [(&str, &[u8], &str); 5] = [
        ("open", b"---\ndescription: a\n", "no closing"),
        ("bare", b"# Title\n", "has no `description`"),
        ("yaml", b"---\ndescription: a\nname: [b\n---\n", "not YAML"),
        ("binary", b"\xff\xfe-", "not UTF-8"),
        ("empty", b"\n", "is empty"),
    ];
    faulty.iter().for_each(|(name, text, _)| _ = rig.write(format!(".claude/skills/{name}/SKILL.md"), text));
    let outside = skill(&rig, rig.root.join("elsewhere"), "Private.");
    symlink(outside.parent().unwrap(), rig.repo.join(".claude/skills/link")).unwrap();
    skill(&rig, ".claude/skills/sound", "Works.");
    rig.calls(&["--session", "s"], []).ok();
    rig.kill_daemon();
    let told = notices(&rig, &rig.calls(&["--session", "s"], []).ok());
    assert_eq!(told.matches("A skill is skipped").count(), 6, "{told}");
    for (name, _, cause) in faulty {
        assert_has(told.lines().find(|line| line.contains(&format!("{name}/SKILL.md"))).unwrap(), cause);
    }
    assert_has(rig.mock.last().said.system, "Works.");
    assert_lacks(rig.mock.last().raw(), "Private.");
}

#[test]
fn front_matter_is_read_however_it_is_written() {
    let rig = Rig::new();
    for written in [
        "\u{feff}---\r\nname: pdf\r\ndescription: \"Use when: a form\"\r\n---\r\nSteps\r\n",
        "\n\n---\n\nname: pdf\n\ndescription: Use when: a form\n---",
        "---\nmetadata:\n  description: no\nname: 'pdf'\ndescription: >-\n  Use when:\n  a form\ntags: [a, b]\n---\n",
    ] {
        rig.write(".agents/skills/folder/SKILL.md", written);
        let skill = &listed(&rig)["skills"][0];
        assert_eq!([&skill["name"], &skill["description"]], ["pdf", "Use when: a form"], "{written}");
    }
}

#[test]
fn a_new_skill_is_appended_to_a_session() {
    let rig = Rig::new();
    rig.calls(&["--session", "s"], []).ok();
    skill(&rig, ".lens/skills/late", "Came late.");
    rig.calls(&["--session", "s"], []).ok();
    assert_eq!(rig.mock.requests()[0].said.system, rig.mock.last().said.system);
    assert_has(rig.mock.last().said.user.concat(), "Came late.");
}

#[test]
fn many_skills_leave_a_small_window_room() {
    let rig = Rig::new();
    rig.configure(|config| config["providers"]["custom"]["contextWindow"] = 16_000.into());
    (0..300).for_each(|number| _ = skill(&rig, format!(".lens/skills/s{number}"), &"Wörter ".repeat(200)));
    rig.calls(&[], []).ok();
    assert!((8000..13_000).contains(&rig.mock.last().bytes), "{}", rig.mock.last().bytes);
}

#[test]
fn an_edit_to_a_skill_that_was_at_rest_counts() {
    let rig = Rig::new();
    let file = skill(&rig, ".lens/skills/a", "Old.");
    let age = || file.metadata().unwrap().modified().unwrap().elapsed().unwrap_or_default();
    wait_until("it is old enough to be remembered", || age().as_secs() >= 3);
    assert_eq!(listed(&rig)["skills"][0]["description"], "Old.");
    skill(&rig, ".lens/skills/a", "New.");
    assert_eq!(listed(&rig)["skills"][0]["description"], "New.");
}
