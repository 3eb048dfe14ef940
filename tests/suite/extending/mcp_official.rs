use super::*;
use crate::support::mock::http::{Server, respond};

fn assert_everything_works(rig: &Rig) {
    let calls = [
        Reply::call("all__echo", json!({ "message": "Köln" })),
        Reply::call("all__get-sum", json!({ "a": 2, "b": "three" })),
        call("all__get-tiny-image"),
        Reply::call("all__get-resource-links", json!({ "count": 1 })),
    ];
    let results = rig.calls(&["--force-all"], calls).ok().results();
    assert_eq!(results[0], "Echo: Köln");
    assert!(results[1].starts_with("Error: "), "{}", results[1]);
    assert_eq!(rig.mock.last().said.images.len(), 1);
    assert_has(&results[3], "demo://");
}

#[test]
fn server_everything_works_on_stdio_with_every_wire() {
    let rig = Rig::new();
    rig.dev(&["mcp", "add", "all", npm_program("mcp-server-everything").to_str().unwrap()]);
    for api in mock::APIS {
        rig.configure(|config| config["providers"]["custom"] = rig.mock.provider(api));
        assert_everything_works(&rig);
    }
}

/// Runs server-everything on this port of the loopback alone, or on a free one, and returns the port.
pub(super) fn serve_everything(rig: &Rig, port: &str) -> (Spawned, String) {
    let preload = "import { Server } from 'node:net'; const { listen } = Server.prototype;
        Server.prototype.listen = function (port) {
            return listen.call(this, Number(port), '127.0.0.1', () => console.log('port', this.address().port));
        };";
    let (preload, program) = (rig.write(rig.root.join("loopback.mjs"), preload), npm_program("mcp-server-everything"));
    let mut command = rig.program("node", &["--import", preload.to_str().unwrap(), program.to_str().unwrap()]);
    let mut server = Spawned::new(command.arg("streamableHttp").env("PORT", port));
    let port = server.expect_out("port ").trim().trim_start_matches("port ").to_owned();
    (server, port)
}

#[test]
fn server_everything_works_over_http_and_after_its_restart() {
    let rig = Rig::new();
    let (server, port) = serve_everything(&rig, "0");
    rig.dev(&["mcp", "add", "all", &format!("http://127.0.0.1:{port}/mcp")]);
    assert_everything_works(&rig);
    drop(server);
    let _server = serve_everything(&rig, &port);
    let echo = || Reply::call("all__echo", json!({ "message": "again" }));
    assert_eq!(rig.calls(&["--force-all"], [echo(), echo()]).ok().results()[1], "Echo: again");
}

#[test]
fn headers_are_sent_and_never_shown() {
    let rig = Rig::new();
    let site = Server::start(|request, stream| {
        respond(stream, 400, &[], format!("bad key: {}", request.headers["x-team"]).as_bytes())
    });
    rig.dev(&["mcp", "add", "web", &site.url("/mcp"), "-H", "X-Team: t-51c9-77ab-e0"]);
    assert_has(notices(&rig, &rig.calls(&[], []).ok()), "bad key: [secret:X-Team]");
    assert_lacks(rig.stored_bytes() + &rig.lens(&["mcp", "list"]).ok().stdout, "t-51c9-77ab-e0");
}

#[test]
fn what_server_filesystem_writes_can_be_undone() {
    let rig = Rig::new();
    rig.dev(&["mcp", "add", "files", npm_program("mcp-server-filesystem").to_str().unwrap(), "."]);
    let path = rig.write("a.txt", "old\n");
    let read = Reply::call("files__read_text_file", json!({ "path": path }));
    let write = Reply::call("files__write_file", json!({ "path": path, "content": "new\n" }));
    assert_eq!(rig.calls(&[], [read, write.clone()]).exited(2).results()[0], "old\n");
    rig.calls(&["--force-all"], [write]).ok();
    assert_eq!(rig.read("a.txt"), "new\n");
    rig.dev(&["undo", "--all"]);
    assert_eq!(rig.read("a.txt"), "old\n");
}
