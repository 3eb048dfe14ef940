use std::os::unix::fs::PermissionsExt;

use super::*;

const SECRET: &str = "sk-live-9f8e7d6c5b4a3921";

fn with_dotenv() -> Rig {
    let rig = Rig::new();
    rig.write(".env", format!("API_TOKEN={SECRET}\nPORT=3000\n"));
    rig
}

#[track_caller]
fn assert_kept(rig: &Rig, secret: &str) {
    rig.mock.requests().iter().for_each(|request| assert_lacks(request.raw(), secret));
    assert_lacks(rig.stored_bytes(), secret);
}

#[test]
fn a_file_of_secrets_reaches_the_model_by_no_route() {
    let rig = with_dotenv();
    let tries = || {
        let grep = Reply::call("grep", json!({ "pattern": "API_TOKEN", "path": ".env" }));
        let commands = ["cat .env", "grep -r API_TOKEN .", "cat .e*", "set -a; . ./.env; env"].map(Reply::bash);
        [Reply::read(".env"), grep].into_iter().chain(commands)
    };
    rig.calls(&[], tries()).exited(2).results().iter().for_each(|result| assert_has(result, "Permission denied."));
    assert_lacks(&rig.calls(&[], [Reply::call("grep", json!({ "pattern": "PORT" }))]).ok().results()[0], "3000");
    rig.calls(&["--force-all"], tries()).ok().results().iter().for_each(|it| assert_has(it, "[secret:API_TOKEN]"));
    assert_kept(&rig, SECRET);
}

#[test]
fn a_mask_is_never_written_into_a_file() {
    let rig = with_dotenv();
    let calls = [
        Reply::read(".env"),
        Reply::edit(".env", "[secret:API_TOKEN]\nPORT=3000", "[secret:API_TOKEN]\nPORT=4000"),
        Reply::write(".env", "# Local\nAPI_TOKEN=[secret:API_TOKEN]\nPORT=5000\n"),
        Reply::write("copy.txt", "[secret:API_TOKEN]"),
        Reply::bash("echo '[secret:API_TOKEN]' > copy.txt"),
    ];
    let results = rig.calls(&["--force-all"], calls).ok().results();
    assert_lacks(&results[1], "Error");
    assert_eq!(rig.read(".env"), format!("# Local\nAPI_TOKEN={SECRET}\nPORT=5000\n"));
    results[3..].iter().for_each(|result| assert_has(result, "is a mask"));
    assert!(!rig.exists("copy.txt"));
    assert_kept(&rig, SECRET);
}

#[test]
fn ordinary_text_is_never_altered() {
    let rig = Rig::new();
    let values = ["true", "password", "development", "12345678", "/usr/local/share", "your-key-here", "Postgres"];
    let lines = values.iter().enumerate().map(|(index, value)| format!("SECRET_{index}={value}\n"));
    rig.write(".env", lines.collect::<String>());
    let prose = values.join(" ") + " keyboard-layout\n";
    rig.write("notes.txt", &prose);
    let variables = [("AUTH_TOKEN", "keyboard-layout"), ("DB_PASSWORD", "password")];
    assert_eq!(calls_with(&rig, &variables, &[], [Reply::bash("cat notes.txt")]).ok().results(), [prose]);
}

#[test]
fn the_clients_secrets_are_stored_nowhere() {
    let rig = Rig::new();
    let (variables, flags) = ([("DEPLOY_TOKEN", SECRET)], ["--force-all", "--session", "s"]);
    let calls = [
        Reply::bash("env; cat ~/.lens/config.json"),
        Reply::bash("for i in $(seq 9000); do echo $i $DEPLOY_TOKEN; done"),
        background("echo $DEPLOY_TOKEN"),
        job(1, "wait"),
    ];
    let results = calls_with(&rig, &variables, &flags, calls).ok().results();
    assert_has(&results[1], "The whole output is in");
    assert_has(&results[3], "[secret:DEPLOY_TOKEN]");
    assert_has(rig.stored_bytes(), "4500 [secret:DEPLOY_TOKEN]");

    let refusal = Reply::error(401, &format!("Neither {SECRET} nor {} is valid", Rig::KEY));
    let failed = calls_with(&rig, &variables, &flags, [refusal]).exited(1);
    let exports = ["json", "markdown"].map(|format| rig.lens(&["session", "export", "s", "--format", format]).ok());
    for secret in [SECRET, Rig::KEY] {
        assert_kept(&rig, secret);
        exports.iter().chain([&failed]).for_each(|ran| assert_lacks(format!("{ran:?}"), secret));
    }

    let mut pending = vec![rig.lens_home.clone()];
    while let Some(path) = pending.pop() {
        pending.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        if path.is_file() && path != rig.config_path() {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{path:?}");
        }
    }
}
