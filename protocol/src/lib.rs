//! What the daemon and its clients agree on: wire types, the API, where the socket is, and a client.

mod analysis;
mod api;
mod change;
mod checks;
pub mod client;
mod daemon;
mod doctor;
mod editor;
mod error;
mod event;
mod extension;
pub mod fallow;
mod finding;
mod home;
mod openrpc;
mod project;
mod prompt;
mod provider;
mod report;
mod script;
mod session;
mod tool;
mod workflow;

pub use analysis::*;
pub use api::*;
pub use change::*;
pub use checks::*;
pub use daemon::*;
pub use doctor::*;
pub use editor::*;
pub use error::*;
pub use event::*;
pub use extension::*;
pub use finding::*;
pub use home::*;
pub use openrpc::document as openrpc_document;
pub use project::*;
pub use prompt::*;
pub use provider::*;
pub use report::*;
pub use script::*;
pub use session::*;
pub use tool::*;
pub use workflow::*;

/// The longest line that the daemon reads from a client.
pub const MAX_REQUEST_BYTES: usize = 32 << 20;
