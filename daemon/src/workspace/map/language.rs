//! The languages that Lens can count, of which some have a grammar.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use super::grammar::Grammar;
use super::lexer::Span::{self, Block, Line, Long, Nested, Raw, Short};

pub struct Language {
    pub name: &'static str,
    /// Apart by spaces. Files with no extension are listed by name.
    pub(super) extensions: &'static str,
    pub(super) spans: &'static [Span],
    pub(super) grammar: Option<Grammar>,
}

const C: &[Span] = &[Line("//"), Block("/*", "*/"), Short("\""), Short("'")];
const GO: &[Span] = &[Line("//"), Block("/*", "*/"), Short("\""), Short("'"), Raw("`", "`")];
const JAVA: &[Span] = &[Line("//"), Block("/*", "*/"), Long("\"\"\""), Short("\""), Short("'")];
// The escapes are those of a regex, in which a slash or a backquote starts nothing.
const SCRIPT: &[Span] =
    &[Raw("\\/", ""), Raw("\\`", ""), Line("//"), Block("/*", "*/"), Short("\""), Short("'"), Long("`")];
const PYTHON: &[Span] = &[Line("#"), Long("\"\"\""), Long("'''"), Short("\""), Short("'")];
// An apostrophe may start a lifetime, so only the two characters that matter are listed.
const RUST: &[Span] = &[
    Line("//"),
    Nested("/*", "*/"),
    Raw("'\"'", ""),
    Raw("'\\\"'", ""),
    Raw("r##\"", "\"##"),
    Raw("r#\"", "\"#"),
    Raw("br#\"", "\"#"),
    Raw("r\"", "\""),
    Raw("br\"", "\""),
    Long("\""),
];
const HASH: &[Span] = &[Line("#"), Short("\""), Short("'")];
const MARKUP: &[Span] = &[Block("<!--", "-->")];
const COMPONENT: &[Span] = &[Block("<!--", "-->"), Line("//"), Block("/*", "*/"), Short("\""), Short("'")];

const fn parsed(name: &'static str, extensions: &'static str, spans: &'static [Span], grammar: Grammar) -> Language {
    Language { name, extensions, spans, grammar: Some(grammar) }
}

const fn counted(name: &'static str, extensions: &'static str, spans: &'static [Span]) -> Language {
    Language { name, extensions, spans, grammar: None }
}

static LANGUAGES: &[Language] = &[
    parsed("C", "c h", C, Grammar::C),
    parsed("Go", "go", GO, Grammar::Go),
    parsed("Java", "java", JAVA, Grammar::Java),
    parsed("JavaScript", "js jsx mjs cjs", SCRIPT, Grammar::JavaScript),
    parsed("Python", "py pyi", PYTHON, Grammar::Python),
    parsed("Rust", "rs", RUST, Grammar::Rust),
    parsed("TypeScript", "ts mts cts", SCRIPT, Grammar::TypeScript),
    parsed("TypeScript", "tsx", SCRIPT, Grammar::Tsx),
    counted("C#", "cs", JAVA),
    counted("C++", "cc cpp cxx hh hpp hxx", C),
    counted("CSS", "css", &[Block("/*", "*/"), Short("\""), Short("'")]),
    counted("Dart", "dart", JAVA),
    counted("Dockerfile", "Dockerfile", HASH),
    counted("Elixir", "ex exs", PYTHON),
    counted("Haskell", "hs", &[Line("--"), Nested("{-", "-}"), Short("\"")]),
    counted("HTML", "html htm", MARKUP),
    counted("JSON", "json", &[]),
    counted("Kotlin", "kt kts", JAVA),
    counted("Lua", "lua", &[Block("--[[", "]]"), Line("--"), Short("\""), Short("'")]),
    counted("Make", "Makefile mk", HASH),
    counted("Markdown", "md mdx", MARKUP),
    counted("Perl", "pl pm perl", HASH),
    counted("PHP", "php", C),
    counted("Ruby", "rb", HASH),
    counted("Sass", "scss sass less", C),
    counted("Scala", "scala", JAVA),
    counted("Shell", "sh bash zsh", HASH),
    counted("SQL", "sql", &[Line("--"), Block("/*", "*/"), Short("'")]),
    counted("Svelte", "svelte", COMPONENT),
    counted("Swift", "swift", JAVA),
    counted("Terraform", "tf", HASH),
    counted("TOML", "toml", PYTHON),
    counted("Vue", "vue", COMPONENT),
    counted("XML", "xml", MARKUP),
    counted("YAML", "yml yaml", HASH),
    counted("Zig", "zig", C),
];

impl Language {
    pub fn of(path: &Path) -> Option<&'static Self> {
        static BY_EXTENSION: LazyLock<HashMap<&str, &Language>> = LazyLock::new(|| {
            let entries = |language: &'static Language| language.extensions.split(' ').map(move |end| (end, language));
            LANGUAGES.iter().flat_map(entries).collect()
        });
        let name = path.file_name().filter(|name| *name == "Makefile" || *name == "Dockerfile");
        BY_EXTENSION.get(name.or(path.extension())?.to_str()?).copied()
    }

    pub fn is_parsed(&self) -> bool {
        self.grammar.is_some()
    }
}
