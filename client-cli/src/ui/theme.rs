//! Only the terminal's own palette is used, and of that neither yellow, blue, black nor white: each of those is
//! unreadable on some background. Colour never carries a meaning alone.

use std::sync::LazyLock;

use ratatui::style::{Color, Style};

static NO_COLOR: LazyLock<bool> = LazyLock::new(|| std::env::var_os("NO_COLOR").is_some_and(|set| !set.is_empty()));

pub const PLAIN: Style = Style::new();
pub const DIM: Style = Style::new().dim();
pub const BOLD: Style = Style::new().bold();
pub const SELECTED: Style = Style::new().reversed();

fn colored(color: Color) -> Style {
    if *NO_COLOR { PLAIN } else { PLAIN.fg(color) }
}

pub fn accent() -> Style {
    colored(Color::Cyan)
}

pub fn good() -> Style {
    colored(Color::Green)
}

pub fn bad() -> Style {
    colored(Color::Red)
}

/// For what needs the user's attention.
pub fn notable() -> Style {
    colored(Color::Magenta)
}
