//! Finds a denied command anywhere in a script. Unlike a proof, this search goes on through what it does not
//! understand, and errs towards finding too much.

use std::mem::take;

use super::rules::{Rule, begins, file_name};
use super::word::is_assignment;
use super::{is_number, listed, tokens};

/// Scripts within scripts. A deeper one counts as denied.
const DEEPEST_SCRIPT: usize = 8;

const WRAPPERS: &str = "env command builtin exec time timeout nice ionice nohup setsid stdbuf xargs sudo doas watch \
    busybox flock chroot taskset if then elif else while until do coproc function ! {";
/// Wrappers whose first operand is not yet the command.
const TAKES_AN_OPERAND: &str = "flock chroot taskset function";
const SHELLS: &str = "sh bash zsh dash ksh fish su";
const GIT_OPTIONS_WITH_VALUE: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";

/// The first deny rule that covers any command in the script.
pub fn denied_by(command: &str, deny: &[String]) -> Option<String> {
    let rules: Vec<(&String, Rule)> = deny.iter().filter_map(|text| Some((text, Rule::parse(text).ok()?))).collect();
    let (first, _) = rules.first()?;
    let mut scripts = vec![command.to_owned()];
    for _ in 0..DEEPEST_SCRIPT {
        for script in take(&mut scripts) {
            let (commands, mut inputs) = commands(&script);
            let mut runs_input = false;
            for words in &commands {
                let mut inner = None;
                for start in starts(words) {
                    let (program, args) = (file_name(&words[start]), &words[start + 1..]);
                    if let Some((text, _)) = rules.iter().find(|(_, rule)| denies(rule, program, args)) {
                        return Some((*text).clone());
                    }
                    inner = inner.or_else(|| inner_script(program, args));
                    runs_input |= listed(SHELLS, program) && args.iter().all(|arg| arg.starts_with('-'));
                }
                scripts.extend(inner);
            }
            if runs_input {
                let printers = commands.iter().filter(|words| listed("echo printf", &words[0]));
                inputs.extend(printers.map(|words| words[1..].join(" ").replace("\\n", "\n")));
                scripts.append(&mut inputs);
            }
        }
        if scripts.is_empty() {
            return None;
        }
    }
    Some((*first).clone())
}

fn denies(rule: &Rule, program: &str, mut args: &[String]) -> bool {
    let [name, expected @ ..] = &rule.words[rule.words.iter().take_while(|word| is_assignment(word)).count()..] else {
        return false;
    };
    // File names ignore case on macOS.
    if !file_name(name).eq_ignore_ascii_case(program) {
        return false;
    }
    while !begins(expected, rule.open, args) {
        args = match args {
            [option, _, rest @ ..] if program == "git" && listed(GIT_OPTIONS_WITH_VALUE, option) => rest,
            [option, rest @ ..] if option.starts_with(['-', '+']) && !expected.is_empty() => rest,
            _ => return false,
        };
    }
    true
}

/// The words that may be a program: the first, and those after assignments, wrappers and their options.
fn starts(words: &[String]) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut searching = true;
    for (index, word) in words.iter().enumerate() {
        let previous = index.checked_sub(1).map_or("", |previous| file_name(&words[previous]));
        if previous == "command" && listed("-v -V", word) {
            break;
        }
        if searching && !word.starts_with('-') && !is_assignment(word) {
            starts.push(index);
            let may_be_value = previous.starts_with('-') && previous != "--" || listed(TAKES_AN_OPERAND, previous);
            searching =
                may_be_value || listed(WRAPPERS, file_name(word)) || word.starts_with(|c: char| c.is_ascii_digit());
        }
        searching |= listed("-exec -execdir -ok -okdir", word);
    }
    starts
}

fn inner_script(program: &str, args: &[String]) -> Option<String> {
    let from = |flag: char| {
        let at = args.iter().position(|arg| arg.starts_with('-') && !arg.starts_with("--") && arg.contains(flag))?;
        Some(&args[at + 1..])
    };
    match program {
        "eval" => Some(args.join(" ")),
        "trap" => args.first().cloned(),
        "watch" => args.iter().find(|arg| arg.contains(' ')).cloned(),
        "env" => from('S').map(|rest| rest.join(" ")),
        _ if listed(SHELLS, program) || program == "flock" => from('c').map(|rest| rest.join("\n")),
        _ => None,
    }
}

