//! Every call that the daemon answers. The doc comments become the descriptions in `rpc.discover`.
//!
//! A session is named by `session`, its id. An id that a user chose belongs to a workspace, which `cwd`
//! (any folder in it) picks; `cwd` may be left out where the id is unique.

use std::path::PathBuf;

use jsonrpsee::proc_macros::rpc;
use schemars::SchemaGenerator;
use serde_json::Value;

use crate::openrpc::api;
use crate::*;

pub(crate) const DESCRIPTIONS: &[fn(&mut SchemaGenerator) -> Vec<Value>] = &[
    daemon_methods,
    session_methods,
    script_methods,
    history_methods,
    change_methods,
    verify_methods,
    verify_status_methods,
    fallow::fallow_methods,
    analysis_methods,
    provider_methods,
    project_methods,
    extension_methods,
    editor_methods,
    editor_review_methods,
    workflow_methods,
];

api! {
    #[rpc(server, client)]
    /// The daemon itself.
    trait DaemonApi, described by daemon_methods {
        /// Says which build answers. This call never changes.
        "hello" => fn hello(&self) -> Hello;
        /// Says what the daemon is doing.
        "daemon.status" => fn daemon_status(&self) -> DaemonStatus;
        /// Stops the daemon: now, or with `gently`, once no turn or job is running. This call never changes.
        "daemon.stop" => fn daemon_stop(&self, gently: Option<bool>) -> Stopping;
        /// Tries out the database, the config, the provider and all else that a prompt from `world` would need.
        "daemon.doctor" => fn doctor(&self, world: World) -> Vec<Diagnosis>;
        /// Returns this document.
        "rpc.discover" => fn discover(&self) -> Value;
    }
}

api! {
    #[rpc(server, client)]
    /// Working in a session.
    trait SessionApi, described by session_methods {
        /// Gives a prompt to `session`, which is created if need be, or to a new one. Returns once it is
        /// stored; attach to follow it.
        "session.prompt" => fn prompt(
            &self, text: String, world: World, session: Option<String>, options: Option<PromptOptions>
        ) -> Accepted;
        /// Returns `session`, creating it if need be; else with `latest`, the workspace's latest chat; else
        /// a new one. A session with no events is not listed.
        "session.open" => fn open(&self, cwd: PathBuf, session: Option<String>, latest: Option<bool>) -> SessionDetail;
        /// Returns a session's present state.
        "session.get" => fn get(&self, session: String, cwd: Option<PathBuf>) -> SessionDetail;
        /// Cancels one prompt, or else the running turn and all that wait. Returns the prompts that it cancelled.
        "session.cancel" => fn cancel(&self, session: String, cwd: Option<PathBuf>, prompt: Option<String>) -> Vec<String>;
        /// Answers the approval for `call`, or the only one that is pending, and returns it. The first answer wins.
        "session.answer" => fn answer(
            &self, session: String, cwd: Option<PathBuf>, call: Option<String>, answer: Answer
        ) -> Approval;
        /// Stops a job and all of its processes.
        "job.stop" => fn stop_job(&self, session: String, cwd: Option<PathBuf>, job: u32) -> Job;
    }
    streams {
        /// Sends every event after the `seq` in `after` (0 if absent), then each new one. With `live`
        /// false, it leaves out the events that are not stored. It ends if the session is deleted.
        "session.attach", "session.event", "session.detach" => fn attach(
            &self, session: String, cwd: Option<PathBuf>, after: Option<u64>, live: Option<bool>
        ) -> Record;
    }
}

api! {
    #[rpc(server, client)]
    /// Finding and tidying sessions.
    trait HistoryApi, described by history_methods {
        /// Lists the sessions of the workspace, or with no `cwd` of all, the latest first.
        "session.list" => fn list(&self, cwd: Option<PathBuf>) -> Vec<SessionInfo>;
        /// Finds up to 50 sessions that hold all the words of `text`, in the workspace or in all.
        "session.search" => fn search(&self, text: String, cwd: Option<PathBuf>) -> Vec<SearchHit>;
        /// Sets a session's title.
        "session.rename" => fn rename(&self, session: String, cwd: Option<PathBuf>, title: String) -> SessionInfo;
        /// Copies a session's finished turns into a new session.
        "session.fork" => fn fork(&self, session: String, cwd: Option<PathBuf>) -> SessionInfo;
        /// Deletes idle sessions and wipes their text from the disk. If one is busy, none is deleted.
        "session.delete" => fn delete(&self, sessions: Vec<String>, cwd: Option<PathBuf>) -> Vec<SessionInfo>;
        /// Lists the ids of the workspace's sessions that have no turn, job or worktree, and so can be deleted.
        "session.deletable" => fn deletable(&self, cwd: PathBuf) -> Vec<String>;
        /// Lists up to 1,000 prompts of the workspace's chats, the latest first. A shell command starts with `!`.
        "session.prompts" => fn prompts(&self, cwd: PathBuf) -> Vec<String>;
        /// Sums up tokens and cost over the last `days` days (30 if absent).
        "usage.report" => fn usage(&self, world: World, days: Option<u32>) -> UsageReport;
    }
}

