//! Where one name is defined. Searching bytes is a hundred times faster than parsing them, so a file is parsed
//! only if it has the name in a place where a definition could.

use std::sync::OnceLock;

use anyhow::{Result, ensure};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use memchr::memmem::Finder;

use super::grammar::Grammar;
use super::{Definition, Kind, Language, Map, Mapped, lexer};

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

impl Map<'_> {
    /// `symbol` is a name, or one with its owner, as in `Type::name` or `Type.name`.
    pub fn sites(&self, symbol: &str) -> Result<Vec<Site>> {
        let mut parts =
            symbol.trim().trim_end_matches(['(', ')', '!']).rsplit(['.', ':']).filter(|part| !part.is_empty());
        let (name, owner) = (parts.next().unwrap_or_default(), parts.next());
        let is_name = (1..=200).contains(&name.len()) && name.trim_start_matches('#').bytes().all(lexer::is_word);
        ensure!(is_name, "`symbol` must be one name, such as `parse` or `Config.load`. For other text, use `grep`");
        let (finder, patterns) = (Finder::new(name), Grammar::ALL.map(|_| OnceLock::new()));
        let files = self.each_file(|path| {
            let language = Language::of(path)?;
            let grammar = language.grammar?;
            let pattern = || patterns[grammar as usize].get_or_init(|| may_define(grammar, name));
            let wanted = |content: &[u8]| finder.find(content).is_some() && pattern().is_match(content) == Ok(true);
            self.file_if(path, language, wanted).ok()?
        });
        let (mut sites, hash) = (Vec::new(), lexer::hash(name.as_bytes()));
        for file in files {
            let defines = |found: &Definition| found.hash == hash && &*found.name == name;
            let found = file.outline.definitions.iter().enumerate();
            let found = found.filter(|(_, found)| defines(found) && found.kind != Kind::Extension);
            sites.extend(found.map(|(index, _)| Site { file: file.clone(), index }));
        }
        // What looks like an owner may be a module or a variable.
        if let Some(owner) = owner.filter(|owner| sites.iter().any(|site| site.belongs_to(owner))) {
            sites.retain(|site| site.belongs_to(owner));
        }
        Ok(sites)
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
