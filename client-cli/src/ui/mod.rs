//! What every interactive command is built from. Nothing here knows of sessions or the daemon.

mod ask;
pub mod diff;
mod editor;
pub mod field;
mod inline;
pub mod lines;
mod pager;
mod picker;
mod terminal;
pub mod theme;
mod view;

pub use self::pager::Pager;
pub use self::picker::{Picker, best_matches};
pub use self::terminal::{Interrupted, Terminal};
pub use self::view::{View, is_back, is_ctrl, with_footer};

pub type Line = ratatui::text::Line<'static>;
