//! Code in the terminal's own colours. Nothing is loaded before the first block that names a language.

use std::sync::LazyLock;

use ratatui::style::Style;
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::ui::{Line, lines, theme};

/// Grammars are slow on long lines, and nobody reads a longer block for its colours.
const MAX_LINE_BYTES: usize = 400;
const MAX_LINES: usize = 1000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first that fits the innermost scope wins.
static STYLES: LazyLock<Vec<(Scope, Style)>> = LazyLock::new(|| {
    let styles = [
        ("comment", theme::DIM),
        ("string", theme::good()),
        ("constant", theme::accent()),
        ("keyword.operator", theme::PLAIN),
        ("keyword", theme::notable()),
        ("storage", theme::notable()),
        ("entity.name", theme::BOLD),
        ("support.type", theme::accent()),
        ("markup.inserted", theme::good()),
        ("markup.deleted", theme::bad()),
    ];
    styles.into_iter().filter_map(|(name, style)| Some((Scope::new(name).ok()?, style))).collect()
});

#[derive(Clone)]
pub struct Highlighter {
    parser: ParseState,
    scopes: ScopeStack,
    lines: usize,
}

impl Highlighter {
    pub fn of(language: &str) -> Option<Self> {
        if matches!(language, "" | "text") || theme::accent() == theme::PLAIN {
            return None;
        }
        let syntax = SYNTAXES.find_syntax_by_token(if language == "shell" { "sh" } else { language })?;
        Some(Self { parser: ParseState::new(syntax), scopes: ScopeStack::new(), lines: 0 })
    }

    pub fn line(&mut self, code: &str) -> Option<Line> {
        self.lines += 1;
        if code.len() > MAX_LINE_BYTES || self.lines > MAX_LINES {
            return None;
        }
        let (code, mut line) = (format!("{code}\n"), Line::default());
        let changes = self.parser.parse_line(&code, &SYNTAXES).ok()?;
        for (text, change) in ScopeRegionIterator::new(&changes, &code) {
            self.scopes.apply(change).ok()?;
            let styled = |scope: &Scope| STYLES.iter().find(|(known, _)| known.is_prefix_of(*scope));
            let style = self.scopes.as_slice().iter().rev().find_map(styled).map_or(theme::PLAIN, |found| found.1);
            let text = text.trim_end_matches('\n');
            line.extend((!text.is_empty()).then(|| lines::span(text, style)));
        }
        Some(line)
    }
}
