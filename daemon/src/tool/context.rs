//! What a tool is handed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};

use anyhow::{Result, bail, ensure};
use lens_protocol::{Answer, Approval, Approvals, DeltaKind, Event, Home, World};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{Delegator, Jobs};
use crate::config::Settings;
use crate::config::skills::Skills;
use crate::editor::Lookout;
use crate::policy::{Policy, Target};
use crate::store::Store;
use crate::workspace::ledger::Ledger;
use crate::workspace::process::Launcher;
use crate::workspace::secrets::{Known, SecretFiles, Secrets};
use crate::workspace::{Workspace, paths};

/// The session, as far as tools need it.
pub trait Journal: Send + Sync {
    fn id(&self) -> String;
    /// Stores an event, with any secret in it masked.
    fn append(&self, event: Event) -> Result<()>;
    /// Shows clients more of an unfinished item.
    fn stream(&self, item: &str, kind: DeltaKind, text: &str);
    /// Stores the question, and returns where its first answer will arrive.
    fn ask(&self, approval: Approval) -> Result<oneshot::Receiver<Answer>>;
    /// The digest of a file as the model last knew it.
    fn digest_seen(&self, path: &Path) -> Option<String>;
    /// Whether a prompt, a page or a search result held this very URL.
    fn was_given(&self, url: &str) -> bool;
    /// Tells the user, unless this turn has told them that already.
    fn notify_once(&self, text: String) -> Result<()>;
    /// Tells both users if another running session has changed this file.
    fn warn_of_overlap(&self, path: &Path) -> Result<()>;
    /// The files whose changes stand, from the running turn or from the whole session.
    fn changed_files(&self, in_this_turn: bool) -> Vec<PathBuf>;
    fn secrets(&self) -> &Secrets;
    fn jobs(&self) -> &Jobs;
    fn lookout(&self) -> &Lookout;
    /// In Lens's home, for the session's own files. It may not exist yet.
    fn folder(&self) -> PathBuf;
}

/// One turn's surroundings.
pub struct Context {
    pub home: Home,
    pub store: Arc<Store>,
    pub ledger: Arc<Ledger>,
    pub journal: Arc<dyn Journal>,
    /// The id of the turn's prompt.
    pub prompt: String,
    pub workspace: Workspace,
    pub world: Arc<World>,
    pub settings: Arc<Settings>,
    pub skills: Arc<Skills>,
    pub delegator: Box<dyn Delegator>,
    pub policy: Policy,
    pub approvals: Approvals,
    /// Commands run in the sandbox.
    pub confined: bool,
    /// The user has asked for the checks to run at the end of the turn.
    pub verifies: bool,
    pub launcher: Launcher,
    pub cancel: CancellationToken,
    /// The most bytes of text that one result may have.
    pub output_limit: usize,
    pub secrets_learned: Once,
}

impl Context {
    /// A path that the model wrote, from the client's folder.
    pub fn target(&self, path: &str) -> Result<Target> {
        ensure!(!path.contains('\0'), "A path cannot hold a NUL character.");
        let in_home = path.strip_prefix("~/").or((path == "~").then_some("")).zip(self.world.var("HOME"));
        let named =
            self.workspace.cwd.join(in_home.map_or_else(|| path.into(), |(rest, home)| Path::new(home).join(rest)));
        let resolved = paths::resolve(&named)?;
        ensure!(resolved.to_str().is_some(), "{path} leads to a name that is not UTF-8.");
        // Closing any descriptor of the database would drop this process's locks on it.
        if resolved.as_os_str().as_encoded_bytes().starts_with(self.home.database().as_os_str().as_encoded_bytes()) {
            bail!("That is Lens's own database.");
        }
        Ok(Target { named, resolved })
    }

    pub fn show(&self, target: &Target) -> String {
        self.workspace.show(&target.resolved)
    }

    /// Text has to be masked before it is cut, or the cut could leave half of a secret.
    pub fn masks(&self) -> Arc<Known> {
        self.journal.secrets().known()
    }

    /// If it is a file of secrets, has its values masked from now on. It may block.
    pub(super) fn learn_if_secret(&self, target: &Target) {
        if self.policy.bounds.is_secret(target) {
            self.journal.secrets().learn_file(&target.resolved);
        }
    }

    /// Shows a call's watchers the end of what its command has just printed.
    pub(super) fn stream_output(&self, call: &str, fresh: &[u8]) {
        const LIVE_BYTES: usize = 4096;
        let shown = String::from_utf8_lossy(&fresh[fresh.len().saturating_sub(LIVE_BYTES)..]);
        self.journal.stream(call, DeltaKind::Output, shown.trim_start_matches(char::REPLACEMENT_CHARACTER));
    }

    /// Makes sure that the workspace's secrets are known before any tool can show one. It may block.
    pub(super) fn learn_secrets(&self) {
        self.secrets_learned.call_once(|| SecretFiles(&self.workspace).learn_all(self.journal.secrets()));
    }
}
