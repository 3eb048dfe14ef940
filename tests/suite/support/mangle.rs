//! Small random faults in JSON text.

use fastrand::Rng;

use super::{Value, json};

/// Changes one value of the JSON in `text`, or some of its characters.
pub fn mangle(text: &str, random: &mut Rng) -> String {
    let span = text.find('{').zip(text.rfind('}'));
    let parsed = span.and_then(|(start, end)| Some((start, end, serde_json::from_str(text.get(start..=end)?).ok()?)));
    if let Some((start, end, mut value)) = parsed.filter(|_| random.usize(..4) > 0) {
        replace_part(&mut value, random);
        return format!("{}{value}{}", &text[..start], &text[end + 1..]);
    }
    let mut chars: Vec<char> = text.chars().collect();
    let at = random.usize(..=chars.len());
    let junk = ["", "\"", "\\", "\\ud800", "{", "]", "\0", "\r", "\n", "é", "-1e999", &"[".repeat(300)];
    chars.splice(at..chars.len().min(at + random.usize(..8)), junk[random.usize(..junk.len())].chars());
    chars.into_iter().collect()
}

fn replace_part(value: &mut Value, random: &mut Rng) {
    let mut parts: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if !parts.is_empty() && random.usize(..8) > 0 {
        return replace_part(parts.swap_remove(random.usize(..parts.len())), random);
    }
    let odd = json!([
        null,
        true,
        0,
        1,
        -1,
        0.5,
        1e300,
        u32::MAX,
        u64::MAX,
        "",
        " ",
        "é\0\u{1b}",
        "é".repeat(999),
        [],
        [null],
        {}
    ]);
    *value = odd[random.usize(..16)].clone();
}
