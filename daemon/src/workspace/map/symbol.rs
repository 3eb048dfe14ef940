//! Where one name is defined. Searching bytes is a hundred times faster than parsing them, so a file is parsed
//! only if it has the name in a place where a definition could.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use memchr::memmem::{self, Finder};
use parking_lot::Mutex;

use super::grammar::Grammar;
use super::{Definition, Kind, Language, Map, Mapped, lexer};

/// More than this would only tell the model to narrow its search.
const ENOUGH_SITES: usize = 100;

pub struct Site {
    pub file: Mapped,
    /// Among the file's definitions.
    pub index: usize,
}

impl Site {
    pub fn definition(&self) -> &Definition {
        &self.file.outline.definitions[self.index]
    }

    pub fn owner(&self) -> Option<&Definition> {
        let outline = &self.file.outline;
        outline.ancestors(self.index).next().map(|parent| &outline.definitions[parent])
    }

    /// Go, and JavaScript without classes, name a method's owner in its signature.
    fn belongs_to(&self, owner: &str) -> bool {
        let definition = self.definition();
        let before_name = definition.signature.split(&*definition.name).next().unwrap_or_default();
        self.owner().is_some_and(|parent| &*parent.name == owner)
            || before_name.as_bytes().split(|&byte| !lexer::is_word(byte)).any(|word| word == owner.as_bytes())
    }
}

#[derive(Default)]
pub struct Sites {
    /// In the order of their paths.
    pub found: Vec<Site>,
    /// How many more files may define the name.
    pub unsearched: usize,
}

/// A file that may define the name, and is not in the cache.
struct Suspect {
    path: PathBuf,
    bytes: usize,
    names_owner: bool,
}

impl Map<'_> {
    /// `symbol` is a name, or one with its owner, as in `Type::name` or `Type.name`.
    pub fn sites(&self, symbol: &str) -> Result<Sites> {
        let mut parts =
            symbol.trim().trim_end_matches(['(', ')', '!']).rsplit(['.', ':']).filter(|part| !part.is_empty());
        let (name, owner) = (parts.next().unwrap_or_default(), parts.next());
        let is_name = (1..=200).contains(&name.len()) && name.trim_start_matches('#').bytes().all(lexer::is_word);
        ensure!(is_name, "`symbol` must be one name, such as `parse` or `Config.load`. For other text, use `grep`");
        let (cached, suspects) = self.sift(name, owner);
        let owned = owner.map(|owner| {
            let suspects: Vec<&Suspect> = suspects.iter().filter(|suspect| suspect.names_owner).collect();
            self.search(&cached, &suspects, name, |site| site.belongs_to(owner))
        });
        // What looks like an owner may be a module or a variable.
        let owned = owned.filter(|sites| !sites.found.is_empty());
        Ok(owned.unwrap_or_else(|| self.search(&cached, &Vec::from_iter(&suspects), name, |_| true)))
    }

    /// Parses nothing. The smallest suspects come first.
    fn sift(&self, name: &str, owner: Option<&str>) -> (Vec<Mapped>, Vec<Suspect>) {
        let (finder, patterns) = (Finder::new(name), Grammar::ALL.map(|_| OnceLock::new()));
        let suspects = Mutex::new(Vec::new());
        let cached = self.each_file(|path| {
            let language = Language::of(path)?;
            let grammar = language.grammar?;
            let pattern = || patterns[grammar as usize].get_or_init(|| may_define(grammar, name));
            let note = |content: &[u8]| {
                if finder.find(content).is_some() && pattern().is_match(content) == Ok(true) {
                    let names_owner = owner.is_some_and(|owner| memmem::find(content, owner.as_bytes()).is_some());
                    suspects.lock().push(Suspect { path: path.to_owned(), bytes: content.len(), names_owner });
                }
                false
            };
            self.file_if(path, language, note).ok()?
        });
        let mut suspects = suspects.into_inner();
        suspects.sort_unstable_by(|a, b| (a.bytes, &a.path).cmp(&(b.bytes, &b.path)));
        (cached, suspects)
    }

    /// Parses suspects on all cores, until there are enough sites.
    fn search(
        &self,
        cached: &[Mapped],
        suspects: &[&Suspect],
        name: &str,
        is_meant: impl Fn(&Site) -> bool + Sync,
    ) -> Sites {
        let hash = lexer::hash(name.as_bytes());
        let sites_in = |file: &Mapped| -> Vec<Site> {
            let defines = |it: &Definition| it.hash == hash && &*it.name == name && it.kind != Kind::Extension;
            let found = file.outline.definitions.iter().enumerate().filter(|(_, found)| defines(found));
            found.map(|(index, _)| Site { file: file.clone(), index }).filter(&is_meant).collect()
        };
        let (found, left) = (Mutex::new(Vec::from_iter(cached.iter().flat_map(sites_in))), Mutex::new(suspects.iter()));
        let next = || (found.lock().len() < ENOUGH_SITES && !self.cancel.is_cancelled()).then(|| left.lock().next())?;
        let work = || {
            for file in std::iter::from_fn(next).filter_map(|suspect| self.counted(&suspect.path)) {
                let sites = sites_in(&file);
                found.lock().extend(sites);
            }
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(suspects.len());
        std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
        let mut found = found.into_inner();
        found.sort_by(|a, b| a.file.path.as_os_str().cmp(b.file.path.as_os_str()));
        Sites { found, unsearched: left.into_inner().len() }
    }
}

/// It has to match every definition of `name` that the grammar's roles find, and should match few uses.
fn may_define(grammar: Grammar, name: &str) -> RegexMatcher {
    let pattern = match grammar {
        Grammar::Rust => r"(fn|struct|enum|union|trait|type|const|static|static\s+mut|mod|!)\s+(r#)?@\W",
        Grammar::Python => r"(def|class|type)\s+@\W|(^|[:;])\W*@\s*[:=]",
        Grammar::Go => r"(func|type|var|const)[\s(]+@\W|\)[ \t]*@[(\[]|(^|[{;])\s*@(\W|$)",
        Grammar::Java => r"(class|interface|enum|record)\s+@\W|[\w>\]{};/)]\s+@\s*\(",
        Grammar::C => {
            r"define\s+@\W|@\s*(\{|/\*)|^@\W|[\w*}][ \t]*@\s*[;=\[,)]|[\w*][ \t]*@\s*\(|^[^\s/].*@\s*[(;]|\*\s*@\s*\)"
        }
        Grammar::JavaScript | Grammar::TypeScript | Grammar::Tsx => {
            r"(function|class|interface|type|enum|namespace|module|const|let|var|,)[\s*]+@(\W|$)|@\s*[=:?!]|[^.\w]@\s*[(<]"
        }
    };
    let pattern = pattern.replace('@', &name.replace('$', r"\$"));
    RegexMatcherBuilder::new().unicode(false).multi_line(true).build(&pattern).expect("a name has no special character")
}
