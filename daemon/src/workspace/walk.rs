use std::path::Path;

use ignore::WalkBuilder;
use lens_protocol::Home;

/// A walk that honours ignore files, with or without git, and follows no link. It takes in hidden files,
/// such as `.github`, but never `.git` or Lens's own home.
pub fn walker(start: &Path, home: &Home) -> WalkBuilder {
    let home = home.path().to_owned();
    let in_repository = start.ancestors().any(super::git::is_root);
    let mut walker = WalkBuilder::new(start);
    // Inside a repository, `require_git` is what keeps ignore files from above its root out.
    walker.hidden(false).require_git(in_repository);
    walker.filter_entry(move |entry| entry.file_name() != ".git" && entry.path() != home);
    walker
}
