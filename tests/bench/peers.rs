//! Lens beside whichever other agents are on PATH. Each has its defaults, but no updates, telemetry, approvals or sandbox.

use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rustix::process::Signal;

use crate::figures::*;
use crate::model::{self, is_aside, step_times};
use crate::support::*;

const WINDOW: usize = 272_000;
const AT_ONCE: usize = 16;
const ROWS: [&str; 6] = [
    "One prompt, ms",
    "Shell step, ms",
    "20,000 deltas, ms",
    "16 prompts at once, ms",
    "Their memory, PSS MB",
    "First request, KB",
];

struct Agent {
    program: &'static str,
    /// The prompt comes after these.
    args: &'static [&'static str],
    env: &'static [&'static str],
    shell: fn(String) -> Reply,
    set_up: fn(&Rig, String),
}

fn described_bash(command: String) -> Reply {
    Reply::call("bash", json!({ "command": command, "description": "Prints a number" }))
}

const AGENTS: &[Agent] = &[
    Agent {
        program: Rig::BINARY,
        args: &["--force-all", "--prompt"],
        env: &[],
        shell: |command| Reply::bash(&command),
        set_up: |_, _| (),
    },
    Agent {
        program: "codex",
        args: &["exec"],
        env: &["MOCK_KEY"],
        shell: |command| Reply::call("exec_command", json!({ "cmd": command })),
        set_up: |rig, url| {
            let off = "check_for_update_on_startup analytics.enabled feedback.enabled features.apps features.plugins \
                features.remote_plugin features.daemon_updates features.in_app_updates features.api_key_model_discovery";
            let mut config: String = off.split_whitespace().map(|key| format!("{key} = false\n")).collect();
            config += "model = 'mock'\nmodel_provider = 'mock'\napproval_policy = 'never'\nsandbox_mode = 'danger-full-access'\n";
            config += &format!(
                "model_providers.mock = {{ name = 'mock', base_url = '{url}', env_key = 'MOCK_KEY', wire_api = 'responses' }}"
            );
            rig.write(rig.home.join(".codex/config.toml"), config);
        },
    },
    Agent {
        program: "crush",
        args: &["run", "--quiet"],
        env: &["CRUSH_DISABLE_METRICS", "CRUSH_DISABLE_PROVIDER_AUTO_UPDATE", "CRUSH_DISABLE_DEFAULT_PROVIDERS"],
        shell: described_bash,
        set_up: |rig, url| {
            let models =
                json!([{ "id": "mock", "name": "mock", "context_window": WINDOW, "default_max_tokens": 32_000 }]);
            let provider = json!({ "type": "openai-compat", "base_url": url, "api_key": "none", "models": models });
            let chosen = json!({ "provider": "mock", "model": "mock" });
            let config = json!({ "providers": { "mock": provider }, "models": { "large": chosen, "small": chosen } });
            rig.write(rig.home.join(".config/crush/crush.json"), config.to_string());
        },
    },
    Agent {
        program: "pi",
        args: &["--provider", "mock", "--model", "mock", "-p"],
        env: &["PI_OFFLINE"],
        shell: |command| Reply::bash(&command),
        set_up: |rig, url| {
            let models = json!([{ "id": "mock", "contextWindow": WINDOW }]);
            let provider = json!({ "baseUrl": url, "api": "openai-completions", "apiKey": "none", "models": models });
            rig.write(rig.home.join(".pi/agent/models.json"), json!({ "providers": { "mock": provider } }).to_string());
        },
    },
    Agent {
        program: "opencode",
        args: &["run"],
        env: &[
            "OPENCODE_DISABLE_AUTOUPDATE",
            "OPENCODE_DISABLE_MODELS_FETCH",
            "OPENCODE_DISABLE_LSP_DOWNLOAD",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS",
        ],
        shell: described_bash,
        set_up: |rig, url| {
            let models = json!({ "mock": { "limit": { "context": WINDOW, "output": 32_000 } } });
            let provider = json!({ "npm": "@ai-sdk/openai-compatible", "options": { "baseURL": url, "apiKey": "none" }, "models": models });
            let write = |name: &str, content: Value| {
                rig.write(rig.home.join(".config/opencode").join(name), content.to_string())
            };
            write(
                "opencode.json",
                json!({ "share": "disabled", "model": "mock/mock", "provider": { "mock": provider } }),
            );
            // As after its one-off npm install, which it would otherwise try at every start.
            write(
                "package-lock.json",
                json!({ "packages": { "": { "dependencies": { "@opencode-ai/plugin": "*" } } } }),
            );
            write("node_modules/.keep", Value::Null);
        },
    },
];

