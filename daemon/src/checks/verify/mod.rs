//! Verification: which stages the changes call for, running them, and the result as a recorded fact.

mod command;
mod condition;
mod config;
mod excerpt;
mod files;
mod plan;
mod run;
mod status;

use anyhow::Result;

use self::config::{BUILT_IN, FILE_NAMES};
pub use self::config::{Config, Source, is_config};
pub use self::files::is_foreign;
pub use self::plan::Plan;
pub use self::run::{News, Run};
pub use self::status::{RECORDED, status, verification};
use crate::workspace::Workspace;

/// Whether a file of this name means that there may be something to verify.
pub fn is_marker(name: &str) -> bool {
    let mut markers = BUILT_IN.profiles.iter().flat_map(|profile| profile.markers.iter().flatten());
    FILE_NAMES.iter().any(|config| config.split('/').next() == Some(name)) || markers.any(|marker| marker == name)
}

pub fn stage_ids(workspace: &Workspace) -> Result<Vec<String>> {
    let own = Source::find(workspace)?.map(|source| source.parse()).transpose()?;
    Ok(own.as_ref().unwrap_or(&BUILT_IN).stages().map(|(profile, stage)| profile.id_of(stage)).collect())
}
