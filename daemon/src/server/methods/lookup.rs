//! What many methods have to find first: the settings, the session that is meant, the secrets to mask.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use lens_protocol::{Code, World};

use super::{Caller, root_around};
use crate::config::{Config, Settings};
use crate::session::Session;
use crate::workspace::Workspace;
use crate::workspace::secrets::{SecretFiles, Secrets};

impl Caller {
    pub(super) fn user_config(&self) -> Result<Config> {
        Config::of_user(&self.services().home)
    }

    pub(super) fn settings(&self, workspace: &Workspace) -> Result<Settings> {
        Settings::load(&self.services().home, &self.services().store, workspace.project())
    }

    /// The session that is named, else the workspace's latest that changed files. It blocks.
    pub(super) fn changer(&self, id: Option<String>, cwd: &Path) -> Result<Arc<Session>> {
        let row = match id {
            Some(id) => self.row(&id, Some(cwd))?,
            None => {
                let latest = self.services().store.latest_to_change_files(&root_around(cwd))?;
                latest.ok_or_else(|| Code::NotFound.error("No session has changed a file in this workspace."))?
            }
        };
        self.sessions().load(&row)
    }

    /// All that a prompt from `world` would mask. It blocks.
    pub(super) fn secrets_of(&self, world: &World) -> Result<Secrets> {
        let (workspace, secrets) = (Workspace::around(&world.cwd)?, Secrets::default());
        secrets.learn_surroundings(world, &workspace, &self.user_config()?);
        SecretFiles(&workspace).learn_all(&secrets);
        Ok(secrets)
    }
}
