//! Reads one shell word as bash does, or refuses to.

use super::{Doubt, Proof, shown, unclear};

/// Stands where a quote opened, so that `""` is a word and `""~` is no home. Commands cannot hold this character.
const QUOTE: char = '\0';

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Letter {
    pub value: char,
    pub quoted: bool,
}

impl Letter {
    pub fn is_bare(self, any_of: &str) -> bool {
        !self.quoted && any_of.contains(self.value)
    }
}

#[derive(Debug)]
pub struct Word {
    pub letters: Vec<Letter>,
    /// It holds `$?`, left as written: the one variable that can be neither a secret nor an option.
    pub has_status: bool,
}

impl Word {
    /// Reads up to the first unquoted blank, and returns the rest too.
    pub fn read(source: &str) -> Proof<(Word, &str)> {
        if source.starts_with('#') || source.contains(QUOTE) {
            return unclear(source);
        }
        let mut word = Word { letters: Vec::new(), has_status: false };
        let mut quote = None;
        let mut chars = source.chars();
        while let Some(value) = chars.next() {
            let rest = chars.as_str();
            let mut push = |value, quoted| word.letters.push(Letter { value, quoted });
            match (quote, value) {
                (Some(open), _) if open == value => quote = None,
                (Some('\''), _) => push(value, true),
                (None, '\'' | '"') => {
                    quote = Some(value);
                    push(QUOTE, true);
                }
                (_, '\\') => match (quote, chars.next()) {
                    (_, None) | (None, Some('\n')) => return unclear(source),
                    (_, Some('\n')) => {}
                    (Some(_), Some(next)) if !"$`\"\\".contains(next) => {
                        push('\\', true);
                        push(next, true);
                    }
                    (_, Some(next)) => push(next, true),
                },
                (_, '$') if rest.starts_with('?') => {
                    chars.next();
                    push('$', true);
                    push('?', true);
                    word.has_status = true;
                }
                (_, '$') if dollar_is_text(rest, quote.is_some()) => push('$', true),
                (_, '$' | '`') => {
                    return Err(Doubt::Barred(format!("The value of {} is not known until it runs.", shown(source))));
                }
                (None, ' ' | '\t') => return Ok((word, &source[source.len() - rest.len() - 1..])),
                (None, '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')') => return unclear(source),
                _ => push(value, quote.is_some()),
            }
        }
        if quote.is_some() { unclear(source) } else { Ok((word, "")) }
    }

    pub fn text(&self) -> String {
        text_of(&self.letters)
    }

    /// Whether it is this text with no quoting, as a keyword must be.
    pub fn is(&self, text: &str) -> bool {
        self.letters.iter().copied().eq(text.chars().map(|value| Letter { value, quoted: false }))
    }

    pub fn is_assignment(&self) -> bool {
        let bare: String = self.letters.iter().take_while(|letter| !letter.quoted).map(|letter| letter.value).collect();
        is_assignment(&bare)
    }
}

fn dollar_is_text(rest: &str, quoted: bool) -> bool {
    rest.is_empty()
        || rest.starts_with('/')
        || (quoted && rest.starts_with(['"', ' ', '|', ')', '\\']) && !rest.starts_with("\\\n"))
}

pub fn text_of(letters: &[Letter]) -> String {
    letters.iter().map(|letter| letter.value).filter(|&value| value != QUOTE).collect()
}

pub fn is_assignment(text: &str) -> bool {
    text.split_once('=').is_some_and(|(name, _)| {
        let name = name.strip_suffix('+').unwrap_or(name);
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}
