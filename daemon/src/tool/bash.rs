use std::time::Duration;

use anyhow::Result;
use lens_protocol::{Mode, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::capture::Capture;
use super::jobs::{self, Adopted};
use super::{Builtin, Context, Output, Permit, Prepared};
use crate::policy::Effect;
use crate::workspace::process::sandbox::{self, Confinement, Reach};
use crate::workspace::process::{self, Ending, Spec};
use crate::workspace::secrets::SecretFiles;

const DEFAULT_TIMEOUT_MS: u64 = 120_000;
const MAX_TIMEOUT_MS: u64 = 6 * 3_600_000;
const NO_TERMINAL: &str = "[There is no terminal here, so editors, pagers and prompts cannot work. Give the input in flags, such as -m or --yes.]";
const SANDBOXED: &str = "[The sandbox may have caused this: it has no network, and only the workspace and /tmp can be written. If the command needs more, run it again with `outside: true`, which asks the user.]";
const NO_EDITOR: &str = "sh -c 'echo \"no terminal for an editor\" >&2; exit 1' editor";

/// Whatever would wait for a person fails at once instead.
const UNATTENDED: &[(&str, &str)] = &[
    ("GIT_EDITOR", NO_EDITOR),
    ("GIT_SEQUENCE_EDITOR", NO_EDITOR),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GPG_TTY", ""),
    ("TERM", "dumb"),
];

/// Run a bash command in a fresh shell in the working directory, with no terminal or input.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bash {
    command: String,
    /// In ms; default 120000
    timeout: Option<u64>,
    /// Return at once with a job id
    background: Option<bool>,
    /// Ask to leave the sandbox
    outside: Option<bool>,
}

impl Builtin for Bash {
    const NAME: &'static str = "bash";
    const KIND: ToolKind = ToolKind::Run;

    fn prepare(self, context: &Context) -> Result<Prepared> {
        // A command could write a mask into a file.
        context.masks().unmask(&self.command, b"")?;
        SecretFiles(&context.workspace).learn_for_command(&self.command, context.journal.secrets());
        let spec = Spec::shell(&self.command, &context.world)?.with_env(UNATTENDED);
        let spec = if self.leaves_sandbox(context) { spec } else { context.confine(spec) };
        let effect = Effect::Run { command: self.command.clone(), outside: self.outside == Some(true) };
        Ok(Prepared::new(self.command.clone(), effect, |permit| self.run(spec, permit)))
    }
}

impl Context {
    /// Puts a command in the sandbox, if that is where this turn's commands run.
    pub fn confine(&self, spec: Spec) -> Spec {
        if !self.confined {
            return spec;
        }
        let bounds = &self.policy.bounds;
        let installed = bounds.skills.iter().filter(|path| path.starts_with(&bounds.lens_home)).cloned();
        let installed = installed.chain([bounds.lens_home.join("hooks")]);
        let reach = Reach {
            roots: bounds.roots.clone(),
            user_home: bounds.user_home.clone(),
            lens_home: bounds.lens_home.clone(),
            readable: bounds.readable.iter().cloned().chain(installed).collect(),
            sockets: self.home.sockets().filter_map(|socket| Some(socket.parent()?.to_owned())).collect(),
            scratch: self.journal.folder(),
        };
        spec.confined(Confinement { reach, enclosure: self.journal.jobs().enclosure.clone() })
    }
}

impl Bash {
    /// Only sandbox mode asks about leaving, so a turn that has merely inherited the sandbox cannot leave it.
    fn leaves_sandbox(&self, context: &Context) -> bool {
        self.outside == Some(true) && context.policy.mode == Mode::Sandbox
    }

    async fn run(self, spec: Spec, permit: Permit) -> Result<Output> {
        let (context, call) = (&*permit.context, &permit.view.call);
        let (mut running, mut pipe) = context.launcher.start_merged(&spec).await?;
        let mut capture = Capture::new(context, call);
        if self.background == Some(true) {
            let id = jobs::adopt(context, Adopted { command: self.command, running, pipe, capture, exit: None })?;
            return Ok(format!("Started job {id}. You will be told when it ends.").into());
        }
        let limit = self.timeout.filter(|ms| *ms > 0).unwrap_or(DEFAULT_TIMEOUT_MS).min(MAX_TIMEOUT_MS);
        let take = |bytes: &[u8]| context.stream_output(call, capture.push(bytes));
        let ending = running.relay(&mut pipe, Duration::from_millis(limit), &context.cancel, take).await?;
        if !matches!(ending, Ending::Exited(_)) {
            running.stop().await;
        }
        process::drain(&pipe, |bytes| _ = capture.push(bytes));
        // The command may have made the very file of secrets that it then printed.
        SecretFiles(&context.workspace).learn_for_command(&self.command, context.journal.secrets());
        let text = capture.finish();
        let exit = match ending {
            Ending::Exited(exit) => exit,
            Ending::Cancelled => return Err(permit.interrupted(with_notes(text, ["[Cancelled while it ran.]"]))),
            Ending::TimedOut => {
                let note =
                    format!("[Timed out after {limit} ms, and was stopped. Raise `timeout`, or use `background`.]");
                return Ok(Output { text: with_notes(text, [note]), failed: true, ..Output::default() });
            }
        };
        let mut notes = Vec::new();
        if !exit.success() || text.is_empty() {
            notes.push(format!("[{exit}]"));
        }
        if !exit.success() && ["/dev/tty", "terminal", "a tty", "a TTY"].iter().any(|sign| text.contains(sign)) {
            notes.push(NO_TERMINAL.to_owned());
        }
        // In a pipeline or a list, the exit code is only the last command's.
        let may_have_failed = !exit.success() || self.command.contains(['|', ';', '\n']);
        let may_ask = context.policy.mode == Mode::Sandbox && !self.leaves_sandbox(context);
        if may_have_failed && may_ask && sandbox::may_have_blocked(&text) {
            notes.push(SANDBOXED.to_owned());
        }
        if running.has_leftovers() {
            let id = jobs::adopt(context, Adopted { command: self.command, running, pipe, capture, exit: Some(exit) })?;
            notes.push(format!("[It left processes running. They are now job {id}.]"));
        }
        Ok(Output { text: with_notes(text, notes), failed: !exit.success(), ..Output::default() })
    }
}

/// Each note on a line of its own after the output.
pub fn with_notes(mut text: String, notes: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    for note in notes {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text += note.as_ref();
    }
    text
}
