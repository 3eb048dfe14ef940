//! Groups tokens by bash's precedence. The grammar's own grouping differs: it gives a redirect to a whole chain.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::tokens::{Token, tokens};
use super::word::Word;
use super::{Doubt, Proof, unclear};

const DEEPEST_SUBSHELL: usize = 8;

pub type Script<'a> = Vec<Pipeline<'a>>;

/// When a pipeline runs, given how the one before it ended.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Always,
    Succeeded,
    Failed,
}

pub struct Pipeline<'a> {
    pub when: When,
    pub negated: bool,
    pub stages: Vec<Stage<'a>>,
}

/// A simple command or a subshell.
#[derive(Default)]
pub struct Stage<'a> {
    pub words: Vec<Word>,
    pub subshell: Option<Script<'a>>,
    pub redirects: Vec<(&'a str, Word)>,
}

type Tokens<'a> = Peekable<IntoIter<Token<'a>>>;

pub fn parse(source: &str) -> Proof<Script<'_>> {
    let mut tokens = tokens(source)?.into_iter().peekable();
    let script = script(&mut tokens, 0)?;
    if tokens.next().is_some() { unclear(source) } else { Ok(script) }
}

fn take(tokens: &mut Tokens, any_of: &[&str]) -> bool {
    tokens.next_if(|token| matches!(token, Token::Control(control) if any_of.contains(control))).is_some()
}

fn script<'a>(tokens: &mut Tokens<'a>, depth: usize) -> Proof<Script<'a>> {
    if depth > DEEPEST_SUBSHELL {
        return Err(Doubt::Barred("The command is nested too deeply to check.".into()));
    }
    let mut script = Vec::new();
    let mut when = When::Always;
    loop {
        while take(tokens, &["\n"]) {}
        if when == When::Always && matches!(tokens.peek(), None | Some(Token::Control(")"))) {
            return Ok(script);
        }
        let negated = tokens.next_if(|token| matches!(token, Token::Word(word) if word.is("!"))).is_some();
        let mut stages = vec![stage(tokens, depth)?];
        while take(tokens, &["|", "|&"]) {
            while take(tokens, &["\n"]) {}
            stages.push(stage(tokens, depth)?);
        }
        script.push(Pipeline { when, negated, stages });
        when = if take(tokens, &["&&"]) {
            When::Succeeded
        } else if take(tokens, &["||"]) {
            When::Failed
        } else if take(tokens, &[";", "\n"]) {
            When::Always
        } else {
            return Ok(script);
        };
    }
}

fn stage<'a>(tokens: &mut Tokens<'a>, depth: usize) -> Proof<Stage<'a>> {
    let mut stage = Stage::default();
    if take(tokens, &["("]) {
        stage.subshell = Some(script(tokens, depth + 1)?);
        if !take(tokens, &[")"]) {
            return unclear("(");
        }
    }
    while let Some(token) = tokens.next_if(|token| !matches!(token, Token::Control(_))) {
        match token {
            Token::Word(word) if stage.subshell.is_none() => stage.words.push(word),
            Token::Redirect(operator) => match tokens.next() {
                Some(Token::Word(target)) => stage.redirects.push((operator, target)),
                _ => return unclear(operator),
            },
            _ => return unclear(")"),
        }
    }
    if stage.words.is_empty() && stage.subshell.is_none() {
        return Err(Doubt::Barred("A part of the command names no program.".into()));
    }
    Ok(stage)
}
