use super::*;

#[test]
fn every_command_runs_and_leaves_nothing_behind() {
    let rig = project();
    rig.git(&["branch", "develop", "main"]);
    rig.git(&["update-ref", "refs/remotes/origin/main", "main"]);
    for (line, code, part) in [
        ("", 3, "Unused dependency `left-pad`"),
        ("all", 3, "Circular dependency of 2 files"),
        ("pr", 3, "fallow audit --base origin/main --gate new-only"),
        ("pr --base develop --gate all", 3, "fallow audit --base develop --gate all\""),
        ("rerun", 3, "fallow audit --base develop --gate all\""),
        ("audit --base origin/main --gate new-only", 3, "Verdict: fail."),
        ("audit --base HEAD", 0, "Verdict: pass."),
        ("check-changed --changed-since main", 3, "Unused export `fresh`"),
        ("check-changed", 3, "--changed-since origin/main"),
        ("dead-code --changed-since main", 3, "Unused export `fresh`"),
        ("dead-code --group-by directory", 3, "Unused export `fresh`"),
        ("dead-code --help", 0, "--unused-exports"),
        ("dupes", 3, "lines in 2 places"),
        ("dupes --changed-since main", 0, "Findings: none."),
        ("health", 3, "Complexity `a`: cyclomatic 51"),
        ("health --changed-since main", 0, "Findings: none."),
        ("health --file-scores --targets --score --format json --quiet", 0, "Least maintainable: src/"),
        ("flags", 0, "Feature flag `FEATURE_NEW`"),
        ("fix-preview", 0, "Remove export `spare`"),
        ("project-info", 0, "- src/lib.ts"),
        ("list-boundaries", 0, "boundaries:"),
        ("explain unused-export", 0, "how to fix:"),
        ("trace-file src/lib.ts", 0, "imported by:\\n  - src/index.ts"),
        ("trace-export lib.ts:spare -p src", 0, "is used: false"),
        ("trace-dependency left-pad", 0, "is used: false"),
        ("trace-clone src/a.ts:5", 0, "file src/b.ts"),
    ] {
        let ran = fallow(&rig, line);
        assert!(ran.code == code && ran.stdout.contains(part), "`{line}` lacks {part:?} or code {code}: {ran:?}");
    }
    assert_eq!(rig.git(&["status", "--porcelain", "--ignored"]), "");
    assert!(!rig.exists(".fallow"));
    rig.write(".gitignore", ".fallow/\n");
    fallow(&rig, "dead-code").exited(3);
    assert!(rig.exists(".fallow"));
}

#[test]
fn an_audit_leads_with_its_verdict_and_what_is_new_and_runs_no_hook() {
    let rig = project();
    write_program(&rig, ".git/hooks/post-checkout", &format!("touch {}/hooked", rig.repo.display()));
    let ran = fallow(&rig, "pr").exited(3);
    let result = ran.json();
    let lead = "Verdict: fail. Files changed since main: 1.\nIntroduced: 1 (1 unused-export).\nInherited: ";
    assert!(text(&result["summary"]).starts_with(lead), "{result}");
    assert_eq!(findings(&ran)[0], "unused-export src/lib.ts:3 Unused export `fresh`");
    assert_has(findings(&ran)[1..].join("\n"), "`spare` (inherited)");
    assert_has(rig.read(text(&result["reportFile"])), "\"attribution\"");
    assert!(!rig.exists("hooked"));
}

#[test]
fn grouping_neither_loses_nor_doubles_a_finding() {
    let rig = project();
    for command in ["dead-code", "dupes", "health --complexity"] {
        let sorted = |line: &str| std::collections::BTreeSet::from_iter(findings(&fallow(&rig, line)));
        let (plain, grouped) = (sorted(command), findings(&fallow(&rig, &format!("{command} --group-by directory"))));
        assert!(grouped.len() == plain.len() && grouped.iter().all(|it| plain.contains(it)), "{grouped:?} {plain:?}");
    }
}

