//! Telling a line that reports an error from one that only mentions the word.

/// Anywhere in a line.
const MARKS: &[&str] = &[
    "' panicked at ",
    ") panicked at ",
    "Segmentation fault",
    "Internal server error",
    "Pre-transform error",
    "Failed to compile",
    "Build failed",
    ": error:",
    ": fatal error:",
    " error TS",
    "EADDRINUSE",
    "ENOENT",
    "EACCES",
    "ECONNREFUSED",
];
/// At its start, after any time and tags.
const STARTS: &[&str] = &[
    "error:",
    "error[",
    "error TS",
    "fatal:",
    "fatal error:",
    "panic: ",
    "ERROR ",
    "ERROR:",
    "FATAL ",
    "FATAL:",
    "FAIL ",
    "FAILED ",
    "--- FAIL",
    "npm ERR!",
    "npm error",
    "Exception in thread",
    "Unhandled ",
];
const TRACEBACK: &str = "Traceback (most recent call last)";

/// Whether an error starts here that only a later line names.
pub fn is_traceback(line: &str) -> bool {
    line.contains(TRACEBACK)
}

pub fn is_error(line: &str) -> bool {
    let mut rest = line.trim();
    // The name of a test that passed.
    if rest.starts_with(['✓', '✔', '√']) || rest.starts_with("ok ") || rest.ends_with("... ok") {
        return false;
    }
    if MARKS.iter().any(|mark| rest.contains(mark)) {
        return true;
    }
    loop {
        let (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
        if STARTS.iter().any(|start| rest.starts_with(start))
            || names_an_exception(word, after)
            || word.ends_with("ERROR]")
        {
            return true;
        }
        let is_time = word.starts_with(|c: char| c.is_ascii_digit()) && word.len() > 4;
        let is_tag =
            word.starts_with('[') || word.ends_with(']') || ["AM", "PM", "Uncaught", "✘", "⨯", "E"].contains(&word);
        if !(is_time || is_tag) {
            return false;
        }
        rest = after.trim_start();
    }
}

/// As in `TypeError: …`, `java.io.IOException: …` or `Error [ERR_MODULE_NOT_FOUND]: …`.
fn names_an_exception(word: &str, after: &str) -> bool {
    let name = word.strip_suffix(':').unwrap_or(word);
    let is_name = ["Error", "Exception"].iter().any(|end| name.ends_with(end))
        && name.chars().all(|c| c.is_alphanumeric() || "._:".contains(c));
    is_name && (name != word || after.starts_with('[') || (after.is_empty() && name != "Error"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_told_from_talk_of_them() {
        for line in [
            "TypeError: x is not a function",
            "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'a'",
            "json.decoder.JSONDecodeError: Expecting value",
            "AssertionError",
            "E       AssertionError: assert 1 == 2",
            "error[E0425]: cannot find value `x` in this scope",
            "thread 'main' (4711) panicked at src/main.rs:2:5:",
            "a.c:3:5: error: unknown type name",
            "src/a.ts(3,7): error TS2322: Type 'string' is not assignable",
            "8:23:01 PM [vite] Internal server error: Failed to resolve import",
            "[PARSE_ERROR] Unexpected token",
            "✘ [ERROR] Expected \";\"",
            "[2025-01-04 10:00:00,123] ERROR in app: Exception on / [GET]",
            "panic: runtime error: index out of range",
        ] {
            assert!(is_error(line), "{line}");
        }
        for line in [
            "",
            "Found 0 errors. Watching for file changes.",
            "   Compiling thiserror v2.0.1",
            "test error::tests::shows ... ok",
            "  ✓ reports ENOENT for a missing file",
            "    except ValueError:",
            "    throw new Error('no');",
            "warning: unused variable: `error`",
            "GET /error 200 3 ms",
            "Errors: 0",
        ] {
            assert!(!is_error(line), "{line}");
        }
    }
}
