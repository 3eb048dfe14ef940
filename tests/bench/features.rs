//! Each feature, through its command. Where another program does most of the work, its own time is the next row.

use crate::figures::*;
use crate::model::{rig, step_times};
use crate::support::mock::http::{Server, respond};
use crate::support::*;

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

pub fn run() {
    header(&["ms", "Usual", "Ten times the size"]);
    at_two_sizes(["`diff` of # files", "`undo`, then `redo`", "Opening their review for an editor"], 50, changes);
    at_two_sizes(["`verify` with # stages", "Those commands alone"], 10, stages);
    at_two_sizes(["`verify --status` in # files"], 2000, status);
    at_two_sizes(["`fallow dead-code` on # files", "Fallow alone"], 100, fallow);
    let names = ["Finding a symbol in # files (4 KB each), cold", "Their map, cold", "Their map, warm", "`review`"];
    at_two_sizes(names, 500, map);
    let names = ["A prompt with # MCP tools", "With none", "Its request, in KB", "An MCP step"];
    at_two_sizes(names, 20, mcp);
    at_two_sizes(["A prompt with # skills", "With as many memories", "With that many delegated tasks"], 10, extras);
    at_two_sizes(["`pdf` step, of # paragraphs", "`fetch` step, of as many"], 100, documents);
}

fn one_step(rig: &Rig, call: Reply) -> f64 {
    step_times(rig, 1, move |_| call.clone(), || drop(lens(rig, &["--force-all", "--prompt", "go"])))[0]
}

fn changes(files: usize) -> [f64; 3] {
    let rig = rig();
    populate(&rig, files);
    one_step(&rig, Reply::bash("sed -i 's/+ 30/+ 31/' src/*/*"));
    let mut editor = rig.rpc();
    editor.call("ide.context", json!({ "ide": "bench", "workspace": rig.repo }));
    let review = typical(|| {
        let review = editor.call("ide.review.open", json!({ "world": rig.world() }));
        assert_eq!(list(&review["files"]).len(), files);
        editor.call("ide.review.cancel", json!({ "review": review["id"] }))
    });
    [typical(|| lens(&rig, &["diff"])), typical(|| (lens(&rig, &["undo", "--all"]), lens(&rig, &["redo"]))), review]
}

fn with_stages(count: usize, files: usize) -> Rig {
    let rig = rig();
    let stages: Vec<Value> = (0..count).map(|at| json!({ "id": format!("s{at}"), "command": "true" })).collect();
    rig.write(".pi-verify.json", json!({ "profiles": [{ "id": "all", "stages": stages }] }).to_string());
    populate(&rig, files);
    lens(&rig, &["trust"]);
    assert_eq!(rig.dev(&["verify", "--all"])["status"], "passed");
    rig
}

fn stages(count: usize) -> [f64; 2] {
    let rig = with_stages(count, 200);
    let alone = || (0..count).for_each(|_| drop(finish(&mut rig.program("true", &[]))));
    [typical(|| lens(&rig, &["verify", "--all"])), typical(alone)]
}

fn status(files: usize) -> [f64; 1] {
    let rig = with_stages(1, files);
    [typical(|| lens(&rig, &["verify", "--status"]))]
}

fn fallow(files: usize) -> [f64; 2] {
    let (rig, program) = (rig(), format!("{SOURCE}/node_modules/.bin/fallow"));
    rig.write("package.json", json!({ "main": "0.ts" }).to_string());
    for file in 0..files {
        rig.write(format!("{file}.ts"), format!("import './{}';\nexport const unused = 1;\n", (file + 1) % files));
    }
    let alone = || rig.program(&program, &["dead-code", "--format", "json", "--quiet", "--no-cache"]).output().unwrap();
    [typical(|| finish(rig.command(&["-d", "fallow", "dead-code"]).env("FALLOW_BIN", &program))), typical(alone)]
}

fn map(files: usize) -> [f64; 4] {
    let rig = rig();
    populate(&rig, files);
    let outline = |args| one_step(&rig, Reply::call("outline", args));
    let (symbol, cold) = (outline(json!({ "symbol": "item_77_7" })), outline(json!({})));
    let warm = median((0..5).map(|_| outline(json!({}))));
    rig.mock.respond_with(|_| Reply::text(r#"{ "overview": "It adds numbers.", "findings": [] }"#));
    [symbol, cold, warm, typical(|| lens(&rig, &["--dev", "review"]))]
}

fn mcp(tools: usize) -> [f64; 4] {
    let rig = rig();
    let prompt = || typical(|| lens(&rig, &["--prompt", "go"]));
    let without = prompt();
    let env = json!({ "STARTS": "/dev/null", "EXTRA": tools.to_string() });
    let server =
        json!({ "command": "node", "args": [format!("{SOURCE}/tests/suite/extending/server.js")], "env": env });
    rig.configure(|config| config["mcpServers"]["test"] = server);
    let (with, kilobytes) = (prompt(), rig.mock.last().bytes as f64 / 1e3);
    [with, without, kilobytes, median((0..9).map(|_| one_step(&rig, Reply::call("test__look", json!({})))))]
}

fn extras(count: usize) -> [f64; 3] {
    let [skilled, mindful, delegating] = [(); 3].map(|()| rig());
    for at in 0..count {
        skilled
            .write(format!(".lens/skills/s{at}/SKILL.md"), format!("---\ndescription: Does job {at}.\n---\nDo it.\n"));
        lens(&mindful, &["memory", "add", &format!("Module {at} is tested with a real database, so go slowly there.")]);
    }
    let task = || Reply::call("delegate", json!({ "prompt": "task" }));
    delegating.mock.respond_with(move |request| {
        match request.said.user[0] == "go" && request.said.results.is_empty() {
            true => (0..count).fold(Reply::default(), |reply, _| reply.and(task())),
            false => Reply::text("done"),
        }
    });
    [skilled, mindful, delegating].map(|rig| typical(|| lens(&rig, &["--prompt", "go"])))
}

fn documents(paragraphs: usize) -> [f64; 2] {
    let (rig, paragraph) = (rig(), "Some words that fill a line of the page. ".repeat(10));
    let (page, html) =
        (format!("<p>{paragraph}</p>").repeat(paragraphs), [("Content-Type".into(), "text/html".into())]);
    let site = Server::start(move |_, stream| respond(stream, 200, &html, page.as_bytes()));
    let content = format!("{paragraph}\n\n").repeat(paragraphs);
    let pdf = |at| one_step(&rig, Reply::call("pdf", json!({ "path": format!("{at}.pdf"), "content": content })));
    let fetch = |_| one_step(&rig, Reply::call("fetch", json!({ "url": site.url("/") })));
    [median((0..5).map(pdf)), median((0..5).map(fetch))]
}
