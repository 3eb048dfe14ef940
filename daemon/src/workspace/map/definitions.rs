//! Finds a tree's definitions. It enters only the nodes that may hold one, which are few.

use std::borrow::Cow;
use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::grammar::Grammar;
use super::lexer;
use super::roles::{self, Role};

const DEEPEST: usize = 40;
const LONGEST_SIGNATURE: usize = 160;
/// Each costs a search of the tree.
const MOST_COMMENT_MARKS: usize = 64;
const LONGEST_NAME: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Or a method.
    Function,
    /// A function with no body.
    Declaration,
    /// A class, struct, interface, trait, enum or alias.
    Type,
    /// A constant, variable or macro.
    Value,
    Module,
    /// Rust's `impl`, which has the name of a type and does not define it.
    Extension,
}

pub struct Definition {
    pub name: Box<str>,
    /// Its text up to its body or value, on one line.
    pub signature: Box<str>,
    pub kind: Kind,
    /// They count from 1.
    pub first_line: u32,
    pub last_line: u32,
    pub(super) hash: u32,
    pub(super) parent: Option<u32>,
    /// It is inside a function.
    pub(super) is_local: bool,
    /// By its signature, other files cannot use it.
    pub(super) is_private: bool,
}

impl Definition {
    pub fn span(&self) -> String {
        let (first, last) = (self.first_line, self.last_line);
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    }
}

#[derive(Clone, Copy, Default)]
struct Place {
    parent: Option<u32>,
    is_local: bool,
    depth: usize,
}

struct Finder<'a> {
    grammar: Grammar,
    source: &'a [u8],
    found: Vec<Definition>,
    lead: Option<usize>,
}

pub fn find(grammar: Grammar, tree: &Tree, source: &[u8]) -> Vec<Definition> {
    let mut finder = Finder { grammar, source, found: Vec::new(), lead: None };
    finder.enter(tree.root_node(), Place::default());
    finder.found.shrink_to_fit();
    finder.found
}

