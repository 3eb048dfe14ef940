//! `/review`.

use anyhow::{Result, anyhow};
use clap::Parser;

use super::{Choice, Scope, words};
use crate::chat::Chat;
use crate::commands::review::{self, Review, SaveArgs, Target};
use crate::ui::{lines, theme};

const DOING: &str = "Reviewing";
const FLAGS: &[(&str, &str)] = &[
    ("--changes", "What is not committed"),
    ("--base", "What has changed since a ref"),
    ("--save", "Also save it as Markdown or PDF"),
];

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Arguments {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    save: SaveArgs,
}

pub async fn review(chat: &mut Chat<'_>, arguments: &str) -> Result<()> {
    let Arguments { target, save } = Arguments::try_parse_from(words(arguments)?)
        .map_err(|_| anyhow!("Use /review [PATH] [--changes] [--base REF] [--save FILE [--overwrite]]."))?;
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
    chat.load_findings(&review.pick(terminal).await?);
    Ok(())
}

pub async fn flags(_: &Scope, before: &str) -> Result<Vec<Choice>> {
    Ok(Choice::first(before, FLAGS))
}
