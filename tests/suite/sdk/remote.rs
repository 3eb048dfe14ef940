use super::*;

const SSHD: &str = "/usr/sbin/sshd";

/// Makes `ssh build-box` on `here` log in to `there`, through a real sshd on loopback, and returns the PATH for it.
fn link(here: &Rig, there: &Rig) -> (Spawned, String) {
    assert!(Path::new(SSHD).exists(), "install an SSH server, as with `apt-get install openssh-server`");
    let [host_key, key] = ["host_key", "key"].map(|name| there.root.join(name).display().to_string());
    for path in [&host_key, &key] {
        Spawned::new(&mut there.program("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", path])).wait().ok();
    }
    if rustix::process::geteuid().is_root() {
        // Run by root, sshd wants the folder that its service would have made.
        std::fs::create_dir_all("/run/sshd").ok();
    }
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (root, home, path) = (there.root.display(), there.home.display(), path_with_lens());
    let config = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {host_key}\nAuthorizedKeysFile {key}.pub\nStrictModes no\nPidFile none
        PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no
        SetEnv HOME={home} PLACE=there
        ForceCommand cd {root} && PATH='{path}' exec sh -c \"$SSH_ORIGINAL_COMMAND\"\n"
    );
    let config = there.write(there.root.join("sshd_config"), config);
    let mut sshd = Spawned::new(there.program(SSHD, &["-D", "-e", "-f"]).arg(config));
    sshd.expect_err("Server listening");
    // ssh finds its config by the account's home, not by HOME, so a wrapper has to name this one.
    let known = here.write(here.root.join("known"), format!("box {}", there.read(format!("{host_key}.pub"))));
    let config = format!(
        "Host build-box\nHostName 127.0.0.1\nPort {port}\nIdentityFile {key}\nIdentitiesOnly yes\nBatchMode yes
        HostKeyAlias box\nUserKnownHostsFile {}\n",
        known.display()
    );
    let config = here.write(here.root.join("ssh_config"), config);
    let wrapper = format!("#!/bin/sh\nPATH='{path}' exec ssh -F {} \"$@\"\n", config.display());
    let wrapper = here.write(here.root.join("bin/ssh"), wrapper);
    std::fs::set_permissions(&wrapper, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    (sshd, format!("{}:{path}", here.root.join("bin").display()))
}

#[test]
fn through_ssh_a_turn_has_the_remote_environment_and_the_scripts_tools() {
    let (here, there) = (Rig::new(), Rig::scripted([Reply::text("A missing file.")]));
    there.write(there.root.join("app/a.txt"), "");
    let (_sshd, path) = link(&here, &there);
    let run =
        |mut node: Command| Spawned::new(node.env("PATH", &path).env("PLACE", "here").env("LOCAL", "1")).wait().ok();
    assert_eq!(run(here.module(&blocks("docs/remote.md", "js")[0])).stdout, "A missing file.\n");

    let place = Reply::call("place", json!({ "body": "" }));
    there.mock.script([Reply::bash("echo $PLACE ${LOCAL:-unset} $PWD"), place, Reply::text("done")]);
    here.write("notes.txt", "from the laptop");
    let ran = run(here.script(
        "lens = new Lens({ command: ['ssh', 'build-box', 'lens', 'rpc'] });
        const tools = [defineTool({ name: 'place', description: '', execute: () => process.env.PLACE })];
        print(await lens.prompt('go', { cwd: 'repo', files: ['notes.txt'], tools, onApproval: () => true }));",
    ));
    assert_has(&ran.results()[0], &format!("there unset {}", there.repo.display()));
    assert_eq!(ran.results()[1], "here");
    assert_has(there.mock.last().raw(), "from the laptop");
    assert_eq!(here.dev(&["daemon", "status"])["running"], false);
}

#[test]
fn a_chat_through_ssh_outlives_its_connection() {
    let gate = Gate::default();
    let (here, there) =
        (Rig::new(), Rig::scripted([Reply::text("Looking.").then_pause(&gate).then_text(" Found it.")]));
    let (_sshd, path) = link(&here, &there);
    let example = blocks("docs/remote.md", "sh")[0].replace("HOST", "build-box").replace("/srv/app", "repo");
    let chat = |flags: &str| {
        let mut shell = here.program("sh", &["-c", &format!("exec {} {flags}", example.trim())]);
        shell.env("PATH", &path);
        Terminal::start(shell, 80, 24)
    };
    let first = chat("");
    first.sees("mock").enter("go").sees("Looking.");
    drop(first);
    gate.open();
    chat("--continue").printed("Found it.");
}

#[test]
fn the_step_of_the_ci_example_runs() {
    let rig = Rig::scripted([Reply::write("a.txt", "new\n"), Reply::text("done")]);
    rig.write("packages/api/.keep", "");
    rig.commit_all();
    let workflow = blocks("docs/remote.md", "yaml").remove(0);
    let step = workflow.split_once("run: |\n").unwrap().1.split_once("      - uses").unwrap().0;
    let mut shell = rig.program("bash", &["-e", "-c", step]);
    Spawned::new(shell.env("PATH", path_with_lens()).env("PACKAGE", "api").env("RUNNER_TEMP", &rig.root)).wait().ok();
    assert_has(rig.read(rig.root.join("result.json")), r#""message":"done""#);
    assert_has(rig.read(rig.root.join("changes.patch")), "+++ b/packages/api/a.txt");
}
