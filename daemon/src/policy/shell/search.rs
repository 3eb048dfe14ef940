//! `grep` and `rg`: a search through a folder must not reach a file of secrets.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::Glob;
use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use ignore::types::TypesBuilder;

use super::expand::MOST_ENTRIES;
use super::options::Parsed;
use super::place::Place;
use super::readers::{files, names};
use super::{Doubt, Proof, shown};

pub const GREP: &str = "-#abcEFGhHiIlLnoPqrRsvwxz -ABCem= -f< --include= --exclude= --exclude-dir= --color? --colour? \
    --recursive --line-number --ignore-case --count --invert-match --word-regexp --line-regexp --fixed-strings \
    --extended-regexp --perl-regexp --only-matching --files-with-matches --files-without-match --no-filename \
    --with-filename --quiet --no-messages --regexp= --max-count= --after-context= --before-context= --context? \
    --binary-files= --line-buffered --null --text";

pub const RIPGREP: &str = "-.0abcFHiIlnNopPqsSuUvwx -ABCdegjmMrtT= -f< --files --hidden --no-ignore --no-ignore-vcs \
    --glob= --type= --type-not= --type-list --color= --line-number --no-line-number --ignore-case --smart-case \
    --case-sensitive --count --count-matches --invert-match --word-regexp --fixed-strings --only-matching --pcre2 \
    --files-with-matches --files-without-match --no-filename --with-filename --heading --no-heading --column --json \
    --vimgrep --multiline --multiline-dotall --quiet --no-messages --regexp= --replace= --max-count= --max-depth= \
    --max-columns= --max-filesize= --after-context= --before-context= --context= --sort= --stats --trim --no-config";

pub fn grep(mut parsed: Parsed, place: &Place) -> Proof {
    unconfigured("GREP_OPTIONS", place)?;
    if !parsed.has("-e -f --regexp") {
        parsed.take_text()?;
    }
    files(&parsed, place)?;
    if !parsed.has("-r -R --recursive") {
        return Ok(());
    }
    roots(&parsed).into_iter().try_for_each(|root| {
        if parsed.has("-R") {
            has_no_links(root, place)?;
        }
        spares_secrets(root, place, |folder, secrets| {
            secrets.into_iter().find(|secret| !grep_skips(&parsed, secret.strip_prefix(folder).unwrap_or(secret)))
        })
    })
}

pub fn ripgrep(mut parsed: Parsed, place: &Place) -> Proof {
    if !parsed.has("--no-config") {
        unconfigured("RIPGREP_CONFIG_PATH", place)?;
    }
    // A later option can switch `--files` back to a search.
    let searches = "-c -l --count --count-matches --json --files-with-matches --files-without-match";
    if parsed.has("--files --type-list") {
        return if parsed.has(searches) { super::unproven("rg --files") } else { names(&parsed, place) };
    }
    if !parsed.has("-e -f --regexp") {
        parsed.take_text()?;
    }
    files(&parsed, place)?;
    roots(&parsed).into_iter().try_for_each(|root| {
        spares_secrets(root, place, |folder, secrets| {
            // Globs with a slash are matched against the path as it was spelled.
            let spelled_plainly = !root.contains("..") && place.path(root) == folder;
            let walker = ripgrep_walker(&parsed, folder, place.dir, spelled_plainly);
            walker.map_or(secrets.first().cloned(), |walker| first_visited(walker, &secrets))
        })
    })
}

fn has_no_links(root: &str, place: &Place) -> Proof {
    let mut entries = WalkBuilder::new(place.path(root)).standard_filters(false).build().flatten().enumerate();
    if entries.any(|(count, entry)| count > MOST_ENTRIES || entry.path_is_symlink()) {
        return Err(Doubt::Barred(format!("Links under {} may lead outside the workspace.", shown(root))));
    }
    Ok(())
}