api! {
    #[rpc(server, client)]
    /// What sessions did to files. With no `session`, each call means the workspace's latest that changed any.
    trait ChangeApi, described by change_methods {
        /// Returns what the session changed and has not undone, in all or in one turn. Secrets are masked as
        /// they would be for a prompt from `world`.
        "change.list" => fn changes(&self, world: World, session: Option<String>, turn: Option<u32>) -> SessionChanges;
        /// Lists the turns of the conversation.
        "change.turns" => fn turns(&self, cwd: PathBuf, session: Option<String>) -> Vec<TurnInfo>;
        /// Takes back a turn's changes by three-way merge. A file that conflicts is left alone.
        "change.undo" => fn undo(&self, cwd: PathBuf, session: Option<String>, options: Option<UndoOptions>) -> Reverted;
        /// Takes back the last undo.
        "change.redo" => fn redo(&self, cwd: PathBuf, session: Option<String>) -> Reverted;
        /// Takes the conversation back to just before a turn, and returns that turn. Files stay as they are.
        "session.rewind" => fn rewind(&self, cwd: PathBuf, session: String, turn: u32) -> TurnInfo;
        /// Merges the worktree's changes into the main checkout and removes it. If any file conflicts, nothing happens.
        "worktree.apply" => fn apply_worktree(&self, world: World, session: Option<String>) -> Reverted;
        /// Removes the worktree, with its changes.
        "worktree.drop" => fn drop_worktree(&self, world: World, session: Option<String>) -> Worktree;
    }
}

api! {
    #[rpc(server, client)]
    /// Models and who serves them.
    trait ProviderApi, described by provider_methods {
        /// Lists the providers in the user's config.
        "provider.list" => fn providers(&self) -> Providers;
        /// Adds or changes a provider in the user's config, and makes it active.
        "provider.set" => fn set_provider(&self, change: ProviderChange) -> ProviderInfo;
        /// Makes a configured provider active.
        "provider.switch" => fn switch_provider(&self, provider: String) -> Providers;
        /// Removes a provider. If it was active, another becomes so.
        "provider.remove" => fn remove_provider(&self, provider: String) -> Providers;
        /// Says which model a prompt from `world` would use.
        "provider.choice" => fn model_choice(&self, world: World, request: Option<ModelRequest>) -> ModelChoice;
        /// Lists the models of a provider as it would be after `change`, which is not stored.
        "provider.models" => fn models(&self, world: World, change: ProviderChange) -> Vec<String>;
    }
    streams {
        /// Has Ollama download the model in `change`.
        "provider.pull", "provider.progress", "provider.cancelPull" => fn pull(
            &self, world: World, change: ProviderChange
        ) -> PullProgress;
    }
}

api! {
    #[rpc(server, client)]
    /// The project around `cwd`. All worktrees of a repository share its memories and rules.
    trait ProjectApi, described by project_methods {
        /// Lists the memories, the oldest first.
        "memory.list" => fn memories(&self, cwd: PathBuf) -> Vec<Memory>;
        /// Stores a memory.
        "memory.add" => fn add_memory(&self, world: World, content: String) -> Memory;
        /// Deletes one memory.
        "memory.delete" => fn delete_memory(&self, cwd: PathBuf, id: i64) -> Memory;
        /// Deletes all the memories, and returns how many there were.
        "memory.clear" => fn clear_memories(&self, cwd: PathBuf) -> usize;
        /// Lists the rules in force.
        "rule.list" => fn rules(&self, cwd: PathBuf) -> Vec<Rule>;
        /// Removes a rule that the answer `always` stored.
        "rule.remove" => fn remove_rule(&self, cwd: PathBuf, rule: String) -> Rule;
        /// Lists what the repository supplies that needs trust.
        "trust.list" => fn trust_items(&self, cwd: PathBuf) -> Vec<TrustItem>;
        /// Of the listed items, trusts those with these digests. With none, takes back all trust in the repository.
        "trust.set" => fn set_trust(&self, cwd: PathBuf, digests: Vec<String>) -> Vec<TrustItem>;
        /// Lists up to 100,000 files below `cwd` that are not ignored, relative to it.
        "workspace.files" => fn files(&self, cwd: PathBuf) -> Vec<String>;
    }
}
