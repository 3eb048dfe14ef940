//! The files of a review. Each has an old side that is fixed now, and the file itself as its new side.
//! All of it blocks.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use lens_protocol::{Change, Code, FileStatus, Home, ReviewedFile, Version, World};

use crate::workspace::git_command::Git;
use crate::workspace::ledger::{Ledger, id_of};
use crate::workspace::{files, git};

const MAX_FILES: usize = 10_000;
pub(super) const MAX_DIFFED_BYTES: u64 = 4 << 20;
const TOO_LARGE: &str = "over 4 MB";
const SUBMODULE: u32 = 0o160_000;

/// One side of a file.
#[derive(Default)]
struct Side {
    id: Option<String>,
    undiffed: Option<&'static str>,
}

/// A path that may have changed.
#[derive(Default)]
struct Suspect {
    old: Option<Side>,
    from: Option<PathBuf>,
}

pub fn changes_against_head(root: &Path, world: &World, home: &Home) -> Result<Vec<ReviewedFile>> {
    if !git::is_root(root) {
        let advice = "Review a session's own changes instead: `/ide-review session`, or add --session.";
        bail!(Code::Invalid.error(format!("{} is not a git repository. {advice}", root.display())));
    }
    let git = Git::new(root, world);
    let has_commit = git.line(&["rev-parse", "--verify", "HEAD^{commit}"]).is_ok();
    let mut suspects = if has_commit { tracked_changes(&git)? } else { BTreeMap::new() };
    let staged = if has_commit { &[][..] } else { &["--cached"] };
    for path in git.fields(&[&["ls-files", "-z", "--others", "--exclude-standard"], staged].concat())? {
        suspects.entry(path.trim_end_matches('/').into()).or_default();
    }
    suspects.retain(|path, _| !root.join(path).starts_with(home.path()) || root.starts_with(home.path()));
    compare(root, suspects)
}

fn tracked_changes(git: &Git) -> Result<BTreeMap<PathBuf, Suspect>> {
    // Past the threshold git takes a file for binary, and does not read it.
    let threshold = format!("core.bigFileThreshold={MAX_DIFFED_BYTES}");
    let fields = git.fields(&[
        "-c",
        &threshold,
        "diff",
        "--raw",
        "--numstat",
        "-z",
        "--no-abbrev",
        "--find-renames",
        "--no-ext-diff",
        "--no-textconv",
        "--ignore-submodules=dirty",
        "HEAD",
        "--",
    ])?;
    let (mut fields, mut suspects) = (fields.iter().peekable(), BTreeMap::new());
    // ":OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS", then the path, or for a rename both.
    while let Some(header) = fields.next_if(|field| field.starts_with(':')) {
        let [mode, _, id, _, status] = header[1..].split(' ').collect::<Vec<_>>()[..] else { continue };
        let from = fields.next_if(|_| status.starts_with('R')).map(PathBuf::from);
        let mode = Version { mode: u32::from_str_radix(mode, 8)?, content: None }.kind();
        let old = (mode != 0).then(|| Side { id: Some(id.to_owned()), undiffed: why_not_a_file(mode) });
        suspects.insert(fields.next().context("git named no file")?.into(), Suspect { old, from });
    }
    // "ADDED\tREMOVED\tPATH", with dashes for a binary file. A rename's two paths follow instead.
    while let Some(counts) = fields.next() {
        let path = counts.splitn(3, '\t').nth(2).filter(|path| !path.is_empty());
        let path = path.or_else(|| fields.nth(1).map(String::as_str)).unwrap_or_default();
        if let Some(Suspect { old: Some(old), .. }) = suspects.get_mut(Path::new(path))
            && counts.starts_with('-')
        {
            old.undiffed.get_or_insert("binary, or over 4 MB");
        }
    }
    Ok(suspects)
}

