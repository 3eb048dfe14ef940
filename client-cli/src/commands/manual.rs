//! Shell completions and the man page, both made from the definitions of the arguments.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;
use serde_json::json;

use crate::App;
use crate::args::Cli;
use crate::output::Exit;

pub fn completions(app: &App, shell: Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "lens", &mut script);
    let script = String::from_utf8(script)?;
    app.output.done(&json!({ "script": script }), &script)
}

/// One page, with a section for each command.
pub fn man(app: &App) -> Result<Exit> {
    let (mut lens, mut page) = (Cli::command().disable_help_subcommand(true), Vec::new());
    lens.build();
    let man = Man::new(lens.clone());
    let sections = [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_options_section,
        Man::render_extra_section,
    ];
    sections.iter().try_for_each(|section| section(&man, &mut page))?;
    let mut page = String::from_utf8(page)? + ".SH COMMANDS\n";
    describe_commands(&mut lens, &mut page);
    app.output.done(&json!({ "page": page }), &page)
}

fn describe_commands(parent: &mut clap::Command, page: &mut String) {
    for command in parent.get_subcommands_mut().filter(|command| !matches!(command.get_name(), "chat" | "help")) {
        let mut roff = clap_mangen::roff::Roff::new();
        roff.control("SS", [command.get_bin_name().unwrap_or_default()]).control("nf", []);
        for line in command.clone().term_width(72).render_help().to_string().lines() {
            roff.text([clap_mangen::roff::roman(line)]);
        }
        *page += &roff.control("fi", []).to_roff();
        describe_commands(command, page);
    }
}
