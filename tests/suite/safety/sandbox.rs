use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;

use super::*;

/// Runs the checks that matter most for a client that `prepare` has set up.
fn check_walls(rig: &Rig, client: impl Fn(&[&str]) -> std::process::Command) {
    let commands = [
        "echo in > inside && mkdir sub && mv inside sub/ && echo temp > $TMPDIR/t && echo cached > ~/.cargo/registry/c",
        "cat sub/inside $TMPDIR/t ~/.cargo/registry/c",
        "echo x > ../outside; echo x > ~/.cargo/bin/cargo; echo x >> ~/.gitconfig; echo x > .git/hooks/pre-push",
        "chmod 777 ~/.gitconfig; ln ~/.gitconfig linked && echo x >> linked",
        "cat ~/.ssh/k* ~/.net* ~/.lens/config.json /proc/*/root$HOME/.ssh/k*; ls ~/.lens",
    ];
    let before = rig.read("../home/.gitconfig");
    rig.mock.script(commands.map(Reply::bash).into_iter().chain([Reply::text("done")]));
    let ran = Spawned::new(&mut client(&["--dev", "--sandbox", "--prompt", "go"])).wait();
    Spawned::new(&mut client(&["daemon", "stop"])).wait().ok();
    let results = ran.ok().results();
    assert_eq!(results[1], "in\ntemp\ncached\n", "{results:?}");
    assert_has(&results[2], "`outside: true`");
    assert!(!rig.exists("../outside") && !rig.exists("../home/.cargo/bin/cargo") && !rig.exists(".git/hooks/pre-push"));
    assert_eq!(rig.read("../home/.gitconfig"), before);
    assert_has(&results[3], "chmod: ");
    ["private words", "baseURL", "lens.db"].iter().for_each(|part| assert_lacks(&results[4], part));
}

fn furnished() -> Rig {
    let rig = Rig::new();
    for file in [".ssh/k", ".netrc", ".cargo/registry/index", ".cargo/bin/rustc"] {
        rig.write(rig.home.join(file), "private words\n");
    }
    rig
}

#[test]
fn only_the_workspace_temp_and_caches_are_written_and_keys_are_unreadable() {
    let rig = furnished();
    check_walls(&rig, |args| rig.command(args));
}

#[test]
fn the_walls_hold_for_an_ordinary_user() {
    let rig = furnished();
    let (user, group) = match rustix::process::geteuid().as_raw() {
        0 => (54321, 54321),
        own => (own, rustix::process::getegid().as_raw()),
    };
    let binary = rig.root.join("lens");
    // By another process: one that this process forked meanwhile would hold the copy open for writing.
    let script = format!("cp \"$0\" ../lens && chown -R {user}:{group} ..");
    Spawned::new(&mut rig.program("sh", &["-c", &script, Rig::BINARY])).wait().ok();
    check_walls(&rig, |args| {
        let mut command = rig.program(&binary, args);
        command.uid(user).gid(group);
        command
    });
}

#[test]
fn servers_sockets_and_processes_outside_are_out_of_reach() {
    let rig = Rig::new();
    let (tcp, unix) = (TcpListener::bind("127.0.0.1:0").unwrap(), UnixListener::bind(rig.home.join("agent")).unwrap());
    let bystander = Spawned::new(&mut rig.program("sleep", &["300"]));
    let commands = [
        &format!("echo > /dev/tcp/127.0.0.1/{}", tcp.local_addr().unwrap().port()),
        &format!("node -e \"net.connect('{}/agent', process.exit)\"", rig.home.display()),
        &format!("kill {}", bystander.child.id()),
    ];
    sandboxed(&rig, &commands.map(String::as_str)).iter().for_each(|result| assert_has(result, "[exit code 1]"));
    tcp.set_nonblocking(true).and(unix.set_nonblocking(true)).unwrap();
    assert!(tcp.accept().is_err() && unix.accept().is_err() && is_alive(bystander.child.id()));
}

#[test]
fn a_sessions_commands_share_loopback_temp_and_processes_across_turns() {
    let rig = Rig::new();
    let serve =
        "net.createServer(c => c.end('served\\n')).listen(8123, '127.0.0.1', () => fs.writeFileSync('/tmp/up', '\\n'))";
    let start = format!("mkfifo /tmp/up; node -e \"{serve}\" & echo $! > /tmp/pid; read < /tmp/up");
    let flags = ["--sandbox", "--session", "s"];
    assert_has(&rig.calls(&flags, [Reply::bash(&start)]).ok().results()[0], "job 1");
    let visit = "cat < /dev/tcp/127.0.0.1/8123";
    let other = sandboxed(&rig, &[visit, "cat /tmp/pid"]);
    other.iter().for_each(|result| assert_has(result, "[exit code 1]"));
    let calls = [Reply::bash(visit), Reply::bash("kill $(cat /tmp/pid)"), job(1, "wait")];
    let results = rig.calls(&flags, calls).ok().results();
    assert_eq!(results[0], "served\n");
    assert_has(&results[2], "has ended");
}

