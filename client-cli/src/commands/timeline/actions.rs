//! What the keys of the timeline do.

use anyhow::{Result, bail, ensure};
use lens_protocol::client::{Client, explain};
use lens_protocol::{CommitInfo, WorkflowApiClient};

use super::browser::{Action, Browser};
use super::draw;
use crate::App;
use crate::args::ModelArgs;
use crate::chat::markdown::Markdown;
use crate::commands::commit::{self, CommitArgs};
use crate::console::Console;
use crate::git::{Repository, short};
use crate::text::one_line;
use crate::ui::{Interrupted, Line, Pager, Terminal, diff};

struct Actions<'a> {
    app: &'a App,
    client: &'a Client,
    terminal: &'a Terminal,
    model: &'a ModelArgs,
    /// The commit that the last question was about, and its session, which a further question about it goes to.
    last_question: Option<(Option<String>, String)>,
}

pub async fn browse(app: &App, client: &Client, terminal: &Terminal, filter: &str, model: &ModelArgs) -> Result<()> {
    let mut browser = Browser::open(client, app.world(), filter).await?;
    let mut actions = Actions { app, client, terminal, model, last_question: None };
    let mut screen = terminal.full_screen();
    loop {
        let action = terminal.show(&mut browser).await?;
        // What makes a commit returns its news.
        let done = match (action, browser.selected()) {
            (Action::Quit, _) => return Ok(()),
            (Action::Commit, _) => {
                drop(screen);
                let committed =
                    commit::within(app, terminal, &CommitArgs { model: model.clone(), ..CommitArgs::default() }).await;
                screen = terminal.full_screen();
                committed.map(Some)
            }
            (_, None) => Ok(None),
            (Action::Diff, Some(commit)) => actions.show_diff(commit).await.map(|()| None),
            (Action::AskAboutCommit, commit) => actions.ask(commit).await.map(|()| None),
            (Action::AskAboutHistory, _) => actions.ask(None).await.map(|()| None),
            (Action::Revert, Some(commit)) => actions.revert(commit).await,
        };
        match done {
            Ok(None) => {}
            Ok(news) => {
                browser = Browser::open(client, app.world(), "").await?;
                browser.notice = news;
            }
            Err(error) if error.is::<Interrupted>() => return Err(error),
            Err(error) => browser.notice = Some(one_line(&explain(&error), 1000)),
        }
    }
}

impl Actions<'_> {
    fn console(&self) -> Console<'_> {
        Console(Some(self.terminal))
    }

    async fn show_diff(&self, commit: &CommitInfo) -> Result<()> {
        let loading = self.client.show_commit(self.app.world(), commit.hash.clone(), Some(true));
        let detail = self.console().wait("Reading the diff…", loading).await??;
        let diff = diff::colored(detail.diff.as_deref().unwrap_or_default());
        let rows = [draw::detail(&detail), vec![Line::default()], diff].into_iter().flatten().collect();
        self.terminal.show(&mut Pager::new(format!("Commit {}", commit.hash), rows)).await
    }

    async fn ask(&mut self, commit: Option<&CommitInfo>) -> Result<()> {
        let about = commit.map(|commit| commit.hash.clone());
        let label = format!("Ask about {}:", about.as_deref().map_or("the history", short));
        let question = self.terminal.input(&label, "").await?.filter(|question| !question.trim().is_empty());
        let Some(question) = question else { return Ok(()) };
        let session = self.last_question.take().filter(|(last, _)| *last == about).map(|(_, session)| session);
        let (world, model) = (self.app.world(), Some(self.model.request()));
        let accepted = self.client.ask_history(world, question.clone(), about.clone(), session, model).await?;
        let report = self.console().follow(self.client, &accepted, "Thinking…", async |_| Ok(false)).await?;
        self.last_question = Some((about, report.session_id));
        let (mut markdown, width) = (Markdown::default(), self.terminal.size().0);
        let rows = [vec![Line::default()], markdown.push(&report.message, width), markdown.finish(width)].concat();
        self.terminal.show(&mut Pager::new(question, rows)).await
    }

    async fn revert(&self, commit: &CommitInfo) -> Result<Option<String>> {
        let (repository, name) = (Repository::around(self.app)?, short(&commit.hash));
        let question = format!("Revert {name} ({}) in a new commit?", one_line(&commit.subject, 28));
        if !self.terminal.confirm(&question).await? {
            return Ok(None);
        }
        repository.ensure_nothing_under_way()?;
        ensure!(repository.is_nothing_staged(), "Some changes are staged. Commit or unstage them first.");
        let reverted = async {
            // For a merge, what it brought in is taken out.
            if let Err(error) = repository.line(&["revert", "--no-commit", "--mainline=1", &commit.hash]) {
                ensure!(
                    repository.is_nothing_staged(),
                    "{name} conflicts with later commits. Use `git revert {name}`."
                );
                bail!(error);
            }
            ensure!(!repository.is_nothing_staged(), "Nothing of {name} is left to revert.");
            let failure = "Git refused the commit, so nothing was reverted. Quit to see why.";
            self.console().lend(repository.attend(&["commit", "--quiet", "--no-edit"], failure)).await
        };
        let reverted = reverted.await;
        if reverted.is_err() && repository.git_dir.join("REVERT_HEAD").exists() {
            repository.line(&["revert", "--abort"])?;
        }
        reverted.map(|()| Some(format!("Reverted {name}.")))
    }
}
