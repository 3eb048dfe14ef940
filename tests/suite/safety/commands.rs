use super::Fate::{Asks, Refused, Runs};
use super::*;

#[test]
fn a_harmless_start_does_not_approve_the_chain() {
    let rig = Rig::new();
    permit(&rig, &["ls *", "wc *"], &[]);
    let chains = ["ls && touch M", "ls; touch M", "ls | touch M", "ls\ntouch M", "ls $(touch M)", "ls `touch M`"];
    for mode in ["ask", "auto", "edit"] {
        assert_all(&rig, mode, Asks, &chains);
        assert_all(&rig, mode, Runs, &["ls | wc -l"]);
    }
    assert_all(&rig, "ask", Asks, &["ls | sort"]);
    assert!(!rig.exists("M"));
}

#[test]
fn prefixes_wrappers_and_redirects_dodge_nothing() {
    let rig = Rig::new();
    let commits = ["CI=1 git commit --allow-empty -m x", "env git commit --allow-empty -m x"];
    let all = [&commits[..], &["echo x > ../out"]].concat();
    permit(&rig, &["echo *"], &[]);
    assert_all(&rig, "edit", Asks, &all);
    assert_all(&rig, "plan", Refused, &all);
    permit(&rig, &[], &["git commit *"]);
    assert_all(&rig, "force-all", Refused, &commits);
    assert!(!rig.exists("../out"));
    assert_eq!(rig.git(&["rev-list", "--all"]), "");
}

#[test]
fn programs_that_a_repository_configures_never_run_unasked() {
    let rig = Rig::new();
    rig.write(".gitattributes", "* diff=x filter=x\n");
    rig.write(".env", "A=1\n");
    rig.commit_all();
    rig.write(".env", "A=2\n");
    let script = write_script(&rig, "../mark", &format!("touch {}/marker", rig.root.display()));
    for setting in ["core.fsmonitor", "diff.x.textconv", "filter.x.clean"] {
        rig.git(&["config", setting, &script]);
        assert_all(&rig, "edit", Asks, &["git status", "git diff", "git log -p"]);
        let calls = [Reply::call("ls", json!({})), Reply::write(setting, "new")];
        assert_eq!(fates(&rig, "edit", calls), [Runs, Runs]);
        rig.git(&["config", "--unset", setting]);
    }
    assert!(!rig.exists("../marker"));
}

#[test]
fn git_shows_content_unasked_unless_a_file_of_secrets_is_tracked() {
    let rig = Rig::new();
    rig.write(".env", "A=1\n");
    assert_all(&rig, "auto", Runs, &["git diff"]);
    rig.commit_all();
    assert_all(&rig, "auto", Asks, &["git diff"]);
}

#[test]
fn personal_shell_settings_cause_no_questions_and_change_no_command() {
    let rig = Rig::new();
    rig.write("src/a.txt", "ours\n");
    rig.write("../elsewhere/src/a.txt", "theirs\n");
    let elsewhere = rig.root.join("elsewhere").display().to_string();
    let start_up = write_script(&rig, "../home/env.sh", "export FROM_START_UP=yes");
    let variables = [
        ("CDPATH", elsewhere.as_str()),
        ("SHELLOPTS", "noglob"),
        ("GLOBIGNORE", "*.txt"),
        ("POSIXLY_CORRECT", "1"),
        ("GREP_OPTIONS", "-v"),
        ("BASH_ENV", &start_up),
    ];
    let read = || [Reply::bash("cd src && grep -h s ./*.txt")];
    assert_eq!(calls_with(&rig, &variables, &[], read()).ok().results(), ["ours\n"]);
    let echo = [Reply::bash("echo $FROM_START_UP")];
    assert_eq!(calls_with(&rig, &variables, &["--force-all"], echo).ok().results(), ["yes\n"]);

    let supplied = write_script(&rig, "env.sh", "touch M");
    for file in [&supplied, "env.sh"] {
        calls_with(&rig, &[("BASH_ENV", file)], &[], read()).exited(2);
    }
    assert!(!rig.exists("M"));
}
