//! Opening the chat, and leaving it.

use std::rc::Rc;

use anyhow::{Result, ensure};
use lens_protocol::client::{RpcError, is_code};
use lens_protocol::{
    Action, Code, Mode, ProjectApiClient, PromptOptions, ProviderApiClient, SessionApiClient, TrustItem,
};

use super::composer::Composer;
use super::flow::{Detail, Flow};
use super::standing::Standing;
use super::{Chat, slash};
use crate::App;
use crate::args::{ChatArgs, TaskArgs};
use crate::commands::trust::describe_trust;
use crate::output::Exit;
use crate::prompt::{self, quote};
use crate::ui::{Interrupted, Line, Terminal, lines, theme};

const TASK_TOOLS: [&str; 7] = ["read", "ls", "grep", "outline", "edit", "write", "del"];

pub async fn run(app: &App, args: &ChatArgs) -> Result<Exit> {
    ensure!(
        Terminal::is_available(),
        "The chat needs a terminal. Without one, run `lens --prompt TEXT`, or pipe the prompt into `lens --prompt -`."
    );
    ensure!(args.file.iter().all(|path| path != "-"), "The chat reads its keys from stdin. Give --file a path.");
    interactive(app, args).await
}

/// A chat of one message, with the file tools alone.
pub async fn task(app: &App, task: &TaskArgs) -> Result<Exit> {
    let (prompt, tools) = (Some(task.text.join(" ")), Some(TASK_TOOLS.map(str::to_owned).to_vec()));
    let mut args = ChatArgs { prompt, tools, model: task.model.clone(), no_stdin: true, ..ChatArgs::default() };
    args.mode.force_all = task.force_all;
    if !app.is_interactive() { prompt::run(app, &args).await } else { interactive(app, &args).await }
}

async fn interactive(app: &App, args: &ChatArgs) -> Result<Exit> {
    let terminal = Terminal::open()?;
    let ended = async {
        let mut chat = Chat::connect(app, &terminal, args).await?;
        let talk = async {
            let begun = chat.begin(args).await;
            chat.report(begun)?;
            chat.converse().await
        };
        let ended = tokio::select! {
            ended = talk => ended,
            error = terminal.interrupted() => Err(error),
        };
        chat.take_leave().ok();
        if chat.options.owned && chat.awaited.is_some() { Ok(Exit::Cancelled) } else { ended }
    };
    ended.await.or_else(|error| if error.is::<Interrupted>() { Ok(Exit::Cancelled) } else { Err(error) })
}

fn greeting(app: &App) -> Line {
    let below_home = std::env::home_dir().and_then(|home| Some(app.cwd.strip_prefix(home).ok()?.to_owned()));
    let place = below_home.map_or(app.cwd.display().to_string(), |path| format!("~/{}", path.display()));
    let rest = format!(" {} · {place}", env!("CARGO_PKG_VERSION"));
    vec![lines::span("Lens", theme::BOLD), lines::span(rest, theme::DIM)].into()
}

impl<'a> Chat<'a> {
    /// The prompt is on the screen, and takes keys, before the daemon has been reached.
    async fn connect(app: &'a App, terminal: &'a Terminal, args: &ChatArgs) -> Result<Self> {
        let mut options = PromptOptions { owned: args.prompt.is_some(), ..args.options(&app.cwd, Mode::Ask)? };
        options.files.extend(args.review.as_deref().map(crate::commands::review::attachment));
        let mut composer = Composer::default();
        terminal.print(&[lines::clip(greeting(app), terminal.size().0)])?;
        let opened = async {
            let client = app.connect().await?;
            let detail = client.open(app.cwd.clone(), args.session.clone(), Some(args.latest || args.single)).await?;
            anyhow::Ok((Rc::new(client), detail))
        };
        let (client, detail) = composer.during(terminal, &[Line::default()], &[Line::default()], opened).await??;
        Ok(Self {
            app,
            terminal,
            editor: super::EditorWatch::new(&client, app.cwd.clone()),
            client,
            session: Standing::new(detail),
            after_plan: options.mode.max(Mode::Ask),
            options,
            model: None,
            records: None,
            flow: Flow::new(Detail::Brief, terminal.size().0),
            composer,
            menu: Default::default(),
            question: Default::default(),
            verification: Default::default(),
            hint: None,
            awaited: None,
            single: (args.single || args.prompt.is_some()).then_some(Exit::Done),
            exit: None,
        })
    }

    async fn begin(&mut self, args: &ChatArgs) -> Result<()> {
        // A task that cannot be sent has failed.
        self.exit = args.prompt.as_ref().map(|_| Exit::Failed);
        let (client, cwd) = (self.client.clone(), self.app.cwd.clone());
        let trusted = match self.wait(client.trust_items(cwd)).await? {
            Ok(items) => self.ask_for_trust(items).await,
            Err(error) => Err(error.into()),
        };
        let chosen = match trusted {
            Ok(()) => self.choose_model().await,
            Err(error) => Err(error),
        };
        match chosen {
            Err(error) if error.downcast_ref::<RpcError>().is_some_and(|error| is_code(error, Code::NoProvider)) => {
                self.say("No model is set up yet. Choose who serves it.")?;
                let set_up = slash::models::set_up(self).await;
                self.report(set_up)?;
            }
            chosen => self.report(chosen)?,
        }
        self.follow(self.session.detail.clone()).await?;
        self.load_findings(&args.findings);
        let names_session = args.session.is_some() || args.latest || args.single;
        match &args.prompt {
            Some(text) => self.send(text.clone()).await.map(|()| self.exit = None),
            None if args.resume && names_session => self.act(Action::Resume, String::new()).await,
            None if args.resume => slash::sessions::pick(self).await,
            None => Ok(()),
        }
    }

    pub(super) async fn choose_model(&mut self) -> Result<()> {
        let (client, request) = (self.client.clone(), Some(self.options.model.clone()));
        self.model = Some(self.wait(client.model_choice(self.app.world(), request)).await??);
        Ok(())
    }

    pub(super) async fn ask_for_trust(&mut self, items: Vec<TrustItem>) -> Result<()> {
        let untrusted: Vec<TrustItem> = items.iter().filter(|item| !item.trusted).cloned().collect();
        if untrusted.is_empty() {
            return Ok(());
        }
        self.say(&describe_trust(&untrusted))?;
        if self.terminal.confirm("Trust this project?").await? {
            self.client.set_trust(self.app.cwd.clone(), items.into_iter().map(|item| item.digest).collect()).await?;
            return Ok(());
        }
        self.say("Going on without it. /trust asks again.")
    }

    fn take_leave(&mut self) -> Result<()> {
        self.flow.end_reply();
        let mut command = format!("lens --session {}", quote(&self.id()));
        if std::env::current_dir().is_ok_and(|here| here != self.app.cwd) {
            command += &format!(" --path {}", quote(&self.app.cwd.to_string_lossy()));
        }
        // On a line of its own, so that it can be copied.
        let advice = |text, style| vec![lines::line(text, style), lines::line(format!("  {command}"), style)];
        if !self.options.owned && (self.session.is_running() || self.awaited.is_some()) {
            self.flow.block(advice("The turn goes on. Return to it with:", theme::PLAIN));
        } else if !self.session.detail.jobs.is_empty() {
            self.flow.block(advice("Its jobs go on. Return to them with:", theme::PLAIN));
        } else if self.session.detail.info.last_seq > 0 {
            self.flow.block(advice("Return to this session with:", theme::DIM));
        }
        self.flush()
    }
}
