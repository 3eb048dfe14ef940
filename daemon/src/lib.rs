//! The Lens daemon. Imports run down this list and never up:
//! server, workflow, session, agent, provider, tool, policy, checks, editor, workspace, config, store.

mod agent;
mod checks;
mod config;
mod editor;
mod policy;
mod provider;
mod server;
mod session;
mod store;
mod tool;
mod workflow;
mod workspace;

pub use server::serve;
pub use workspace::process::{KEEPER_ARGUMENT, keep, keep_run};
