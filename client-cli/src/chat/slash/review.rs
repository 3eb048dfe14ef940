//! `/review`.

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use lens_protocol::{EditorReviewApiClient, EditorReviewScope};

use super::{Choice, Scope};
use crate::chat::Chat;
use crate::commands::ide::opened;
use crate::commands::review::{self, Review, SaveArgs, Target};
use crate::ui::{lines, theme};

const DOING: &str = "Reviewing";
const FLAGS: &[(&str, &str)] = &[
    ("--changes", "What is not committed"),
    ("--base", "What has changed since a ref"),
    ("--save", "Also save it as Markdown or PDF"),
    ("--ide", "Comment on the changes in your editor; with --session, on this session's"),
];

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Arguments {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    save: SaveArgs,
    #[arg(long, requires = "ide")]
    session: bool,
}

pub async fn review(chat: &mut Chat<'_>, arguments: &str) -> Result<()> {
    let words = shlex::split(arguments).context("A quote is not closed.")?;
    let Arguments { target, save, session } = Arguments::try_parse_from(words).map_err(|_| {
        anyhow!(
            "Use /review [PATH] [--changes] [--base REF] [--save FILE [--overwrite]], or /review --ide [--session]."
        )
    })?;
    if target.ide {
        let scope = if session { EditorReviewScope::Session } else { EditorReviewScope::Head };
        let (client, world, id) = (chat.client.clone(), chat.app.world(), chat.id());
        let review = chat.wait(client.open_ide_review(world, Some(id), Some(scope))).await??;
        return chat.say(&opened(&review));
    }
    let (destination, (world, scope)) = (save.destination(&chat.folder())?, target.resolve(&chat.folder())?);
    // A connection of its own, whose closing cancels the review.
    let (client, terminal) = (chat.app.connect().await?, chat.terminal);
    let progress = |step: &str| {
        let step = lines::clip(lines::line(step, theme::DIM), terminal.size().0);
        terminal.draw(&[step], vec![lines::line(format!("{DOING} (esc cancels)"), theme::DIM)], None).ok();
    };
    let making = Review::make(&client, world, scope, chat.options.model.clone(), progress);
    let Some(review) = terminal.busy(DOING, making).await?.transpose()? else { return chat.say("Cancelled.") };
    chat.print(review::rendered(&review.markdown, terminal))?;
    let attachment = review::attachment(&review.markdown);
    chat.options.files.retain(|file| file.name != attachment.name);
    chat.options.files.push(attachment);
    if let Some(destination) = destination {
        destination.write(&client, &review).await?;
        chat.say(&format!("Saved as {}.", destination.path.display()))?;
    }
    review.pick(terminal).await?.into_iter().for_each(|draft| chat.composer.set(draft));
    Ok(())
}

pub async fn flags(_: &Scope, before: &str) -> Result<Vec<Choice>> {
    Ok(Choice::first(before, FLAGS))
}
