//! `/verify` and `/fallow`.

use anyhow::{Result, anyhow, bail};
use clap::{Args, FromArgMatches};
use lens_protocol::fallow::{self, FallowApiClient, FallowOutcome, FallowRequest, REF_FLAGS};
use lens_protocol::{
    Finding, Progress, ProjectApiClient, StageStatus, TrustItem, VerifyApiClient, VerifyStatusApiClient,
};

use super::{Chat, Choice, Scope, words};
use crate::commands::fallow as command;
use crate::commands::trust::{self, describe_trust};
use crate::commands::verify::{self, VerifyArgs};
use crate::navigator;
use crate::ui::field::pasted;

/// A longer draft is held behind a label, as a paste is.
const MAX_SHOWN_DRAFT_BYTES: usize = 8 << 10;

impl Chat<'_> {
    /// Puts findings into the draft, for the user to add to and send.
    pub fn load_findings(&mut self, findings: &[Finding]) {
        let text = navigator::request(findings);
        match text.len() {
            _ if findings.is_empty() => {}
            ..MAX_SHOWN_DRAFT_BYTES => self.composer.field.insert(&pasted(&text)),
            _ => self.composer.paste(&text),
        }
    }

    async fn agrees(&mut self, about: &str, question: &str) -> Result<bool> {
        self.say(about.trim_end())?;
        self.terminal.confirm(question).await
    }

    async fn comes_to_trust(&mut self, item: TrustItem) -> Result<bool> {
        let agrees = self.agrees(&describe_trust(std::slice::from_ref(&item)), "Trust it?").await?;
        if agrees {
            trust::add(&self.client, &self.folder(), &item).await?;
        }
        Ok(agrees)
    }
}

pub async fn verify(chat: &mut Chat<'_>, arguments: &str) -> Result<()> {
    if arguments == "auto" {
        chat.options.verify ^= true;
        return chat.say(match chat.options.verify {
            true => "From the next message, Lens runs the checks after a turn that changes files, without asking.",
            false => "Lens no longer runs the checks after each turn.",
        });
    }
    let parser = VerifyArgs::augment_args(clap::Command::new("/verify").no_binary_name(true));
    let parsed = parser.try_get_matches_from(words(arguments)?).and_then(|found| VerifyArgs::from_arg_matches(&found));
    let args = parsed.map_err(|error| anyhow!("{}", error.to_string().trim_start_matches("error: ").trim_end()))?;
    let (client, app, session) = (chat.client.clone(), chat.app, args.session.clone().or(Some(chat.id())));
    if args.schema {
        return chat.say(&serde_json::to_string_pretty(&client.verify_schema().await?)?);
    }
    if args.status {
        let verification = chat.wait(client.verification(app.world(), session)).await??;
        return chat.say(&verification.to_string());
    }
    let start = || client.verify(app.world(), session.clone(), Some(args.request()));
    let (mut progress, mut doing) = (start().await?, "Choosing the checks".to_owned());
    let result = loop {
        let Some(step) = chat.terminal.busy(&doing, verify::next_step(&mut progress)).await? else {
            return chat.say("Cancelled. Nothing is recorded.");
        };
        match step? {
            Progress::Stage(stage) if stage.status == StageStatus::Running => doing = stage.to_string(),
            Progress::Stage(stage) => chat.say(&stage.to_string())?,
            Progress::Done { result } => break result,
            Progress::Untrusted { item } if chat.comes_to_trust(item.clone()).await? => progress = start().await?,
            Progress::Untrusted { .. } => return chat.say("Nothing was run."),
            Progress::Error { message } => bail!(message),
        }
    };
    chat.say(verify::describe(&result).trim_start())?;
    if args.browse {
        let picked = verify::browse(chat.terminal, result).await?;
        chat.load_findings(&picked);
    }
    Ok(())
}

pub async fn verify_arguments(scope: &Scope, before: &str) -> Result<Vec<Choice>> {
    if before.ends_with("--stage") {
        return Ok(scope.client.verify_stages(scope.folder.clone()).await?.into_iter().map(Choice::bare).collect());
    }
    let mut choices = Choice::first(before, &[("auto", "Toggle checking after each turn that changes files")]);
    let parser = VerifyArgs::augment_args(clap::Command::new("/verify"));
    let flag = |arg: &clap::Arg| Some(Choice::new(format!("--{}", arg.get_long()?), arg.get_help()?.to_string()));
    choices.extend(parser.get_arguments().filter(|_| before != "auto").filter_map(flag));
    Ok(choices)
}

pub async fn fallow(chat: &mut Chat<'_>, arguments: &str) -> Result<()> {
    let (client, app, id) = (chat.client.clone(), chat.app, chat.id());
    let mut request = FallowRequest { args: words(arguments)?, ..FallowRequest::default() };
    let mut result = loop {
        let sent = chat.terminal.busy("Running Fallow", command::send(app, &client, Some(&id), &request)).await?;
        match sent.transpose()? {
            None => return chat.say("Cancelled."),
            Some(Ok(FallowOutcome::Ran(result))) => break result,
            Some(Ok(FallowOutcome::Question { consent, about }))
                if chat.agrees(&about, command::question(consent)).await? =>
            {
                request.agreed.push(consent);
            }
            Some(Err(item)) if chat.comes_to_trust(item.clone()).await? => {}
            Some(_) => return chat.say("Nothing was changed."),
        }
    };
    chat.say(&command::describe(&result, "/undo"))?;
    if command::is_worth_browsing(&result) {
        let picked = command::browse(app, &client, chat.terminal, Some(&id), request, &mut result).await?;
        chat.load_findings(&picked);
    }
    Ok(())
}

pub async fn fallow_arguments(scope: &Scope, before: &str) -> Result<Vec<Choice>> {
    let typed: Vec<&str> = before.split_whitespace().collect();
    let Some((first, last)) = typed.first().zip(typed.last()) else {
        return Ok(fallow::COMMANDS.iter().map(|command| Choice::new(command.name, command.about)).collect());
    };
    let command = fallow::Command::named(if first.starts_with('-') { "all" } else { first });
    let wants_file = typed.len() == 1 && command.and_then(|it| it.target).is_some_and(|it| it.starts_with("FILE"));
    let words = match *last {
        flag if REF_FLAGS.contains(&flag) => scope.client.branches(scope.world.clone()).await?,
        "--gate" => vec!["new-only".to_owned(), "all".to_owned()],
        _ if wants_file => scope.client.files(scope.folder.clone()).await?,
        _ => {
            command.into_iter().flat_map(|it| it.flags()).filter(|it| !typed.contains(it)).map(str::to_owned).collect()
        }
    };
    Ok(words.into_iter().map(Choice::bare).collect())
}
