//! Turns the grammar's tree into tokens, and confirms that bash would cut the text in the same places.
//!
//! The grammar alone is not enough: it can join two lines into one command, split a word at an escape, and read the
//! `>` in `[ a > b ]` as a comparison. So each word is read again, and so is the space between tokens.

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

use super::word::Word;
use super::{Doubt, Proof, is_number, listed, unclear};

const LONGEST_COMMAND: usize = 64 * 1024;
/// Each `&&` of a chain is one level.
const DEEPEST_TREE: usize = 200;

const BRANCHES: &str = "program list pipeline redirected_statement command command_name subshell negated_command \
    test_command unary_expression binary_expression variable_assignment declaration_command file_redirect \
    herestring_redirect heredoc_redirect";
const WORD_PARTS: &str = "word number string raw_string concatenation brace_expression simple_expansion expansion \
    command_substitution variable_name test_operator file_descriptor heredoc_start";
const CONTROLS: &str = "&& || | |& ; ( )";
const REDIRECTS: &str = "< > >> >| &> &>> >& << <<<";

#[derive(Debug)]
pub enum Token<'a> {
    Word(Word),
    /// An operator, or a newline.
    Control(&'a str),
    Redirect(&'a str),
}

pub fn tree(source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(source, None)
}

pub fn tokens(source: &str) -> Proof<Vec<Token<'_>>> {
    if source.len() > LONGEST_COMMAND {
        return Err(Doubt::Barred(format!("The command is over {} KB, too long to check.", LONGEST_COMMAND / 1024)));
    }
    if source.contains(|c: char| c.is_control() && c != '\n' && c != '\t') {
        return Err(Doubt::Barred("The command holds a control character.".into()));
    }
    let tree = tree(source).filter(|tree| !tree.root_node().has_error());
    let tree = tree.ok_or_else(|| Doubt::Barred("Lens cannot parse the command.".into()))?;
    let mut cutter = Cutter { source, end: 0, word: None, heredoc: None, tokens: Vec::new() };
    cutter.visit(tree.root_node(), 0)?;
    cutter.skip_to(source.len())?;
    cutter.finish_word()?;
    if cutter.heredoc.is_some() { unclear("<<") } else { Ok(cutter.tokens) }
}

struct Heredoc {
    delimiter: String,
    quoted: bool,
}

struct Cutter<'a> {
    source: &'a str,
    /// Everything before this is accounted for.
    end: usize,
    /// Where the unfinished word starts.
    word: Option<usize>,
    /// The document that starts on the next line.
    heredoc: Option<Heredoc>,
    tokens: Vec<Token<'a>>,
}

impl<'a> Cutter<'a> {
    fn slice(&self, range: Range<usize>) -> Proof<&'a str> {
        self.source.get(range).map_or_else(|| unclear(self.source), Ok)
    }

    fn visit(&mut self, node: Node, depth: usize) -> Proof {
        if depth > DEEPEST_TREE {
            return Err(Doubt::Barred("The command has too many parts to check.".into()));
        }
        let text = self.slice(node.byte_range())?;
        match node.kind() {
            kind if node.is_named() && listed(BRANCHES, kind) => {
                return node.children(&mut node.walk()).try_for_each(|child| self.visit(child, depth + 1));
            }
            "heredoc_body" => return Ok(()),
            "heredoc_end" => self.heredoc_until(node.end_byte())?,
            "comment" => {
                self.skip_to(node.start_byte())?;
                if self.word.is_some() || text.contains('\n') || !self.line_ends_at(node.end_byte()) {
                    return unclear(text);
                }
            }
            kind if node.is_named() && !listed(WORD_PARTS, kind) => return unclear(text),
            _ if listed(CONTROLS, text) || listed(REDIRECTS, text) => self.operator(node.start_byte(), text)?,
            _ => {
                self.skip_to(node.start_byte())?;
                self.word.get_or_insert(self.end);
            }
        }
        self.end = node.end_byte();
        Ok(())
    }

    fn line_ends_at(&self, position: usize) -> bool {
        matches!(self.source.as_bytes().get(position), None | Some(b'\n'))
    }

    fn skip_to(&mut self, position: usize) -> Proof {
        let gap = self.slice(self.end..position)?;
        if gap.is_empty() {
            return Ok(());
        }
        self.finish_word()?;
        let blanks = gap.replace("\\\n", "");
        if blanks.is_empty() || blanks.contains(|c| !matches!(c, ' ' | '\t' | '\n')) {
            return unclear(gap);
        }
        if blanks.contains('\n') {
            if self.heredoc.is_some() {
                return unclear("<<");
            }
            self.tokens.push(Token::Control("\n"));
        }
        self.end = position;
        Ok(())
    }

    fn finish_word(&mut self) -> Proof {
        let Some(start) = self.word.take() else { return Ok(()) };
        let text = self.slice(start..self.end)?;
        let (word, "") = Word::read(text)? else { return unclear(text) };
        if matches!(self.tokens.last(), Some(Token::Redirect("<<"))) {
            let delimiter = word.text();
            if self.heredoc.is_some() || !delimiter.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return unclear(text);
            }
            self.heredoc = Some(Heredoc { quoted: delimiter != text, delimiter });
        }
        self.tokens.push(Token::Word(word));
        Ok(())
    }

    fn operator(&mut self, start: usize, text: &'a str) -> Proof {
        self.skip_to(start)?;
        let touching = self.word.map_or(Ok(""), |word| self.slice(word..start))?;
        // Bash takes the longest operator it can, and gives `name(` and `{name}>` meanings of their own.
        let rest = &self.source[start + text.len()..];
        let grows = match text {
            ")" => false,
            "&&" | "||" | "|" | "|&" | ";" => rest.starts_with([';', '&', '|']),
            _ => rest.starts_with([';', '&', '|', '<', '>', '(']),
        };
        if grows || (text == "(" && !touching.is_empty()) || (text.starts_with(['<', '>']) && touching.ends_with('}')) {
            return unclear(self.slice(start..self.source.len())?);
        }
        if text.starts_with(['<', '>']) && is_number(touching) {
            // A file opened to read as descriptor 2 could be opened again to write, as /dev/stderr.
            if !listed(if text.starts_with('<') { "0" } else { "1 2" }, touching) {
                return unclear(&format!("{touching}{text}"));
            }
            self.word = None;
        }
        self.finish_word()?;
        self.tokens.push(if listed(CONTROLS, text) { Token::Control(text) } else { Token::Redirect(text) });
        Ok(())
    }

    fn heredoc_until(&mut self, position: usize) -> Proof {
        self.finish_word()?;
        let text = self.slice(self.end..position)?.trim_start_matches([' ', '\t']);
        let (Some(heredoc), Some(body)) = (self.heredoc.take(), text.strip_prefix('\n')) else { return unclear("<<") };
        let mut from_delimiter = body.split('\n').skip_while(|line| *line != heredoc.delimiter);
        let ends_here = from_delimiter.next().is_some() && from_delimiter.next().is_none();
        if !ends_here || !self.line_ends_at(position) || (!heredoc.quoted && body.contains(['$', '`', '\\'])) {
            return unclear(&format!("<<{}", heredoc.delimiter));
        }
        Ok(())
    }
}