/// The old side is what an undo would leave, so that the user's own edits are on both sides. Where they
/// cannot be told apart, it is the file as the session first found it.
pub fn changes_of_session(root: &Path, changes: &[Change], ledger: &Ledger) -> Result<Vec<ReviewedFile>> {
    let plan = ledger.plan_reversal(changes)?;
    let mut entangled: HashSet<&Path> = plan.skipped.iter().map(|file| &*file.path).collect();
    let first_found = changes.iter().filter(|change| entangled.remove(&*change.path)).map(|it| (it, &it.before));
    let mut suspects = BTreeMap::new();
    for (change, old) in plan.steps.iter().map(|step| (step, &step.after)).chain(first_found) {
        let side = |version: &Version| {
            let undiffed = why_not_a_file(version.kind()).or_else(|| match ledger.load(Some(version)) {
                Ok(loaded) => why_not_text(&loaded?.bytes),
                Err(gone) => Some(gone),
            });
            Side { id: version.content.clone(), undiffed }
        };
        if !change.is_of_folder() {
            let path = change.path.strip_prefix(root).unwrap_or(&change.path);
            suspects.insert(path.to_owned(), Suspect { old: old.as_ref().map(side), from: None });
        }
    }
    compare(root, suspects)
}

fn compare(root: &Path, suspects: BTreeMap<PathBuf, Suspect>) -> Result<Vec<ReviewedFile>> {
    if suspects.len() > MAX_FILES {
        let advice = "Commit some, or add them to .gitignore.";
        bail!(
            Code::Invalid.error(format!("{} files changed, and a review takes {MAX_FILES}. {advice}", suspects.len()))
        );
    }
    let mut files = Vec::new();
    for (path, Suspect { old, from }) in suspects {
        let is_misnamed = path.to_string_lossy().contains(char::REPLACEMENT_CHARACTER);
        let misnamed = || is_misnamed.then_some(Side { id: None, undiffed: Some("its name is not UTF-8") });
        let new = look_at(&root.join(&path)).or_else(misnamed);
        let status = match (&old, &new) {
            (None, None) => continue,
            (None, _) => FileStatus::Created,
            (_, None) => FileStatus::Deleted,
            _ if from.is_some() => FileStatus::Renamed,
            _ => FileStatus::Modified,
        };
        let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
        let undiffed = new.undiffed.or(old.undiffed).map(str::to_owned);
        files.push(ReviewedFile { path, status, from, undiffed, old: old.id, new: new.id });
    }
    Ok(pair_renames(files))
}

/// A file that went and one that came with the same content are one rename, which git sees only once staged.
fn pair_renames(mut files: Vec<ReviewedFile>) -> Vec<ReviewedFile> {
    let deleted = files.iter().filter(|file| file.status == FileStatus::Deleted);
    let mut gone: HashMap<String, PathBuf> =
        deleted.filter_map(|it| Some((it.old.clone()?, it.path.clone()))).collect();
    gone.remove(&id_of(b""));
    let mut moved = HashSet::new();
    for file in files.iter_mut().filter(|file| file.status == FileStatus::Created) {
        if let Some((id, from)) = file.new.as_ref().and_then(|id| gone.remove_entry(id)) {
            moved.insert(from.clone());
            (file.status, file.old, file.from) = (FileStatus::Renamed, Some(id), Some(from));
        }
    }
    files.retain(|file| !moved.contains(&file.path));
    files
}

/// Whether a file is no longer as it was when the review opened.
pub(super) fn has_moved_on(root: &Path, file: &ReviewedFile) -> bool {
    look_at(&root.join(&file.path)).and_then(|side| side.id) != file.new
}

fn look_at(path: &Path) -> Option<Side> {
    let metadata = path.symlink_metadata().ok()?;
    let kind = Version { mode: std::os::unix::fs::MetadataExt::mode(&metadata), content: None }.kind();
    if let Some(why) = why_not_a_file(kind).or((metadata.len() > MAX_DIFFED_BYTES).then_some(TOO_LARGE)) {
        return Some(Side { id: None, undiffed: Some(why) });
    }
    Some(match files::read(path).transpose()? {
        Ok(bytes) => Side { id: Some(id_of(&bytes)), undiffed: why_not_text(&bytes) },
        Err(_) => Side { id: None, undiffed: Some("unreadable") },
    })
}

fn why_not_a_file(kind: u32) -> Option<&'static str> {
    match kind {
        Version::FILE => None,
        Version::LINK => Some("a link"),
        Version::FOLDER | SUBMODULE => Some("a folder or a repository"),
        _ => Some("not a regular file"),
    }
}

fn why_not_text(bytes: &[u8]) -> Option<&'static str> {
    if bytes.len() as u64 > MAX_DIFFED_BYTES { Some(TOO_LARGE) } else { bytes.contains(&0).then_some("binary") }
}
