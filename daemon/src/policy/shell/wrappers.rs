//! Assignments and wrappers that leave a command what it is, so that `CI=1 timeout 60 cargo test` is `cargo test`.

use super::expand::Arg;
use super::place::Place;
use super::{is_number, listed};

const HARMLESS_VARIABLES: &str = "CI NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE TERM COLUMNS LINES TZ RUST_BACKTRACE \
    RUST_LOG RUST_TEST_THREADS CARGO_TERM_COLOR NODE_ENV NODE_NO_WARNINGS PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE \
    PYTHONHASHSEED CGO_ENABLED";

/// Whether an assignment cannot change which code runs.
pub fn is_harmless(assignment: &str) -> bool {
    let Some((name, value)) = assignment.split_once('=') else { return false };
    let plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,:=".contains(c));
    match name {
        "PAGER" | "GIT_PAGER" => value == "cat",
        // In some encodings a backslash can be half of a character.
        "LANG" | "LC_ALL" | "LC_COLLATE" => plain && (value == "C" || value.ends_with(".UTF-8")),
        _ => plain && listed(HARMLESS_VARIABLES, name),
    }
}

/// `/usr/bin/grep` is `grep`.
pub fn system_name(program: &str) -> &str {
    let name = ["/bin/", "/usr/bin/"].iter().find_map(|folder| program.strip_prefix(folder));
    name.filter(|name| !name.contains('/')).unwrap_or(program)
}

pub fn unwrap<'a>(mut args: &'a [Arg], place: &Place) -> &'a [Arg] {
    while let [wrapper, rest @ ..] = args {
        let is_duration = |arg: &Arg| is_number(arg.text.trim_end_matches(['s', 'm', 'h']));
        let own = match system_name(&wrapper.text) {
            "time" | "nice" => 0,
            "timeout" if rest.first().is_some_and(is_duration) => 1,
            "env" => rest.iter().take_while(|arg| is_harmless(&arg.text)).count(),
            _ => break,
        };
        // A wrapper runs the file of that name, never the builtin.
        let is_program = |arg: &Arg| {
            !arg.text.starts_with('-')
                && !arg.text.contains('=')
                && (!super::readers::is_known(&arg.text) || place.is_installed(&arg.text))
                && !listed("cd echo printf test [ set export", &arg.text)
        };
        if !rest.get(own).is_some_and(is_program) || place.is_genuine(&wrapper.text).is_err() {
            break;
        }
        args = &rest[own..];
    }
    args
}
