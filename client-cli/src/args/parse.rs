//! Reading the command line, and reporting wrong usage.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use super::{ChatArgs, Cli};
use crate::output::{Exit, Output};

/// On wrong usage and for `--help`, it prints what is due and returns how to exit.
pub fn parse(mut words: Vec<OsString>) -> Result<Cli, Exit> {
    if words.iter().any(|word| word.is_empty()) {
        // Otherwise only the command that is named gets its flags.
        let mut command = Cli::command();
        command.build();
        let kept = (0..words.len()).map(|at| at == 0 || !words[at].is_empty() || takes_value(&command, &words[at - 1]));
        let mut kept = kept.collect::<Vec<bool>>().into_iter();
        words.retain(|_| kept.next() == Some(true));
    }
    let output = Output { json: words.iter().take_while(|word| *word != "--").any(asks_for_json) };
    match Cli::try_parse_from(words) {
        Ok(cli) if cli.command.is_some() && cli.chat != ChatArgs::default() => {
            Err(output.fail("A command's flags go after its name, as in `lens chat --prompt TEXT`.", Exit::Failed))
        }
        Ok(cli) => Ok(crate::commands::fallow::reclaim_flags(cli)),
        Err(error) if output.json && error.use_stderr() => {
            let message = error.to_string();
            let cause = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let cause = match error.kind() {
                ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => "it needs a subcommand".to_owned(),
                _ => cause.split_whitespace().collect::<Vec<_>>().join(" "),
            };
            Err(output.fail(&format!("Wrong usage: {cause}. See `lens --help`."), Exit::Failed))
        }
        Err(help) if output.json => {
            Err(output.done(&serde_json::json!({ "message": help.to_string() }), "").unwrap_or(Exit::Failed))
        }
        Err(error) => {
            error.print().ok();
            Err(if error.use_stderr() { Exit::Failed } else { Exit::Done })
        }
    }
}

/// Whether a word is `--dev`, `--stream` or short flags that include `-d`. Wrong usage leaves nothing parsed to ask.
fn asks_for_json(word: &OsString) -> bool {
    let word = word.to_string_lossy();
    let shorts = word.strip_prefix('-').unwrap_or_default().trim_start_matches(['c', 'y']);
    word == "--dev" || word == "--stream" || shorts.starts_with('d')
}

fn takes_value(command: &clap::Command, word: &OsString) -> bool {
    let is_named = |arg: &clap::Arg| {
        let longs = arg.get_long_and_visible_aliases().into_iter().flatten().map(|long| format!("--{long}"));
        longs.chain(arg.get_short().map(|short| format!("-{short}"))).any(|name| *word == *name)
    };
    command.get_arguments().any(|arg| is_named(arg) && arg.get_action().takes_values())
        || command.get_subcommands().any(|command| takes_value(command, word))
}
