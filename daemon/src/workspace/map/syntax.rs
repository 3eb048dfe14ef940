//! Whether a change has broken a file's syntax.

use std::path::Path;

use tokio_util::sync::CancellationToken;
use tree_sitter::{Node, Tree};

use super::Language;
use super::grammar::Grammar;

/// The model waits for this check.
const MAX_BYTES: usize = 1 << 20;

/// A sentence about the first syntax error that `after` has and `before` had not. Where the file parses, that
/// costs one parse.
pub fn breakage(path: &Path, before: Option<&[u8]>, after: &[u8], cancel: &CancellationToken) -> Option<String> {
    let grammar = Language::of(path)?.grammar?;
    let parse = |source: &[u8]| (source.len() <= MAX_BYTES).then(|| grammar.parse(source, cancel).ok())?;
    let new_tree = parse(after).filter(|tree| tree.root_node().has_error())?;
    let old_tree = parse(before.unwrap_or_default())?;
    let (old, new) = (errors(&old_tree), errors(&new_tree));
    // Macros hide much sound C from the grammar, and a header may be C++. So only C that has parsed is judged.
    if new.len() <= old.len() || (grammar == Grammar::C && (before.is_none() || !old.is_empty())) {
        return None;
    }
    let unchanged = before.unwrap_or_default().iter().zip(after).take_while(|(old, new)| old == new).count();
    let is_old = |error: &Node| error.end_byte() < unchanged && old.iter().any(|old| old.range() == error.range());
    let error = new.iter().take(100).find(|error| !is_old(error))?;
    let (first, last) = (error.start_position().row + 1, error.end_position().row + 1);
    let place = if first == last { format!("line {first}") } else { format!("lines {first}-{last}") };
    let what = match (error.is_missing(), error.is_named()) {
        (true, false) => format!(": `{}` is missing", error.kind()),
        (true, true) => format!(": {} is missing", error.kind().replace('_', " ")),
        (false, _) => String::new(),
    };
    Some(format!("It now seems to have a syntax error at {place}{what}."))
}

/// The innermost faults, in the file's order.
fn errors(tree: &Tree) -> Vec<Node<'_>> {
    let (mut found, mut pending, mut cursor) = (Vec::new(), vec![tree.root_node()], tree.walk());
    pending.retain(Node::has_error);
    while let Some(node) = pending.pop() {
        let first = pending.len();
        pending.extend(node.children(&mut cursor).filter(Node::has_error));
        pending[first..].reverse();
        if pending.len() == first {
            found.push(node);
        }
    }
    found
}