pub fn run() {
    let (mut names, mut columns) = (vec![String::new()], Vec::new());
    for agent in AGENTS {
        let rig = model::rig();
        let Ok(version) = rig.program(agent.program, &["--version"]).output() else { continue };
        let version = String::from_utf8_lossy(&version.stdout).split_whitespace().last().unwrap_or_default().to_owned();
        names.push(format!("{} {version}", agent.program.rsplit('/').next().unwrap()));
        columns.push(measure(agent, &rig));
        processes(&rig).into_iter().for_each(|pid| signal(pid, Signal::KILL));
    }
    header(&names.iter().map(String::as_str).collect::<Vec<_>>());
    ROWS.iter().enumerate().for_each(|(index, name)| row(name, columns.iter().map(|column| column[index])));
    let chart = concat!(env!("CARGO_TARGET_TMPDIR"), "/peers.svg");
    std::fs::write(chart, crate::chart::bars(&ROWS, &names[1..], &columns)).unwrap();
    println!("\nThe chart is in {chart}");
}

fn measure(agent: &Agent, rig: &Rig) -> [f64; ROWS.len()] {
    rig.mock.accept_any_request();
    populate(rig, 200);
    (agent.set_up)(rig, rig.mock.url("/v1"));
    let command = || -> Command {
        let mut command = rig.program(agent.program, agent.args);
        command
            .arg("go")
            .env("PWD", &rig.repo)
            .env("SHELL", "/bin/bash")
            .envs(agent.env.iter().map(|name| (name, "1")));
        command
    };
    let request_bytes = Arc::new(AtomicUsize::new(0));
    let largest = request_bytes.clone();
    rig.mock.respond_with(move |request| {
        largest.fetch_max(request.bytes, Ordering::Relaxed);
        Reply::text("done")
    });
    let prompt = typical(|| finish(&mut command()));
    let shell = agent.shell;
    let steps =
        step_times(rig, 30, move |step| shell(format!("echo {}", 7000 + step)), || drop(finish(&mut command())));
    assert_has(rig.mock.last().raw().replace("echo 7029", ""), "7029");
    let (together, memory) = at_once(rig, command);
    let kilobytes = request_bytes.load(Ordering::Relaxed) as f64 / 1e3;
    [prompt, median(steps), median((0..3).map(|_| stream(rig, command()))), together, memory, kilobytes]
}

/// From the model's first byte to the agent's exit.
fn stream(rig: &Rig, mut command: Command) -> f64 {
    let (sender, began) = std::sync::mpsc::channel();
    rig.mock.respond_with(move |request| match is_aside(request) {
        true => Reply::text("A title"),
        false => sender.send(Instant::now()).map(|()| Reply::deltas("word ", 20_000)).unwrap(),
    });
    finish(&mut command);
    millis(began.recv().unwrap().elapsed())
}

/// The time until all have reached the model, and their memory then.
fn at_once(rig: &Rig, command: impl Fn() -> Command) -> (f64, f64) {
    let (gate, (sender, arrivals)) = (Gate::default(), std::sync::mpsc::channel());
    let held = gate.clone();
    rig.mock.respond_with(move |request| match is_aside(request) {
        true => Reply::text("A title"),
        false => sender.send(()).map(|()| Reply::default().then_pause(&held).then_text("done")).unwrap(),
    });
    let mut running: Vec<Child> = Vec::new();
    let time = once(|| {
        running.extend((0..AT_ONCE).map(|_| command().stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()));
        (0..AT_ONCE).for_each(|_| arrivals.recv_timeout(PATIENCE).expect("an agent never reached the model"));
    });
    let memory = processes(rig).into_iter().map(|pid| megabytes(pid, "smaps_rollup", "Pss")).sum();
    gate.open();
    running.iter_mut().for_each(|child| drop(child.wait()));
    (time, memory)
}
