use std::time::Duration;

use similar::TextDiff;

use super::secrets::Known;

const MAX_BYTES: usize = 1 << 20;

/// A unified diff for people to read. A side that is absent is a file that does not exist.
pub fn unified(name: &str, before: Option<&[u8]>, after: Option<&[u8]>, masks: &Known) -> String {
    let label = |side: &str, content: Option<&[u8]>| match content {
        Some(_) => format!("{side}/{}", name.trim_start_matches('/')),
        None => "/dev/null".to_owned(),
    };
    let (old_label, new_label) = (label("a", before), label("b", after));
    let (old, new) = (before.unwrap_or_default(), after.unwrap_or_default());
    // Only a side that is unreadable as a whole: one NUL must not hide a script from whoever approves it.
    let is_binary = |bytes: &[u8]| bytes.contains(&0) && str::from_utf8(bytes).is_err();
    if is_binary(new) || (after.is_none() && is_binary(old)) {
        return format!("Binary files {old_label} and {new_label} differ\n");
    }
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&*old, &*new);
    let text = diff.unified_diff().header(&old_label, &new_label).to_string();
    let mut text = masks.mask(&text).into_owned();
    if text.len() > MAX_BYTES {
        let left_out = text.split_off(text.floor_char_boundary(MAX_BYTES));
        text += &format!("\n\\ {} more lines are not shown\n", left_out.lines().count());
    }
    text
}
