use anyhow::{Result, bail};

use crate::App;
use crate::args::{ChatArgs, TaskArgs};
use crate::output::Exit;

pub async fn run(_app: &App, _args: &ChatArgs) -> Result<Exit> {
    bail!("Give a prompt with --prompt TEXT.")
}

pub async fn task(_app: &App, _args: &TaskArgs) -> Result<Exit> {
    bail!("Give a prompt with --prompt TEXT.")
}
