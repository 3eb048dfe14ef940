//! A git diff of any size, cut to what a model can take so that the small changes stay whole.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;

use crate::workspace::git_command::Git;
use crate::workspace::secrets::{Known, is_secret_file};

const MAX_FILE_BYTES: usize = 512 << 10;
/// Past this in all, only the start of each further file is kept.
const MAX_TOTAL_BYTES: usize = 32 << 20;
/// Less of a file's diff than this says nothing.
const MIN_SHARE_BYTES: usize = 1500;
const GENERATED_ENDINGS: &[&str] =
    &[".lock", "-lock.json", "-lock.yaml", ".lockb", "go.sum", ".min.js", ".min.css", ".js.map", ".css.map"];

#[derive(Default)]
pub struct FilePatch {
    pub path: String,
    pub is_new: bool,
    pub added: usize,
    pub removed: usize,
    pub is_binary: bool,
    /// Its diff, or the start of it. Of a file of secrets, only the header.
    pub text: String,
    /// `text` lacks some of it.
    pub is_cut: bool,
}

pub struct Patch {
    pub files: Vec<FilePatch>,
}

impl FilePatch {
    pub fn holds_secrets(&self) -> bool {
        is_secret_file(Path::new(&self.path))
    }

    fn why_withheld(&self) -> Option<&'static str> {
        match () {
            () if self.is_binary => Some("binary"),
            () if self.holds_secrets() => Some("a file of secrets"),
            () => GENERATED_ENDINGS.iter().any(|ending| self.path.ends_with(ending)).then_some("generated"),
        }
    }
}

impl Patch {
    /// `git diff-tree` between two trees, or of one commit against its first parent. It blocks.
    pub fn read(git: &Git, revisions: &[&str], masks: &Known) -> Result<Self> {
        let options = ["--no-commit-id", "--root", "--diff-merges=first-parent", "-r", "-p", "-M", "--no-textconv"];
        let args =
            [&["-c", "core.quotePath=false", "diff-tree"], &options[..], &["--end-of-options"], revisions, &["--"]];
        let (mut files, mut in_hunks, mut is_secret) = (Vec::<FilePatch>::new(), false, false);
        let mut total = 0;
        for line in BufReader::new(git.stream(&args.concat(), b"")?).split(b'\n') {
            let line = line?;
            let line = String::from_utf8_lossy(&line);
            if let Some(names) = line.strip_prefix("diff --git ") {
                // The two names are the same, unless a `rename` line follows.
                let second = names.get(names.len() / 2 + 1..).unwrap_or_default().trim_matches('"');
                files.push(FilePatch { path: second.get(2..).unwrap_or_default().to_owned(), ..FilePatch::default() });
                (in_hunks, is_secret) = (false, false);
            }
            let Some(file) = files.last_mut() else { continue };
            if in_hunks {
                file.added += usize::from(line.starts_with('+'));
                file.removed += usize::from(line.starts_with('-'));
            } else if line.starts_with("@@") {
                (in_hunks, is_secret) = (true, is_secret || file.holds_secrets());
            } else if let Some(name) = line.strip_prefix("rename from ") {
                is_secret = is_secret_file(Path::new(name.trim_matches('"')));
            } else if let Some(name) = line.strip_prefix("rename to ") {
                name.trim_matches('"').clone_into(&mut file.path);
            } else {
                file.is_new |= line.starts_with("new file");
                file.is_binary |= line.starts_with("Binary files");
            }
            let most = if total < MAX_TOTAL_BYTES { MAX_FILE_BYTES } else { MIN_SHARE_BYTES };
            file.is_cut |= (in_hunks && is_secret) || file.text.len() + line.len() > most;
            if !file.is_cut {
                total += line.len();
                file.text.extend([&line, "\n"]);
            }
        }
        files.iter_mut().for_each(|file| file.text = masks.mask(&file.text).into_owned());
        Ok(Self { files })
    }

    /// A list of the files and then their diffs, in about `room` bytes. The list says what is left out.
    pub fn fit(&self, room: usize) -> String {
        let mut shown: Vec<&str> = vec![""; self.files.len()];
        let mut order: Vec<usize> = (0..shown.len()).filter(|&at| self.files[at].why_withheld().is_none()).collect();
        order.sort_by_key(|&at| self.files[at].text.len());
        let mut left = room * 3 / 4;
        for (done, &at) in order.iter().enumerate() {
            let (text, share) = (&self.files[at].text, (left / (order.len() - done)).max(MIN_SHARE_BYTES).min(left));
            let start = &text[..text.floor_char_boundary(share)];
            shown[at] = &start[..start.rfind('\n').map_or(0, |end| end + 1)];
            left -= shown[at].len();
        }
        let mut list = format!("Files changed: {}\n", self.files.len());
        for (at, (file, shown)) in self.files.iter().zip(&shown).enumerate() {
            if list.len() > room / 4 {
                writeln!(list, "and {} more", self.files.len() - at).ok();
                break;
            }
            let remark = match file.why_withheld() {
                Some(why) => format!(" (not shown: {why})"),
                None if shown.is_empty() => " (not shown: no room)".to_owned(),
                None if file.is_cut || shown.len() < file.text.len() => " (only its start is shown)".to_owned(),
                None => String::new(),
            };
            writeln!(list, "{} +{} -{}{remark}", file.path, file.added, file.removed).ok();
        }
        format!("{list}\n{}", shown.concat())
    }

    /// The diffs in their order, for a person, up to about `most` bytes.
    pub fn to_read(&self, most: usize) -> String {
        let mut text = String::new();
        for (at, file) in self.files.iter().enumerate() {
            if text.len() > most {
                return format!("{text}\\ {} more files are not shown. `git show` has them.\n", self.files.len() - at);
            }
            text += &file.text;
            if file.is_cut {
                let why = if file.holds_secrets() { "a file of secrets" } else { "too long" };
                writeln!(text, "\\ The rest is not shown ({why}). `git show` has it.").ok();
            }
        }
        text
    }

    /// The files whose diffs no model is given, each with the reason.
    pub fn withheld(&self) -> impl Iterator<Item = String> {
        let why = |file: &FilePatch| file.why_withheld().or(file.is_cut.then_some("too long to show whole"));
        self.files.iter().filter_map(move |file| Some(format!("{} ({})", file.path, why(file)?)))
    }
}