#[test]
fn paths_start_from_the_root_for_a_project_below_it() {
    let rig = project();
    std::fs::create_dir(rig.repo.join("web")).unwrap();
    rig.git(&["mv", "src", "package.json", "web"]);
    assert_has(findings(&fallow(&rig, "dead-code -p web/src")).join("\n"), "unused-export web/src/lib.ts:2");
}

#[test]
fn a_fix_is_shown_first_and_can_be_undone() {
    let rig = project();
    let before = rig.read("src/lib.ts");
    for (answer, code) in [("n", 2), ("y", 0)] {
        assert_eq!(rig.read("src/lib.ts"), before);
        let mut terminal = Terminal::start(lens(&rig, &["fallow", "fix-apply"]), 100, 24);
        terminal.sees("src/lib.ts:2 Remove export `spare`").sees("Apply these fixes?").enter(answer);
        terminal.exited(code);
    }
    assert_lacks(rig.read("src/lib.ts"), "export const spare");
    assert_eq!(rig.dev(&["undo"])["reverted"], json!(["package.json", "src/lib.ts"]));
    assert_eq!(rig.read("src/lib.ts"), before);
}

#[test]
fn wrong_input_is_a_failure_that_names_its_cause() {
    let rig = project();
    for (line, cause) in [
        ("rerun", "nothing to repeat"),
        ("dead-cod", "The commands are: all, pr"),
        ("dead-code --changed-since nope", "`nope` is no git ref"),
        ("dupes --base=nope", "`nope` is no git ref"),
        ("audit --base nope", "nope"),
        ("dupes --format sarif", "Leave out `--format sarif`"),
        ("dupes --no-such-flag", "--no-such-flag"),
        ("trace-file", "needs a target"),
        ("trace-file nope.ts", "nope.ts"),
        ("coverage-analyze", "Fallow failed"),
    ] {
        assert_has(fallow(&rig, line).exited(1).error(), cause);
    }
    rig.git(&["branch", "-m", "main", "trunk"]);
    assert_has(fallow(&rig, "pr").exited(1).error(), "Name a base with --base");
}

#[test]
fn a_report_that_is_unknown_broken_or_late_is_never_a_pass() {
    let rig = Rig::new();
    for (script, limit, cause) in [
        ("echo '{\"novel\": []}'", "60", "does not know this report"),
        ("echo '{\"total_issues\": '", "60", "no JSON report"),
        ("true", "60", "no JSON report"),
        ("echo '{\"total_issues\": 0}'; echo broke >&2; exit 2", "60", "broke"),
        ("exec sleep 600", "0.05", "Raise FALLOW_TIMEOUT_SECS"),
        ("true", "soon", "takes a number of seconds"),
    ] {
        let mut command = with_script(&rig, script, &["--dev", "fallow", "dead-code"]);
        assert_has(Spawned::new(command.env("FALLOW_TIMEOUT_SECS", limit)).wait().exited(1).error(), cause);
    }
}

#[test]
fn a_mangled_report_never_breaks_the_daemon() {
    let rig = project();
    let reports = ["all", "pr", "fix-preview", "trace-file src/lib.ts"]
        .map(|line| (line, rig.read(text(&fallow(&rig, line).json()["reportFile"]))));
    let mut world = rig.world();
    world["env"]["FALLOW_BIN"] = json!(write_program(&rig, rig.root.join("script"), "exec cat report.json"));
    let mut rpc = rig.rpc();
    for (seed, mut random) in crate::robustness::rounds(200) {
        let (line, report) = &reports[random.usize(..reports.len())];
        rig.write("report.json", mangle(report, &mut random));
        rpc.call("fallow.run", json!({ "world": world, "request": { "args": line.split(' ').collect::<Vec<_>>() } }));
        assert!(["done", "error"].contains(&text(&rpc.event()["type"])), "seed {seed}");
    }
    crate::robustness::assert_no_panic(&rig);
}