fn unconfigured(variable: &str, place: &Place) -> Proof {
    if place.is_set(variable) { Err(Doubt::Unproven(format!("{variable} adds unseen options."))) } else { Ok(()) }
}

fn roots<'a>(parsed: &Parsed<'a>) -> Vec<&'a str> {
    if parsed.operands.is_empty() { vec!["."] } else { parsed.operands.iter().map(|arg| arg.text.as_str()).collect() }
}

/// If `root` is a folder with files of secrets, `reached` names one that the program would read.
pub fn spares_secrets(root: &str, place: &Place, reached: impl Fn(&Path, Vec<PathBuf>) -> Option<PathBuf>) -> Proof {
    let Some(folder) = place.path(root).canonicalize().ok().filter(|path| path.is_dir()) else { return Ok(()) };
    place.readable(root)?;
    let Some(secrets) = place.scope.secrets_under(&folder) else {
        return Err(Doubt::Barred(format!("{} may hold files of secrets.", shown(root))));
    };
    let Some(secret) = Some(secrets).filter(|secrets| !secrets.is_empty()).and_then(|all| reached(&folder, all)) else {
        return Ok(());
    };
    let name = secret.strip_prefix(&folder).unwrap_or(&secret).to_string_lossy();
    Err(Doubt::Barred(format!("It could read {}, a file of secrets.", shown(&name))))
}

fn grep_skips(parsed: &Parsed, secret: &Path) -> bool {
    // `None` for a glob that `grep` may read differently.
    let matches = |glob: &str, name: &Path| {
        let plain = !glob.contains(['[', '{', '\\', '/', '?']) && !glob.contains("**");
        Glob::new(glob).ok().filter(|_| plain).map(|glob| glob.compile_matcher().is_match(name))
    };
    let excludes = |option, name: &Path| parsed.values(option).any(|glob| matches(glob, name) == Some(true));
    let name = Path::new(secret.file_name().unwrap_or_default());
    let mut folders = secret.parent().filter(|parent| parent.is_relative()).into_iter().flatten();
    let misses = |glob| matches(glob, name) == Some(false) && matches(glob, secret) == Some(false);
    folders.any(|folder| excludes("--exclude-dir", folder.as_ref()))
        || match (parsed.has("--include"), parsed.has("--exclude")) {
            (true, false) => parsed.values("--include").all(misses),
            (false, true) => excludes("--exclude", name),
            _ => false,
        }
}

/// Walks as `rg` would, or more widely. A glob, a type or a `!` line in an ignore file can each reveal a hidden file.
fn ripgrep_walker(parsed: &Parsed, folder: &Path, cwd: &Path, spelled_plainly: bool) -> Option<WalkBuilder> {
    let mut globs = OverrideBuilder::new(cwd);
    for glob in parsed.values("-g --glob") {
        globs.add(Some(glob).filter(|glob| spelled_plainly || !glob.contains('/'))?).ok()?;
    }
    let mut types = TypesBuilder::new();
    types.add_defaults();
    for name in parsed.values("-t --type") {
        types.select(name);
    }
    let mut walker = WalkBuilder::new(folder);
    walker.overrides(globs.build().ok()?).types(types.build().ok()?).git_global(false);
    if parsed.has("-u --no-ignore --no-ignore-vcs") {
        // With only some ignore files off, those that are left can still reveal a hidden file.
        walker.standard_filters(false);
    } else {
        walker.hidden(!parsed.has("-. --hidden")).add_custom_ignore_filename(".rgignore");
    }
    Some(walker)
}

fn first_visited(mut walker: WalkBuilder, secrets: &[PathBuf]) -> Option<PathBuf> {
    let on_the_way: HashSet<PathBuf> = secrets.iter().flat_map(|secret| secret.ancestors()).map(Into::into).collect();
    walker.filter_entry(move |entry| on_the_way.contains(entry.path()));
    walker.build().flatten().find(|entry| !entry.path().is_dir()).map(|entry| entry.into_path())
}
