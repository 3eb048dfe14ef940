use std::io::Write;
use std::process::Stdio;

use crate::sdk::source;
use crate::support::*;

/// `lens acp` behind the official SDK.
pub struct Editor {
    node: Spawned,
    pub session: Value,
    /// Those that have arrived so far.
    pub updates: Vec<Value>,
}

impl Editor {
    pub fn start(rig: &Rig, args: &[&str]) -> Self {
        let mut node = rig.program("node", &[]);
        // An editor starts its agent anywhere.
        node.arg(source("tests/suite/acp/editor.js")).arg(Rig::BINARY).args(args).current_dir(&rig.home);
        let mut editor =
            Self { node: Spawned::new(node.stdin(Stdio::piped())), session: Value::Null, updates: Vec::new() };
        assert_eq!(editor.ask("initialize", json!({ "protocolVersion": 1 }))["protocolVersion"], 1);
        editor
    }

    /// With a new session in the repository.
    pub fn open(rig: &Rig, flags: &[&str]) -> Self {
        let mut editor = Self::start(rig, &[&["acp"], flags].concat());
        editor.session = editor.ask("session/new", json!({ "cwd": rig.repo, "mcpServers": [] }))["sessionId"].take();
        editor
    }

    pub fn load(&mut self, rig: &Rig, session: &str) -> Value {
        self.session = session.into();
        self.ask("session/load", json!({ "cwd": rig.repo, "mcpServers": [] }))
    }

    pub fn send(&mut self, method: &str, mut params: Value) {
        if !self.session.is_null() && method != "answer" {
            params["sessionId"] = self.session.clone();
        }
        writeln!(self.node.child.stdin.as_mut().unwrap(), "{}", json!([method, params])).unwrap();
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        self.until("answer")
    }

    pub fn prompt(&mut self, text: &str) {
        self.send("session/prompt", json!({ "prompt": [{ "type": "text", "text": text }] }));
    }

    pub fn choose(&mut self, option: &str) {
        self.send("answer", json!({ "outcome": "selected", "optionId": option }));
    }

    /// The next `answer`, `question`, `withdrawn` or `update`. A question on the way there fails the test.
    #[track_caller]
    pub fn until(&mut self, kind: &str) -> Value {
        loop {
            let said: Value = serde_json::from_str(&self.node.expect_out("")).unwrap();
            self.updates.extend(said.get("update").cloned());
            match said.get(kind) {
                Some(found) => return found.clone(),
                None => assert!(said.get("question").is_none() && said.get("answer").is_none(), "no {kind} but {said}"),
            }
        }
    }

    #[track_caller]
    pub fn until_update_has(&mut self, part: &str) {
        while !self.until("update").to_string().contains(part) {}
    }

    /// All the chunks of one kind, joined.
    pub fn words(&self, kind: &str) -> String {
        let chunks = self.updates.iter().filter(|update| update["sessionUpdate"] == format!("{kind}_chunk"));
        chunks.map(|update| text(&update["content"]["text"])).collect()
    }

    /// Each call as its updates have left it.
    pub fn calls(&self) -> Vec<Value> {
        let mut calls: Vec<Value> = Vec::new();
        for update in &self.updates {
            if update["sessionUpdate"] == "tool_call" {
                calls.push(update.clone());
            } else if update["sessionUpdate"] == "tool_call_update" {
                let call = calls.iter_mut().find(|call| call["toolCallId"] == update["toolCallId"]).unwrap();
                call.as_object_mut().unwrap().extend(update.as_object().unwrap().clone());
            }
        }
        calls
    }

    /// The agent has to exit cleanly, and the SDK must have had nothing to complain of.
    #[track_caller]
    pub fn close(mut self) {
        drop(self.node.child.stdin.take());
        assert_eq!(self.node.wait().ok().stderr, "");
    }
}
