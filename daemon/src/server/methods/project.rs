use std::path::{Path, PathBuf};

use anyhow::Result;
use jsonrpsee::core::async_trait;
use lens_protocol::{Code, Error, Memory, ProjectApiServer, Rule, TrustItem, World};

use super::Caller;
use crate::store::Grant;
use crate::workspace::secrets::Secrets;
use crate::workspace::{Workspace, paths, walk};

const MAX_FILES: usize = 100_000;

fn repository(cwd: &Path) -> Result<PathBuf> {
    Ok(Workspace::around(cwd)?.repository)
}

#[async_trait]
impl ProjectApiServer for Caller {
    async fn memories(&self, cwd: PathBuf) -> Result<Vec<Memory>, Error> {
        Ok(self.services().store.memories(&repository(&cwd)?)?)
    }

    async fn add_memory(&self, world: World, content: String) -> Result<Memory, Error> {
        let (workspace, secrets) = (Workspace::around(&world.cwd)?, Secrets::default());
        secrets.learn_surroundings(&world, &workspace, &self.user_config()?);
        Ok(self.services().store.add_memory(&workspace.repository, &secrets.known().mask(&content))?)
    }

    async fn delete_memory(&self, cwd: PathBuf, id: i64) -> Result<Memory, Error> {
        let deleted =
            self.blocking(move |caller| caller.services().store.delete_memories(&repository(&cwd)?, Some(id)));
        let unknown = || Code::NotFound.error(format!("There is no memory {id} here. `lens memory list` shows them."));
        deleted.await?.pop().ok_or_else(unknown)
    }

    async fn clear_memories(&self, cwd: PathBuf) -> Result<usize, Error> {
        self.blocking(move |caller| Ok(caller.services().store.delete_memories(&repository(&cwd)?, None)?.len())).await
    }

    async fn rules(&self, cwd: PathBuf) -> Result<Vec<Rule>, Error> {
        Ok(self.settings(&Workspace::around(&cwd)?)?.rules)
    }

    async fn remove_rule(&self, cwd: PathBuf, rule: String) -> Result<Rule, Error> {
        let workspace = Workspace::around(&cwd)?;
        if self.services().store.revoke(&workspace.repository, Grant::Rule, &rule)? {
            return Ok(Rule { rule, allow: true, file: None });
        }
        let written = self.settings(&workspace)?.rules.into_iter().find(|known| known.rule == rule);
        Err(Code::NotFound.error(match written.and_then(|written| written.file) {
            Some(file) => format!("The rule `{rule}` is written in {}. Remove it there.", file.display()),
            None => format!("There is no rule `{rule}` here. `lens rules list` shows them."),
        }))
    }

    async fn trust_items(&self, cwd: PathBuf) -> Result<Vec<TrustItem>, Error> {
        Ok(self.supplied(&Workspace::around(&cwd)?)?)
    }

    async fn set_trust(&self, cwd: PathBuf, digests: Vec<String>) -> Result<Vec<TrustItem>, Error> {
        let (workspace, store) = (Workspace::around(&cwd)?, &self.services().store);
        let supplied = self.supplied(&workspace)?;
        if !digests.iter().all(|digest| supplied.iter().any(|item| item.digest == *digest)) {
            return Err(Code::Conflict.error("The files have changed since they were shown. Look at them again."));
        }
        // Another folder of the repository may have files of its own, which were not shown here.
        let is_replaced = |old: &String| {
            digests.is_empty() || supplied.iter().any(|item| crate::config::is_same_file(&item.digest, old))
        };
        for digest in store.grants(&workspace.repository, Grant::Trust)?.into_iter().filter(is_replaced) {
            store.revoke(&workspace.repository, Grant::Trust, &digest)?;
        }
        digests.iter().try_for_each(|digest| store.grant(&workspace.repository, Grant::Trust, digest))?;
        self.trust_items(cwd).await
    }

    async fn files(&self, cwd: PathBuf) -> Result<Vec<String>, Error> {
        self.blocking(move |caller| {
            let workspace = Workspace::around(&cwd)?;
            let mut walker = walk::walker(&workspace.cwd, &caller.services().home);
            walker.max_depth(paths::is_vast(&workspace.cwd).then_some(1));
            let files = walker.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
            Ok(files.take(MAX_FILES).map(|file| workspace.show(file.path())).collect())
        })
        .await
    }
}
