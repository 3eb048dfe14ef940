//! The policy for shell commands: what the analysis finds, read in the light of the mode.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lens_protocol::Mode;

use super::{EDIT_RULE, Policy, Target, Verdict, ask, shell};
use crate::workspace::process::SHELL_PREFERENCES;
use crate::workspace::secrets::{SecretFiles, secret_files_under};
use crate::workspace::{git, paths};

pub(super) fn shell_rules(rules: &[String]) -> Vec<String> {
    rules.iter().filter(|rule| !rule.starts_with("tool:") && !rule.starts_with("host:")).cloned().collect()
}

impl Policy {
    /// Whether a command is proven to change nothing. It may block.
    pub fn only_reads(&self, command: &str) -> bool {
        shell::judge(command, &shell::Rules::default(), self) == shell::Verdict::ReadsOnly
    }

    pub(super) fn judge_command(&self, command: &str, outside: bool) -> Verdict {
        if self.mode == Mode::Sandbox {
            return match SecretFiles(&self.workspace).named_in(command).next() {
                _ if outside => ask("It would run outside the sandbox.", None),
                Some(_) => ask("It names a file of secrets.", None),
                None => Verdict::Allow,
            };
        }
        let (allow, deny) = (shell_rules(&self.allow.read()), shell_rules(&self.deny));
        let readers = if self.mode == Mode::Ask { shell::Readers::NeedRules } else { shell::Readers::Free };
        match shell::judge_with(readers, command, &shell::Rules { allow: &allow, deny: &deny }, self) {
            shell::Verdict::ReadsOnly | shell::Verdict::Allowed => Verdict::Allow,
            shell::Verdict::Ask { reason, rules } => Verdict::Ask { reason, always: rules },
            shell::Verdict::Denied { rule } => Verdict::Refuse(format!("The rule `{rule}` forbids it.")),
        }
    }
}

fn target(path: &Path) -> Option<Target> {
    Some(Target { named: path.to_owned(), resolved: paths::resolve(path).ok()? })
}

impl shell::Scope for Policy {
    fn cwd(&self) -> &Path {
        &self.workspace.cwd
    }

    fn var(&self, name: &str) -> Option<&str> {
        let value = self.world.env.get(name).filter(|_| !SHELL_PREFERENCES.contains(&name))?;
        // The user's own start-up file is trusted as their PATH is. Bash expands its name first.
        let is_users = || value.starts_with('/') && !value.contains(['$', '`']) && !self.contains(Path::new(value));
        (name != "BASH_ENV" || !(value.is_empty() || is_users())).then_some(value)
    }

    fn may_read(&self, path: &Path) -> bool {
        target(path).is_some_and(|target| self.bounds.read_concern(&target).is_none())
    }

    fn may_write(&self, path: &Path) -> bool {
        let may_edit = self.mode >= Mode::Edit || self.allow.read().iter().any(|rule| rule == EDIT_RULE);
        let forbidden = self.deny.iter().any(|rule| rule == EDIT_RULE);
        may_edit && !forbidden && target(path).is_some_and(|target| self.bounds.write_concern(&target).is_none())
    }

    fn contains(&self, path: &Path) -> bool {
        target(path).is_some_and(|target| self.bounds.contains(&target.resolved))
    }

    fn secrets_under(&self, dir: &Path) -> Option<Vec<PathBuf>> {
        // Lens's home holds keys under names that say nothing of it.
        let holds_home = self.bounds.lens_home.starts_with(paths::resolve(dir).ok()?);
        if holds_home { None } else { secret_files_under(dir) }
    }

    fn git_is_inert(&self, dir: &Path) -> bool {
        git::is_inert(dir)
    }

    fn tracked(&self, dir: &Path, pathspecs: &[&str]) -> Option<HashSet<PathBuf>> {
        git::tracked_files(dir, pathspecs, &self.world)
    }
}
