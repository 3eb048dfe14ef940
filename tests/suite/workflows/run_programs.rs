//! `lens run --fix-all` on real programs.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use super::*;

fn mending(file: &str, source: &str) -> Rig {
    let rig = Rig::scripted([Reply::read(file), Reply::edit(file, "missing", "present"), Reply::text("A wrong name.")]);
    rig.write(file, source);
    rig
}

#[track_caller]
fn check(rig: &Rig, command: &mut std::process::Command, summary: &str, place: &str) {
    let ran = Spawned::new(command.args(["--dev", "--fix-all"])).wait().ok();
    assert_eq!(list(&ran.json()["errors"]).len(), 1, "{ran:?}");
    assert_has(text(&ran.json()["errors"][0]["summary"]), summary);
    assert_has(asked(rig), place);
    assert_lacks(asked(rig), "\x1b");
    assert!(ran.stderr.ends_with("42\n"), "{ran:?}");
}

#[test]
fn node() {
    let rig = mending("app.js", "const present = '42';\nconsole.log(missing);\n");
    check(&rig, &mut rig.command(&["run", "node app.js"]), "ReferenceError: missing is not defined", "app.js:2");
}

#[test]
fn python() {
    let rig = mending("app.py", "present = 42\nprint(missing)\n");
    check(&rig, &mut rig.command(&["run", "python3 app.py"]), "NameError: name 'missing'", "app.py\", line 2");
}

#[test]
fn cargo() {
    let rig = mending("src/main.rs", "fn main() {\n    let present = 42;\n    println!(\"{}\", missing);\n}\n");
    rig.write("Cargo.toml", "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    // The toolchain's own programs, since rustup finds none from a scratch home.
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    let mut command = rig.command(&["run", "cargo run --offline -q"]);
    command.env("PATH", format!("{toolchain}:{}", std::env::var("PATH").unwrap()));
    check(&rig, &mut command, "error[E0425]: cannot find value `missing`", "src/main.rs:3");
}

#[test]
fn a_vite_dev_server() {
    let rig = mending("main.js", "import './missing.js';\n");
    rig.write("present.js", "console.log(42);\n");
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let get = || {
        let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
        stream.write_all(b"GET /main.js HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).map(|_| reply).unwrap()
    };
    let (vite, port) = (concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules/.bin/vite"), address.port().to_string());
    let mut run = rig.spawn(&["run", "--fix-all", "--", vite, "--host", "127.0.0.1", "--strictPort", "--port", &port]);
    run.expect_out("ready in");
    assert_has(get(), "500 Internal Server Error");
    run.expect_err("lens: Restarting");
    run.expect_out("ready in");
    assert_has(get(), "200 OK");
    assert_has(asked(&rig), "Failed to resolve import \"./missing.js\"");
    run.signal(rustix::process::Signal::TERM);
    run.wait().exited(143);
    assert!(TcpStream::connect(address).is_err());
}
