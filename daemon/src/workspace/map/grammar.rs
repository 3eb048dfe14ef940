//! Parsing, within limits.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

const MAX_BYTES: usize = 4 << 20;
/// For each megabyte, and once more. Recovery from errors can take time that grows with the square of the text.
const TIME_LIMIT: Duration = Duration::from_secs(2);
const LONGEST_AVERAGE_LINE: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum Grammar {
    C,
    Go,
    Java,
    JavaScript,
    Python,
    Rust,
    Tsx,
    TypeScript,
}

impl Grammar {
    pub const ALL: [Self; 8] =
        [Self::C, Self::Go, Self::Java, Self::JavaScript, Self::Python, Self::Rust, Self::Tsx, Self::TypeScript];

    /// The error says why not.
    pub fn parse(self, source: &[u8], cancel: &CancellationToken) -> Result<Tree, &'static str> {
        if source.len() > MAX_BYTES {
            return Err("it is larger than 4 MB");
        }
        // The first lines may be of any length.
        if source.len() > (memchr::memchr_iter(b'\n', source).count() + 20) * LONGEST_AVERAGE_LINE {
            return Err("it is minified");
        }
        let mut parser = Parser::new();
        parser.set_language(&self.tables()).expect("the grammars are built with the parser");
        let deadline = Instant::now() + TIME_LIMIT.mul_f64(1.0 + source.len() as f64 / 1e6);
        let mut go_on = |_: &ParseState| {
            let is_over = Instant::now() > deadline || cancel.is_cancelled();
            if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut read = |offset: usize, _| source.get(offset..).unwrap_or_default();
        let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut go_on)));
        tree.ok_or("it takes too long to parse")
    }

    /// They are part of the executable, so the system reads them in as they are used.
    fn tables(self) -> tree_sitter::Language {
        tree_sitter::Language::new(match self {
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        })
    }
}
