//! The Lens daemon. `docs/architecture.md` lists its modules. Imports run down that list and never up.

mod agent;
mod checks;
mod config;
mod editor;
mod policy;
mod provider;
mod server;
mod session;
mod stamp;
mod store;
mod tool;
mod workflow;
mod workspace;

pub use server::serve;
pub use workspace::process::{KEEPER_ARGUMENT, keep, keep_run};
