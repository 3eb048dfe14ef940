//! Skills: folders with a `SKILL.md`, which the model reads when a task calls for one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use lens_protocol::{Home, Skill, World};

use super::markdown::{self, Document, Shelf};

const MAX_NAME_CHARS: usize = 64;
const MAX_INDEX_BYTES: usize = 40_000;
const INTRODUCTION: &str =
    "Skills. When a task matches one, read its file first and follow it. Paths in it start from its folder.";

#[derive(Default)]
pub struct Skills {
    pub found: Vec<Skill>,
    /// Where the user's own are, with links resolved. A repository's are in the workspace, and so readable already.
    pub readable: Vec<PathBuf>,
}

impl Skills {
    pub fn find(home: &Home, world: &World, root: &Path, problems: &mut Vec<String>) -> Self {
        let mut skills = Self::default();
        for (skill, _, is_supplied) in read_all(home, world, root, problems) {
            // A link to a file of another name leads into a folder that is not the skill's.
            let folder = skill.file.parent().filter(|_| skill.file.ends_with("SKILL.md"));
            skills.readable.extend((!is_supplied).then(|| folder.unwrap_or(&skill.file).to_owned()));
            skills.found.push(skill);
        }
        skills
    }

    /// What the model is told. If that would take over a tenth of its window, each description is cut alike,
    /// and at worst the last skills are left out.
    pub fn index(&self, window: u64) -> String {
        let room = MAX_INDEX_BYTES.min(window as usize * 2 / 5);
        let offered: Vec<&Skill> = self.found.iter().filter(|skill| skill.is_offered).collect();
        let lines = |most: usize| {
            offered.iter().map(move |Skill { name, description, file, .. }| {
                format!("\n- {name} ({}): {}", file.display(), &description[..description.floor_char_boundary(most)])
            })
        };
        let fits = |most: &usize| lines(*most).map(|line| line.len()).sum::<usize>() <= room;
        let most = [usize::MAX, 500, 250, 120].into_iter().find(fits).unwrap_or(60);
        let mut left = room;
        let listed: String =
            lines(most).take_while(|line| left.checked_sub(line.len()).map(|rest| left = rest).is_some()).collect();
        if listed.is_empty() { listed } else { INTRODUCTION.to_owned() + &listed }
    }
}

/// Each skill with its file, and whether the repository supplies it. Of two with one name, the first is kept.
pub(super) fn read_all(
    home: &Home,
    world: &World,
    root: &Path,
    problems: &mut Vec<String>,
) -> Vec<(Skill, Arc<Document>, bool)> {
    let (mut all, mut names) = (Vec::new(), HashSet::new());
    for shelf in Shelf::all("skills", &[".agents", ".claude"], home, world, root) {
        for folder in markdown::entries(&shelf.path, problems).iter().filter(|folder| folder.join("SKILL.md").exists())
        {
            match read(&shelf, folder) {
                Ok((skill, _)) if !names.insert(skill.name.clone()) => {}
                Ok((skill, document)) => all.push((skill, document, shelf.is_supplied())),
                Err(error) => problems.push(format!("A skill is skipped: {error:#}")),
            }
        }
    }
    all
}

fn read(shelf: &Shelf, folder: &Path) -> Result<(Skill, Arc<Document>)> {
    let named = folder.join("SKILL.md");
    let document = shelf.read(&named)?;
    let lacks = || format!("{} has no `description` in its front matter. Add one.", named.display());
    let description = document.field("description").with_context(lacks)?;
    let name =
        document.field("name").unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into());
    ensure!(
        name.chars().count() <= MAX_NAME_CHARS,
        "{} has a name of over {MAX_NAME_CHARS} characters.",
        named.display()
    );
    let file = document.file.clone();
    ensure!(file.to_str().is_some(), "{} has a path that is not UTF-8.", named.display());
    let is_offered = document.field("disable-model-invocation").is_none_or(|value| value != "true");
    Ok((Skill { name: name.replace(' ', "-"), description, file, is_offered }, document))
}