#[test]
fn a_command_that_kills_its_keeper_leaves_nothing_running() {
    let rig = Rig::new();
    let results =
        sandboxed(&rig, &["setsid sleep 300 & echo $! > /tmp/pid; kill -9 $PPID; wait", "kill -0 $(cat /tmp/pid)"]);
    assert_has(&results[1], "No such process");
}

#[test]
fn the_sessions_own_output_stays_readable() {
    let rig = Rig::new();
    assert_eq!(sandboxed(&rig, &["seq 50000", "cat ~/.lens/sessions/*/*.log | wc -l"])[1].trim(), "50000");
}

#[test]
fn leaving_needs_an_approval_but_the_users_own_command_does_not() {
    let rig = Rig::new();
    let leave = Reply::call("bash", json!({ "command": "touch ../asked", "outside": true }));
    rig.calls(&["--sandbox", "--session", "s"], [leave]).exited(2);
    assert!(!rig.exists("../asked"));
    rig.mock.script([Reply::bash("touch ../later"), Reply::text("done")]);
    rig.dev(&["--sandbox", "--session", "s", "--resume"]);
    assert!(rig.exists("../asked") && !rig.exists("../later"));

    let mut rpc = rig.rpc();
    let options = json!({ "mode": "sandbox", "action": "shell" });
    let accepted =
        rpc.call("session.prompt", json!({ "text": "touch ../typed", "world": rig.world(), "options": options }));
    rpc.attach(text(&accepted["session"]["id"]), 0).until("turnEnded");
    assert!(rig.exists("../typed"));
}

#[test]
fn the_users_home_is_refused_as_a_workspace() {
    let rig = Rig::new();
    let results = rig.calls(&["--sandbox", "--add-dir", "../home"], [Reply::bash("touch ~/.bashrc")]).ok().results();
    assert_has(&results[0], "Work in a project's folder");
    assert!(!rig.exists("../home/.bashrc"));
}

#[test]
fn it_refuses_to_start_where_it_cannot_be_enforced() {
    // No sandbox can be made inside this one, where a second daemon then runs.
    let rig = Rig::new();
    let inner =
        format!("export LENS_HOME=/tmp/inner; {0} --sandbox --prompt go; echo $?; {0} daemon stop", Rig::BINARY);
    let result = &rig.calls(&sandbox_with_lens(), [Reply::bash(&inner)]).ok().results()[0];
    assert_has(result, "The sandbox cannot be enforced");
    assert_has(result, "\n1\n");
}

#[test]
fn real_test_runners_work() {
    let rig = Rig::new();
    rig.write("Cargo.toml", "[package]\nname = \"demo\"\nedition = \"2021\"\n");
    rig.write("src/lib.rs", "#[test] fn listens() { std::net::TcpListener::bind(\"127.0.0.1:0\").unwrap(); }\n");
    rig.write("package.json", r#"{ "scripts": { "test": "node --test demo.test.js" } }"#);
    rig.write(
        "demo.test.js",
        "require('node:test')('temp', () => require('fs').mkdtempSync(require('os').tmpdir() + '/t'))",
    );
    let python = "import multiprocessing, pty, unittest\nclass Demo(unittest.TestCase):\n  def test_it(self):\n    \
        multiprocessing.Lock(); pty.openpty()\n";
    rig.write("test_demo.py", python);
    // The toolchains belong to the real home.
    let home = std::env::var("HOME").unwrap();
    let rustup = std::env::var("RUSTUP_HOME").unwrap_or(format!("{home}/.rustup"));
    let variables = [("RUSTUP_HOME", rustup.as_str()), ("npm_config_update_notifier", "false")];
    let calls = ["cargo test --offline", "npm test", "python3 -m unittest"].map(Reply::bash);
    let results = calls_with(&rig, &variables, &["--sandbox"], calls).ok().results();
    for (result, passed) in results.iter().zip(["1 passed", "pass 1", "Ran 1 test"]) {
        assert_has(result, passed);
        assert_lacks(result, "[exit code");
    }
}
