//! What the tools that run checks have in common.

use anyhow::Result;

use super::{Context, Permit};
use crate::checks::{Runner, Site, Untrusted};
use crate::policy::Effect;
use crate::store::Grant;
use crate::workspace::process::Spec;

impl Permit {
    /// Does `work`, which blocks. If that meets something untrusted, the user is asked, in every mode.
    pub(super) async fn once_trusted<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Site) -> Result<T> + Clone + Send + 'static,
    ) -> Result<T> {
        let (context, site) = (&self.context, self.context.site());
        loop {
            let Untrusted(item) = match site.blocking(work.clone()).await {
                Ok(done) => return Ok(done),
                Err(error) => error.downcast()?,
            };
            let (file, effects) = (context.workspace.show(&item.file), item.effects.join("; "));
            self.require(&Effect::Trust, &format!("trust {file}, as `lens trust` does. It may then {effects}")).await?;
            context.store.grant(&context.workspace.repository, Grant::Trust, &item.digest)?;
        }
    }
}

impl Context {
    pub fn site(&self) -> Site {
        Site {
            home: self.home.clone(),
            store: self.store.clone(),
            ledger: self.ledger.clone(),
            workspace: self.workspace.clone(),
            world: self.world.clone(),
            edited: self.journal.changed_files(false),
        }
    }

    pub(super) fn runner<'a>(&'a self, confine: &'a (dyn Fn(Spec) -> Spec + Sync)) -> Runner<'a> {
        let (secrets, folder) = (self.journal.secrets(), self.journal.folder());
        Runner { launcher: &self.launcher, confine, cancel: &self.cancel, secrets, folder }
    }
}