/// The words of every command, and the here-documents and here-strings.
fn commands(script: &str) -> (Vec<Vec<String>>, Vec<String>) {
    let mut splitter = Splitter::default();
    let mut done = 0;
    let mut outside = String::new();
    if let Some(tree) = Some(script).filter(|script| script.contains("<<")).and_then(tokens::tree) {
        let mut nodes = vec![tree.root_node()];
        let mut quoted = false;
        while let Some(node) = nodes.pop() {
            let text = script.get(node.byte_range()).unwrap_or("");
            match (node.kind(), script.get(done..node.start_byte())) {
                ("heredoc_start", _) => quoted = text.contains(['\'', '"', '\\']),
                ("heredoc_body", Some(before)) if !tree.root_node().has_error() => {
                    outside.push_str(before);
                    done = node.end_byte();
                    splitter.inputs.push(text.into());
                    if !quoted {
                        splitter.split(&format!(": \"{}\"", text.replace('"', "")));
                    }
                }
                _ => nodes.extend(node.children(&mut node.walk()).collect::<Vec<_>>().into_iter().rev()),
            }
        }
    }
    outside.push_str(script.get(done..).unwrap_or(""));
    splitter.split(&outside);
    (splitter.commands, splitter.inputs)
}

/// A command being read.
#[derive(Default)]
struct Frame {
    words: Vec<String>,
    word: Option<String>,
    quote: Option<char>,
    /// The next word belongs to a redirect.
    redirected: bool,
    /// What returns to the command around this one.
    closer: Option<char>,
}

#[derive(Default)]
struct Splitter {
    commands: Vec<Vec<String>>,
    inputs: Vec<String>,
    frame: Frame,
}

impl Splitter {
    fn split(&mut self, script: &str) {
        let mut around = Vec::new();
        let mut chars = script.chars().peekable();
        while let Some(c) = chars.next() {
            match (self.frame.quote, c) {
                (Some(open), _) if open == c => self.frame.quote = None,
                (Some('\''), _) => self.push(c),
                (_, '\\') => match chars.next() {
                    None | Some('\n') => {}
                    Some(next) if self.frame.quote.is_some() && !"$`\"\\".contains(next) => {
                        self.push(c);
                        self.push(next);
                    }
                    Some(next) => self.push(next),
                },
                (None, _) if self.frame.closer == Some(c) => {
                    self.end_command();
                    self.frame = around.pop().unwrap_or_default();
                }
                (_, '`') => around.push(self.open('`')),
                (_, '$') if chars.next_if_eq(&'(').is_some() => around.push(self.open(')')),
                (Some(_), _) => self.push(c),
                (_, '$') if matches!(chars.peek(), Some('\'' | '"')) => {}
                (_, '\'' | '"') => {
                    self.frame.quote = Some(c);
                    self.frame.word.get_or_insert_default();
                }
                (_, '(') => {
                    self.end_command();
                    around.push(self.open(')'));
                }
                (_, '#') if self.frame.word.is_none() => while chars.next_if(|&next| next != '\n').is_some() {},
                (_, '&') if chars.peek() == Some(&'>') => self.end_word(),
                (_, '<' | '>') => {
                    self.frame.word.take_if(|word| is_number(word));
                    self.end_word();
                    chars.next_if(|next| "&|".contains(*next));
                    self.frame.redirected = true;
                }
                (_, ';' | '&' | '|' | ')' | '\n') => self.end_command(),
                (_, ' ' | '\t') => self.end_word(),
                _ => self.push(c),
            }
        }
        self.end_command();
        while let Some(frame) = around.pop() {
            self.frame = frame;
            self.end_command();
        }
        self.frame = Frame::default();
    }

    fn open(&mut self, closer: char) -> Frame {
        std::mem::replace(&mut self.frame, Frame { closer: Some(closer), ..Frame::default() })
    }

    fn push(&mut self, c: char) {
        self.frame.word.get_or_insert_default().push(c);
    }

    fn end_word(&mut self) {
        if let Some(word) = self.frame.word.take() {
            if take(&mut self.frame.redirected) { &mut self.inputs } else { &mut self.frame.words }.push(word);
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.frame.redirected = false;
        if !self.frame.words.is_empty() {
            self.commands.push(take(&mut self.frame.words));
        }
    }
}
