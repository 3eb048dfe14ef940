//! The same command, judged in different surroundings.

use super::super::Verdict::{Allowed, ReadsOnly};
use super::World;

#[test]
fn redirects_write_only_where_the_mode_lets_them() {
    let mut world = World::new();
    world.editing = true;
    for command in ["ls > out", "git diff >> out 2>&1", "cat > a.md <<'EOF'\n$(text)\nEOF", "cd src && ls > ../out"] {
        assert_eq!(world.judge(command, &[]), Allowed, "{command}");
    }
    for command in [
        "echo x > ../out",
        "echo x > docs/exit/out",
        "echo x > .env",
        "echo x > *.md",
        "cd src; ls > ../out",
        "sort > out data.csv -o other",
        "touch M > out",
        "echo > --pre=sh; rg x *.md",
        "rg x *.md | echo > --pre=a.md",
        "echo x > src/config; git -C src status",
    ] {
        assert!(world.asks(command, &[]), "{command}");
    }
}

#[test]
fn a_program_that_the_repository_supplies_is_not_proven() {
    let mut world = World::new();
    world.write("bin/ls", "");
    world.write("bin/timeout", "");
    let system = world.vars["PATH"].clone();
    for entry in ["bin", "./bin", "~/project/bin", &format!("{}/bin", world.root.display())] {
        world.vars.insert("PATH", format!("{entry}:{system}"));
        assert!(world.asks("ls", &[]), "{entry}");
        assert!(world.asks("timeout 5 make", &["make"]), "{entry}");
        assert_eq!(world.judge("cat README.md", &[]), ReadsOnly, "{entry}");
    }
    world.vars.insert("PATH", format!(":{system}"));
    assert!(world.asks("cd bin && ls", &[]));
    world.vars.remove("PATH");
    assert!(world.asks("ls", &[]));
}

#[test]
fn an_environment_that_changes_a_command_asks() {
    let mut world = World::new();
    for (name, command) in [
        ("BASH_ENV", "ls"),
        ("BASHOPTS", "cat *.md"),
        ("BASH_FUNC_ls%%", "ls"),
        ("BASH_FUNC_cd%%", "cd src"),
        ("CDPATH", "cd src"),
        ("RIPGREP_CONFIG_PATH", "rg x src"),
        ("GIT_DIR", "git status"),
    ] {
        assert_eq!(world.judge(command, &[]), ReadsOnly, "{name}");
        world.vars.insert(name, "set".into());
        assert!(world.asks(command, &[]), "{name}");
        world.vars.remove(name);
    }
}

#[test]
fn git_asks_where_the_repository_configures_a_program() {
    let mut world = World::new();
    world.inert = false;
    assert!(["git status", "git diff", "git log"].iter().all(|command| world.asks(command, &[])));
}

#[test]
fn git_asks_before_it_shows_a_tracked_file_of_secrets() {
    let world = World::new();
    world.git(&["add", "--force", ".env"]);
    for command in ["git diff", "git show", "git log -p", "git grep KEY", "git diff -- '.e*'", "git -C src diff"] {
        assert!(world.asks(command, &["git *"]), "{command}");
    }
    for command in ["git diff --stat", "git diff src", "git log", "git show HEAD:README.md", "git grep x -- '*.rs'"] {
        assert_eq!(world.judge(command, &[]), ReadsOnly, "{command}");
    }
}

#[test]
fn searches_ask_when_they_may_reach_secrets() {
    let mut world = World::new();
    assert_eq!(world.judge("rg KEY", &[]), ReadsOnly);
    world.write(".ignore", "!.env\n");
    assert!(world.asks("rg KEY", &[]));
    world.knows_secrets = false;
    assert!(world.asks("grep -r KEY src", &[]));
}

#[test]
fn a_version_asks_where_the_project_picks_the_toolchain() {
    let world = World::new();
    world.write("rust-toolchain.toml", "");
    assert!(world.asks("cd src && cargo --version", &[]));
}

#[test]
fn plain_commands_make_no_costly_calls() {
    let world = World::new();
    assert_eq!(world.judge("ls -R; grep x README.md; find . -name x; rg --files; make", &["make"]), Allowed);
    assert_eq!(world.costly_calls.get(), 0);
}
