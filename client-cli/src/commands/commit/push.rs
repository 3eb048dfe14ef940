use anyhow::{Context, Result, bail};

use crate::git::Repository;

/// How the branch is to be pushed. It is worked out first, so that no commit is made that could not be.
pub struct Push {
    /// The remote that is to become the upstream, if the branch has none.
    new_upstream: Option<String>,
}

impl Push {
    pub fn plan(repository: &Repository) -> Result<Self> {
        let branch = repository.line(&["symbolic-ref", "-q", "HEAD"]).ok();
        let branch =
            branch.context("HEAD is on no branch, so there is none to push. Make one with `git switch -c NAME`.")?;
        let branch = branch.trim_start_matches("refs/heads/");
        let setting = |key: &str| repository.line(&["config", "--get", key]).ok();
        if setting(&format!("branch.{branch}.merge")).is_some() {
            return Ok(Self { new_upstream: None });
        }
        let chosen = setting(&format!("branch.{branch}.pushRemote")).or_else(|| setting("remote.pushDefault"));
        let remote = match (chosen, &repository.line(&["remote"])?.lines().collect::<Vec<_>>()[..]) {
            (Some(chosen), _) => chosen,
            (_, []) => bail!("There is no remote to push to. Add one with `git remote add origin URL`."),
            (_, [only]) => (*only).to_owned(),
            (_, all) if all.contains(&"origin") => "origin".to_owned(),
            _ => bail!("There are several remotes. Choose one with `git config remote.pushDefault NAME`."),
        };
        Ok(Self { new_upstream: Some(remote) })
    }

    pub async fn run(&self, repository: &Repository) -> Result<()> {
        let upstream = self.new_upstream.iter().flat_map(|remote| ["--set-upstream", "--", remote, "HEAD"]);
        let failure =
            "The commit was made, but not pushed. If the remote is ahead, run `git pull --rebase`, then `git push`.";
        repository.attend(&["push"].into_iter().chain(upstream).collect::<Vec<_>>(), failure).await
    }
}
