//! The part of a diff that a comment is about.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use lens_protocol::{Code, DiffSide, LineRange};
use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline};

use crate::config::without_bom;
use crate::workspace::secrets::Known;

const CONTEXT_ROWS: usize = 3;
const MAX_ROWS: usize = 200;
const MAX_ROW_BYTES: usize = 500;

/// Each row has `>` if it is commented on, its number on the comment's side, and its line of a unified diff.
pub fn excerpt(old: &str, new: &str, side: DiffSide, lines: LineRange, masks: &Known) -> Result<String> {
    // An editor shows neither a byte order mark nor the kind of line ending.
    let [old, new]: [Vec<&str>; 2] = [old, new].map(|text| without_bom(text).lines().collect());
    let count = if side == DiffSide::Old { old.len() } else { new.len() };
    let (start, end) = (lines.start_line as usize, lines.end_line as usize);
    // It does show an empty line after the last line break.
    if start == 0 || start > end || end > count + 1 {
        bail!(
            Code::Invalid.error(format!("That side has {count} lines, so there are no lines {lines} to comment on."))
        );
    }
    let deadline = Instant::now() + Duration::from_secs(2);
    let steps = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let rows: Vec<(Option<usize>, ChangeTag, &str)> = steps
        .iter()
        .flat_map(|step| step.iter_changes(&old, &new))
        .map(|row| {
            let index = if side == DiffSide::Old { row.old_index() } else { row.new_index() };
            (index.map(|index| index + 1), row.tag(), row.value())
        })
        .collect();
    let place = |line: usize| rows.iter().position(|(number, ..)| *number == Some(line)).unwrap_or(rows.len());
    let rows = &rows[place(start).saturating_sub(CONTEXT_ROWS)..rows.len().min(place(end) + 1 + CONTEXT_ROWS)];

    let show = |(number, tag, text): &(Option<usize>, ChangeTag, &str)| {
        let mark = if number.is_some_and(|number| (start..=end).contains(&number)) { '>' } else { ' ' };
        let (number, text) = (number.map(|number| number.to_string()).unwrap_or_default(), masks.mask(text));
        let (kept, cut) = text.split_at(text.floor_char_boundary(MAX_ROW_BYTES));
        format!("{mark}{number:>5} {tag}{kept}{}", if cut.is_empty() { "" } else { "…" })
    };
    let mut shown: Vec<String> = rows.iter().take(MAX_ROWS).map(show).collect();
    shown.extend((rows.len() > MAX_ROWS).then(|| format!("({} more lines)", rows.len() - MAX_ROWS)));
    Ok(shown.join("\n"))
}