impl Finder<'_> {
    fn enter(&mut self, node: Node, place: Place) {
        if place.depth < DEEPEST {
            let place = Place { depth: place.depth + 1, ..place };
            node.named_children(&mut node.walk()).for_each(|child| self.visit(child, place));
        }
    }

    fn visit(&mut self, node: Node, place: Place) {
        // In C, a struct may be defined in the middle of a variable or a typedef.
        if self.grammar == Grammar::C
            && matches!(node.kind(), "declaration" | "type_definition")
            && let Some(inner) = node.child_by_field_name("type")
        {
            self.visit(inner, place);
        }
        match roles::of(node, self.grammar, self.source) {
            Some(Role::Defines { kind, name, body }) => self.define(node, kind, name, body, place),
            Some(Role::Leads) => {
                self.lead.get_or_insert(node.start_byte());
                self.enter(node, place);
                self.lead = None;
            }
            Some(Role::Holds) => self.enter(node, place),
            Some(Role::Encloses) => {
                self.lead = None;
                self.enter(node, Place { is_local: true, ..place });
            }
            None => {}
        }
    }

    fn define(&mut self, node: Node, kind: Kind, name: Node, body: Option<Node>, place: Place) {
        let start = self.lead.take().unwrap_or(node.start_byte());
        let in_type = place.parent.is_some_and(|parent| self.found[parent as usize].kind == Kind::Type);
        let is_field = kind == Kind::Value && in_type && self.grammar == Grammar::Python;
        let is_trivial = is_field || (place.is_local && matches!(kind, Kind::Value | Kind::Declaration));
        if is_trivial || !(1..=LONGEST_NAME).contains(&name.byte_range().len()) {
            return;
        }
        // The lines above the name hold annotations, or in C its type.
        let line_start = name.start_byte().saturating_sub(name.start_position().column);
        let start = if self.grammar == Grammar::C { start } else { start.max(line_start) };
        let comment = || node.named_children(&mut node.walk()).find(|child| child.kind() == "comment");
        // In Python, a comment at the top of a body comes before it.
        let next = body.map(|body| if self.grammar == Grammar::Python { comment().unwrap_or(body) } else { body });
        let end = next.map_or(node.end_byte(), |next| next.start_byte());
        let text = String::from_utf8_lossy(&self.source[name.byte_range()]);
        let mut signature = one_line(&self.without_comments(node, start..end));
        if self.grammar == Grammar::Go && body.is_some_and(|body| body.kind() == "interface_type") {
            signature += " interface";
        } else if name.start_byte() >= end {
            signature.extend([" ", &text]);
        }
        let (text, last) = (text.trim_start_matches("r#"), node.end_position());
        let first_line = if self.grammar == Grammar::C { node } else { name }.start_position().row as u32 + 1;
        let inside = Place {
            parent: Some(self.found.len() as u32),
            is_local: place.is_local || kind == Kind::Function,
            ..place
        };
        let is_private = self.is_private(&signature, text, place);
        self.found.push(Definition {
            name: text.into(),
            signature: signature.into(),
            kind,
            first_line,
            last_line: (last.row as u32 + u32::from(last.column > 0)).max(first_line),
            hash: lexer::hash(text.as_bytes()),
            parent: place.parent,
            is_local: place.is_local,
            is_private,
        });
        // These two define nothing inside a function, where most of their nodes are.
        let is_flat = matches!(self.grammar, Grammar::C | Grammar::Go) && kind != Kind::Type;
        if let Some(body) = body.filter(|_| !is_flat) {
            self.enter(body, inside);
        }
    }

    fn without_comments(&self, node: Node, range: Range<usize>) -> Cow<'_, [u8]> {
        let whole = self.source.get(range.clone()).unwrap_or_default();
        let mut text = Cow::Borrowed(whole);
        let opener = if self.grammar == Grammar::Python { b'#' } else { b'/' };
        for mark in memchr::memchr_iter(opener, whole).take(MOST_COMMENT_MARKS) {
            let (at, room) = (range.start + mark, text.len());
            if text[mark] != b' '
                && let Some(found) = node.descendant_for_byte_range(at, at + 1)
                && found.kind().ends_with("comment")
            {
                text.to_mut()[mark..room.min(found.end_byte() - range.start)].fill(b' ');
            }
        }
        text
    }

    fn is_private(&self, signature: &str, name: &str, place: Place) -> bool {
        let parent = place.parent.map(|parent| &self.found[parent as usize]);
        let in_type = parent.is_some_and(|parent| parent.kind == Kind::Type);
        let starts = |words: &[&str]| words.iter().any(|word| signature.starts_with(word));
        parent.is_some_and(|parent| parent.is_private && parent.kind != Kind::Extension)
            || match self.grammar {
                Grammar::Rust => !in_type && !starts(&["pub", "macro_rules"]),
                Grammar::C => starts(&["static"]) && !starts(&["static inline"]),
                Grammar::Python => name.starts_with('_'),
                Grammar::TypeScript | Grammar::Tsx if parent.is_none() => !starts(&["export", "declare"]),
                _ => starts(&["private", "#"]),
            }
    }
}

/// It is cut only between words, so that a secret in it stays whole and can be masked.
fn one_line(text: &[u8]) -> String {
    // What follows another name in one declaration may start with the comma.
    let text = text.trim_ascii_start();
    let (mut line, text) = (String::new(), text.strip_prefix(b",").unwrap_or(text));
    for word in text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty() && word != b"\\") {
        if line.len() + word.len() > LONGEST_SIGNATURE {
            return line + " …";
        }
        if word.starts_with(b")") || (line.ends_with(',') && matches!(word[0], b'>' | b']')) {
            line.truncate(line.trim_end_matches(',').len());
        } else if !line.is_empty() && !line.ends_with(['(', '<', '[']) {
            line.push(' ');
        }
        line += &String::from_utf8_lossy(word);
    }
    line.truncate(line.trim_end_matches([' ', '=', ':', ';']).len());
    line
}
