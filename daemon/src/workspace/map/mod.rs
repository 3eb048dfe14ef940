//! The code map: what each source file defines and mentions. It is built on demand, and cached by content.

mod cache;
mod definitions;
mod grammar;
mod language;
mod lexer;
mod overview;
mod rank;
mod roles;
mod symbol;
mod syntax;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::WalkState;
use lens_protocol::Home;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use self::cache::forget_idle;
pub use self::definitions::{Definition, Kind};
pub use self::language::Language;
pub use self::lexer::Lines;
pub use self::overview::overview;
pub use self::syntax::breakage;
use super::secrets::is_secret_file;
use super::{files, walk};

/// All that the map knows of one content.
#[derive(Default)]
pub struct Outline {
    /// In the file's order, each before those inside it.
    pub definitions: Vec<Definition>,
    pub lines: Lines,
    /// Why its definitions are not known, if its language has a grammar.
    pub unparsed: Option<&'static str>,
    /// The hash of each word in its code, once.
    words: Vec<u32>,
}

#[derive(Clone)]
pub struct Mapped {
    pub path: PathBuf,
    pub language: &'static Language,
    pub outline: Arc<Outline>,
}

/// Its methods block. After a cancel they return early, with part of the answer.
pub struct Map<'a> {
    /// A file or a folder.
    pub start: &'a Path,
    pub home: &'a Home,
    pub cancel: &'a CancellationToken,
}

impl Map<'_> {
    /// The files in the languages that have a grammar.
    pub fn sources(&self) -> Vec<Mapped> {
        self.each_file(|path| self.file(path, Language::of(path).filter(|language| language.is_parsed())?).ok())
    }

    /// Any file in a language that Lens can count.
    pub fn counted(&self, path: &Path) -> Option<Mapped> {
        self.file(path, Language::of(path)?).ok()
    }

    pub fn file(&self, path: &Path, language: &'static Language) -> io::Result<Mapped> {
        Ok(self.file_if(path, language, |_| true)?.expect("every content is wanted"))
    }

    /// A content that is not in the cache is parsed only if it is `wanted`.
    fn file_if(
        &self,
        path: &Path,
        language: &'static Language,
        wanted: impl FnOnce(&[u8]) -> bool,
    ) -> io::Result<Option<Mapped>> {
        let mapped = |outline| Some(Mapped { path: path.to_owned(), language, outline });
        let (file, metadata) = files::open(path)?;
        let stamp = cache::Stamp::of(&metadata, language);
        if let Some(outline) = stamp.and_then(cache::by_stamp) {
            return Ok(mapped(outline));
        }
        let mut content = Vec::with_capacity(metadata.len().min(files::MAX_FILE_BYTES) as usize + 1);
        file.take(files::MAX_FILE_BYTES).read_to_end(&mut content)?;
        if !wanted(&content) {
            return Ok(None);
        }
        let key = cache::Key::of(&content, language);
        let outline = cache::by_content(key).unwrap_or_else(|| Arc::new(Outline::of(&content, language, self.cancel)));
        if !self.cancel.is_cancelled() {
            cache::keep(key, stamp, &outline);
        }
        Ok(mapped(outline))
    }

    /// Looks at each file on all cores, but for ignored ones, files of secrets and installed packages. The
    /// results are in the order of the paths.
    pub fn each_file<T: Send>(&self, look: impl Fn(&Path) -> Option<T> + Sync) -> Vec<T> {
        let found = Mutex::new(Vec::new());
        walk::walker(self.start, self.home).build_parallel().run(|| {
            Box::new(|entry| {
                let Ok(entry) = entry else { return WalkState::Continue };
                if entry.depth() > 0 && entry.file_name() == "node_modules" {
                    return WalkState::Skip;
                }
                if entry.file_type().is_some_and(|kind| kind.is_file())
                    && !is_secret_file(entry.path())
                    && let Some(result) = look(entry.path())
                {
                    found.lock().push((entry.into_path().into_os_string(), result));
                }
                if self.cancel.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
            })
        });
        let mut found = found.into_inner();
        found.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        found.into_iter().map(|(_, result)| result).collect()
    }
}

impl Outline {
    fn of(content: &[u8], language: &Language, cancel: &CancellationToken) -> Self {
        let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
        if content[..content.len().min(8192)].contains(&0) {
            return Self { unparsed: language.grammar.map(|_| "it is binary"), ..Self::default() };
        }
        let Some(grammar) = language.grammar else {
            return Self { lines: lexer::scan(content, language.spans, |_| {}), ..Self::default() };
        };
        let mut words = Vec::new();
        let lines = lexer::scan(content, language.spans, |word| words.push(lexer::hash(word)));
        words.sort_unstable();
        words.dedup();
        words.shrink_to_fit();
        match grammar.parse(content, cancel) {
            Ok(tree) => Self { definitions: definitions::find(grammar, &tree, content), lines, words, unparsed: None },
            Err(why) => Self { lines, unparsed: Some(why), ..Self::default() },
        }
    }

    /// The definitions around the one at `index`, the innermost first.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        let parent = |index: &usize| self.definitions[*index].parent.map(|parent| parent as usize);
        std::iter::successors(parent(&index), parent)
    }

    /// One line for the definition at `index`, indented by its depth.
    pub fn row(&self, index: usize) -> String {
        let definition = &self.definitions[index];
        format!("{}{} {}\n", "  ".repeat(self.ancestors(index).count()), definition.span(), definition.signature)
    }
}
