//! Trying out all that a prompt from one client would depend on.

use anyhow::{Context, Result, ensure};
use lens_protocol::{Diagnosis, Health, ModelRequest, World};
use tokio::task::spawn_blocking;

use crate::config::Settings;
use crate::policy;
use crate::provider::{Choice, Failure};
use crate::session::Services;
use crate::workspace::Workspace;
use crate::workspace::git_command::Git;
use crate::workspace::process::sandbox;

/// The first with `apply --cached --3way`.
const OLDEST_GIT: [u32; 2] = [2, 32];

pub async fn examine(services: &Services, world: &World) -> Result<Vec<Diagnosis>> {
    let (workspace, store) = (Workspace::around(&world.cwd)?, services.store.clone());
    let mut found = vec![Diagnosis::of("database", spawn_blocking(move || store.check()).await?, Health::Broken)];
    let settings = Settings::load(&services.home, &services.store, workspace.project());
    match settings.and_then(|settings| settings.rules.iter().try_for_each(policy::check_rule).map(|()| settings)) {
        Ok(settings) => found.extend([
            Diagnosis::of("config", config(services, &settings, &workspace), Health::Limited),
            provider(&settings, world).await,
        ]),
        Err(error) => found.push(Diagnosis::of("config", Err(error), Health::Broken)),
    }
    let confined = sandbox::ensure_enforceable(world).await.map(|()| "Commands can be confined.".to_owned());
    let own_git = Git::new("/".as_ref(), world);
    found.extend([
        Diagnosis::of("sandbox", confined, Health::Limited),
        Diagnosis::of("git", spawn_blocking(move || git(&own_git)).await?, Health::Limited),
        Diagnosis::of("editor", services.editors.require_any(&workspace.root), Health::Limited),
    ]);
    Ok(found)
}

fn config(services: &Services, settings: &Settings, workspace: &Workspace) -> Result<String> {
    let untrusted = settings.supplied.iter().filter(|item| !item.trusted);
    let files = untrusted.map(|item| workspace.show(&item.file)).collect::<Vec<_>>().join(", ");
    ensure!(
        files.is_empty(),
        "Not trusted, and so without effect: {files}. `lens trust --show` says what they would do."
    );
    let file = services.home.config();
    Ok(format!("{} {}", file.display(), if file.exists() { "is valid." } else { "does not exist, which is fine." }))
}

async fn provider(settings: &Settings, world: &World) -> Diagnosis {
    let found = list_models(settings, world).await;
    // Some servers answer prompts and nothing else.
    let has_no_list = found.as_ref().is_err_and(|error| matches!(error.downcast_ref(), Some(Failure::NotFound(_))));
    Diagnosis::of("provider", found, if has_no_list { Health::Limited } else { Health::Broken })
}

/// This proves the address and the key, and costs nothing.
async fn list_models(settings: &Settings, world: &World) -> Result<String> {
    let choice = Choice::make(&ModelRequest::default(), &settings.config, world).await?;
    let (listed, chosen) = (choice.models(world).await?, choice.describe());
    let remark = if listed.contains(&chosen.model) { "" } else { " It does not list that model, so check the name." };
    Ok(format!("{} answers, and {} is the model.{remark}", chosen.provider, chosen.model))
}

fn git(git: &Git) -> Result<String> {
    let advice = "Install git 2.32 or later for worktrees, commits and reviews";
    let version = git.line(&["version"]).context(advice)?;
    let numbers: Vec<u32> = version.split([' ', '.']).filter_map(|part| part.parse().ok()).collect();
    ensure!(numbers[..] >= OLDEST_GIT[..], "This is {version}. {advice}.");
    Ok(format!("This is {version}."))
}
