mod mangle;
pub mod mock;
mod process;
mod rig;
mod rpc;
mod terminal;

use std::time::{Duration, Instant};

pub use serde_json::{Value, json};

pub use self::mangle::mangle;
pub use self::mock::{Gate, Mock, Reply, Request};
pub use self::process::{Ran, Spawned, is_alive, signal};
pub use self::rig::Rig;
pub use self::rpc::Rpc;
pub use self::terminal::{Terminal, key};

/// How long anything may take before its test fails. It is never waited out by a test that passes.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// For what sends no event, such as the end of a process that is not a child.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    let text = text.as_ref();
    assert!(text.contains(part), "{part:?} is not in:\n{}", &text[..text.floor_char_boundary(4000)]);
}

#[track_caller]
pub fn assert_lacks(text: impl AsRef<str>, part: &str) {
    let text = text.as_ref();
    assert!(!text.contains(part), "{part:?} is in:\n{}", &text[..text.floor_char_boundary(4000)]);
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}
