use super::*;

#[test]
fn a_message_can_be_regenerated_edited_and_accepted() {
    let rig = with_a_staged_change([Reply::text("fix: first try"), Reply::text("fix: second try")]);
    let editor = script(&rig, rig.root.join("editor"), "printf 'fix: my own words\\n# a comment\\n' > \"$1\"");
    let mut command = rig.command(&["commit"]);
    command.env("EDITOR", editor);
    let mut terminal = Terminal::start(command, 80, 40);
    let asks = |message: &str| terminal.sees(message).sees("regenerate  n no");
    asks("fix: first try").sees("a.txt | 2 +-").send("r").sees("What should change?").enter("shorter");
    asks("fix: second try").send("e");
    asks("fix: my own words").send("y");
    terminal.exited(0).printed("Committed");
    assert_has(asked(&rig), "The user says: shorter");
    assert_eq!(last_message(&rig), "fix: my own words");
}

#[test]
fn a_no_or_an_escape_changes_nothing() {
    let gate = Gate::default();
    let rig = with_a_staged_change([Reply::text("feat: add b"), Reply::text("feat: ").then_pause(&gate)]);
    rig.write("b.txt", "b\n");
    let before = state(&rig);
    for (cue, keys) in [("Commit?", "n"), ("Writing a message", key::ESC)] {
        let mut terminal = rig.terminal(&["commit", "b.txt"]);
        terminal.sees(cue).send(keys);
        terminal.exited(130);
        assert_eq!(state(&rig), before);
    }
    gate.open();
}

#[test]
fn a_signer_can_ask_for_a_passphrase() {
    let rig = with_a_staged_change([Reply::text("fix: renew a")]);
    let body = "cat > /dev/null; printf 'Passphrase: ' > /dev/tty; read word < /dev/tty; [ \"$word\" = open ] || exit 1
        printf '\\n[GNUPG:] SIG_CREATED \\n' >&2
        printf '%s\\n' '-----BEGIN PGP SIGNATURE-----' c2lnbmVk '-----END PGP SIGNATURE-----'";
    rig.git(&["config", "gpg.program", script(&rig, rig.root.join("signer"), body).to_str().unwrap()]);
    rig.git(&["config", "commit.gpgsign", "true"]);
    let mut terminal = rig.terminal(&["commit"]);
    terminal.sees("Commit?").send("y").sees("Passphrase:").enter("open");
    terminal.exited(0);
    assert_has(rig.git(&["cat-file", "commit", "HEAD"]), "gpgsig -----BEGIN");
}

#[test]
fn the_chat_commits_its_own_changes_and_shows_the_timeline() {
    let rig = Rig::scripted([Reply::write("a.txt", "a\n"), Reply::text("Written."), Reply::text("feat: add a")]);
    rig.write("mine.txt", "mine\n");
    rig.prompt(&["--edit"]).ok();
    let terminal = rig.terminal(&["--continue"]);
    terminal.sees("Written.").enter("/commit").sees("Commit?").send("y").sees("Committed");
    assert_eq!(rig.git(&["status", "--porcelain"]), "?? mine.txt\n");
    terminal.enter("/timeline").sees("Timeline · 1 of 1").sees("a.txt +1").send("q").sees("Committed");
}
