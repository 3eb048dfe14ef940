// Generated from `rpc.discover`. Do not edit: run `cargo build && node protocol/sdk/generate.js`.

/** The version of the protocol that these types describe. */
export const PROTOCOL = 1;

/** The call that ends each stream. */
export const STREAM_ENDINGS = {
  "session.attach": "session.detach",
  "tool.serve": "tool.withdraw",
  "verify.run": "verify.cancel",
  "verify.watch": "verify.unwatch",
  "fallow.run": "fallow.cancel",
  "repo.clone": "repo.cancelClone",
  "provider.pull": "provider.cancelPull",
  "ide.watch": "ide.unwatch",
  "workspace.watch": "workspace.unwatch"
} as const;

export interface Methods {
  /**
   * Says which build answers. This call never changes.
   */
  hello: {
    params: {
      [k: string]: never;
    };
    result: Hello;
  };
  /**
   * Says what the daemon is doing.
   */
  "daemon.status": {
    params: {
      [k: string]: never;
    };
    result: DaemonStatus;
  };
  /**
   * Stops the daemon: now, or with `gently`, once no turn or job is running. This call never changes.
   */
  "daemon.stop": {
    params: {
      gently?: boolean | null;
    };
    result: Stopping;
  };
  /**
   * Tries out the database, the config, the provider and all else that a prompt from `world` would need.
   */
  "daemon.doctor": {
    params: {
      world: World;
    };
    result: Diagnosis[];
  };
  /**
   * Returns this document.
   */
  "rpc.discover": {
    params: {
      [k: string]: never;
    };
    result: unknown;
  };
  /**
   * Gives a prompt to `session`, which is created if need be, or to a new one. Returns once it is stored; attach to follow it.
   */
  "session.prompt": {
    params: {
      text: string;
      world: World;
      session?: string | null;
      options?: PromptOptions | null;
    };
    result: Accepted;
  };
  /**
   * Returns `session`, creating it if need be; else with `latest`, the workspace's latest chat; else a new one. A session with no events is not listed.
   */
  "session.open": {
    params: {
      cwd: string;
      session?: string | null;
      latest?: boolean | null;
    };
    result: SessionDetail;
  };
  /**
   * Returns a session's present state.
   */
  "session.get": {
    params: {
      session: string;
      cwd?: string | null;
    };
    result: SessionDetail;
  };
  /**
   * Cancels one prompt, or else the running turn and all that wait. Returns the prompts that it cancelled.
   */
  "session.cancel": {
    params: {
      session: string;
      cwd?: string | null;
      prompt?: string | null;
    };
    result: string[];
  };
  /**
   * Answers the approval for `call`, or the only one that is pending, and returns it. The first answer wins.
   */
  "session.answer": {
    params: {
      session: string;
      cwd?: string | null;
      call?: string | null;
      answer: Answer;
    };
    result: Approval;
  };
  /**
   * Stops a job and all of its processes.
   */
  "job.stop": {
    params: {
      session: string;
      cwd?: string | null;
      job: number;
    };
    result: Job;
  };
  /**
   * Returns a prompt's result so far, as `lens --dev` prints it.
   */
  "session.report": {
    params: {
      prompt: string;
    };
    result: Report;
  };
  /**
   * Gives the result of a call from `tool.serve`. Returns whether it was still awaited.
   */
  "tool.answer": {
    params: {
      id: number;
      text: string;
      failed?: boolean | null;
    };
    result: boolean;
  };
  /**
   * Lists the sessions of the workspace, or with no `cwd` of all, the latest first.
   */
  "session.list": {
    params: {
      cwd?: string | null;
    };
    result: SessionInfo[];
  };
  /**
   * Finds up to 50 sessions that hold all the words of `text`, in the workspace or in all.
   */
  "session.search": {
    params: {
      text: string;
      cwd?: string | null;
    };
    result: SearchHit[];
  };
  /**
   * Sets a session's title.
   */
  "session.rename": {
    params: {
      session: string;
      cwd?: string | null;
      title: string;
    };
    result: SessionInfo;
  };
  /**
   * Copies a session's finished turns into a new session.
   */
  "session.fork": {
    params: {
      session: string;
      cwd?: string | null;
    };
    result: SessionInfo;
  };
  /**
   * Deletes idle sessions and wipes their text from the disk. If one is busy, none is deleted.
   */
  "session.delete": {
    params: {
      sessions: string[];
      cwd?: string | null;
    };
    result: SessionInfo[];
  };
  /**
   * Lists the ids of the workspace's sessions that have no turn, job or worktree, and so can be deleted.
   */
  "session.deletable": {
    params: {
      cwd: string;
    };
    result: string[];
  };
  /**
   * Lists up to 1,000 prompts of the workspace's chats, the latest first. A shell command starts with `!`.
   */
  "session.prompts": {
    params: {
      cwd: string;
    };
    result: string[];
  };
  /**
   * Sums up tokens and cost over the last `days` days (30 if absent).
   */
  "usage.report": {
    params: {
      world: World;
      days?: number | null;
    };
    result: UsageReport;
  };
  /**
   * Returns what the session changed and has not undone, in all or in one turn. Secrets are masked as they would be for a prompt from `world`.
   */
  "change.list": {
    params: {
      world: World;
      session?: string | null;
      turn?: number | null;
    };
    result: SessionChanges;
  };
  /**
   * Lists the turns of the conversation.
   */
  "change.turns": {
    params: {
      cwd: string;
      session?: string | null;
    };
    result: TurnInfo[];
  };
  /**
   * Takes back a turn's changes by three-way merge. A file that conflicts is left alone.
   */
  "change.undo": {
    params: {
      cwd: string;
      session?: string | null;
      options?: UndoOptions | null;
    };
    result: Reverted;
  };
  /**
   * Takes back the last undo.
   */
  "change.redo": {
    params: {
      cwd: string;
      session?: string | null;
    };
    result: Reverted;
  };
  /**
   * Takes the conversation back to just before a turn, and returns that turn. Files stay as they are.
   */
  "session.rewind": {
    params: {
      cwd: string;
      session: string;
      turn: number;
    };
    result: TurnInfo;
  };
  /**
   * Merges the worktree's changes into the main checkout and removes it. If any file conflicts, nothing happens.
   */
  "worktree.apply": {
    params: {
      world: World;
      session?: string | null;
    };
    result: Reverted;
  };
  /**
   * Removes the worktree, with its changes.
   */
  "worktree.drop": {
    params: {
      world: World;
      session?: string | null;
    };
    result: Worktree;
  };
  /**
   * Lists the ids of the stages that are configured or built in.
   */
  "verify.stages": {
    params: {
      cwd: string;
    };
    result: string[];
  };
  /**
   * Returns the JSON Schema of the verify config.
   */
  "verify.schema": {
    params: {
      [k: string]: never;
    };
    result: unknown;
  };
  /**
   * Compares the files with those that were checked. It runs no check.
   */
  "verify.status": {
    params: {
      world: World;
      session?: string | null;
    };
    result: Verification;
  };
  /**
   * Lists the local and remote branches, the latest first.
   */
  "fallow.branches": {
    params: {
      world: World;
    };
    result: string[];
  };
  /**
   * Measures the code, and sets a model to explore it with tools that only read.
   */
  "analysis.start": {
    params: {
      world: World;
      scope?: AnalysisScope | null;
      model?: ModelRequest | null;
    };
    result: AnalysisStarted;
  };
  /**
   * Asks a model that has run out of steps for what it has found so far.
   */
  "analysis.conclude": {
    params: {
      world: World;
      session: string;
      model?: ModelRequest | null;
    };
    result: Accepted;
  };
  /**
   * Returns what the session's last turn found, with each quotation checked against its file as that is now.
   */
  "analysis.result": {
    params: {
      world: World;
      session: string;
    };
    result: Assessment;
  };
  /**
   * Writes a review as Markdown.
   */
  "analysis.markdown": {
    params: {
      survey: Survey;
      assessment: Assessment;
    };
    result: string;
  };
  /**
   * Writes a review as a PDF, in base64.
   */
  "analysis.pdf": {
    params: {
      survey: Survey;
      assessment: Assessment;
    };
    result: string;
  };
  /**
   * Lists the providers in the user's config.
   */
  "provider.list": {
    params: {
      [k: string]: never;
    };
    result: Providers;
  };
  /**
   * Adds or changes a provider in the user's config, and makes it active.
   */
  "provider.set": {
    params: {
      change: ProviderChange;
    };
    result: ProviderInfo;
  };
  /**
   * Makes a configured provider active.
   */
  "provider.switch": {
    params: {
      provider: string;
    };
    result: Providers;
  };
  /**
   * Removes a provider. If it was active, another becomes so.
   */
  "provider.remove": {
    params: {
      provider: string;
    };
    result: Providers;
  };
  /**
   * Says which model a prompt from `world` would use.
   */
  "provider.choice": {
    params: {
      world: World;
      request?: ModelRequest | null;
    };
    result: ModelChoice;
  };
  /**
   * Lists the models of a provider as it would be after `change`, which is not stored.
   */
  "provider.models": {
    params: {
      world: World;
      change: ProviderChange;
    };
    result: string[];
  };
  /**
   * Lists the memories, the oldest first.
   */
  "memory.list": {
    params: {
      cwd: string;
    };
    result: Memory[];
  };
  /**
   * Stores a memory.
   */
  "memory.add": {
    params: {
      world: World;
      content: string;
    };
    result: Memory;
  };
  /**
   * Deletes one memory.
   */
  "memory.delete": {
    params: {
      cwd: string;
      id: number;
    };
    result: Memory;
  };
  /**
   * Deletes all the memories, and returns how many there were.
   */
  "memory.clear": {
    params: {
      cwd: string;
    };
    result: number;
  };
  /**
   * Lists the rules in force.
   */
  "rule.list": {
    params: {
      cwd: string;
    };
    result: Rule[];
  };
  /**
   * Removes a rule that the answer `always` stored.
   */
  "rule.remove": {
    params: {
      cwd: string;
      rule: string;
    };
    result: Rule;
  };
  /**
   * Lists what the repository supplies that needs trust.
   */
  "trust.list": {
    params: {
      cwd: string;
    };
    result: TrustItem[];
  };
  /**
   * Of the listed items, trusts those with these digests. With none, takes back all trust in the repository.
   */
  "trust.set": {
    params: {
      cwd: string;
      digests: string[];
    };
    result: TrustItem[];
  };
  /**
   * Lists up to 100,000 files below `cwd` that are not ignored, relative to it.
   */
  "workspace.files": {
    params: {
      cwd: string;
    };
    result: string[];
  };
  /**
   * Lists the MCP servers that a prompt from `world` would have, starting those that are not running.
   */
  "mcp.list": {
    params: {
      world: World;
    };
    result: McpServers;
  };
  /**
   * Adds a server to the user's config. `server` is an entry of `mcpServers`.
   */
  "mcp.add": {
    params: {
      name: string;
      server?: unknown;
    };
    result: null;
  };
  /**
   * Removes a server from the user's config.
   */
  "mcp.remove": {
    params: {
      name: string;
    };
    result: null;
  };
  /**
   * Lists the skills that a prompt from `world` would have.
   */
  "skills.list": {
    params: {
      world: World;
    };
    result: SkillList;
  };
  /**
   * Lists the custom commands, skills among them. `session.prompt` expands a text that starts with one.
   */
  "commands.list": {
    params: {
      world: World;
    };
    result: CommandList;
  };
  /**
   * Attaches this connection to the workspace around the folder `workspace`, as the editor named `ide`, and says which file is active there, if any. `file` is absolute, or relative to `workspace`. Lines count from 1 and include both ends.
   */
  "ide.context": {
    params: {
      ide: string;
      workspace: string;
      file?: string | null;
      startLine?: number | null;
      endLine?: number | null;
    };
    result: Editor;
  };
  /**
   * Detaches this connection from one workspace.
   */
  "ide.leave": {
    params: {
      workspace: string;
    };
    result: null;
  };
  /**
   * Names all the files that have unsaved changes, by absolute paths. Lens does not write to them.
   */
  "ide.unsaved": {
    params: {
      files: string[];
    };
    result: null;
  };
  /**
   * Says that a file is about to be saved. Wait for the answer, save, and call `ide.saved`.
   */
  "ide.saving": {
    params: {
      file: string;
    };
    result: null;
  };
  /**
   * Says that a file was saved, so that no running command is blamed for the change.
   */
  "ide.saved": {
    params: {
      file: string;
    };
    result: null;
  };
  /**
   * Gives all the errors that the editor now finds in a file.
   */
  "ide.errors": {
    params: {
      file: string;
      errors: EditorError[];
    };
    result: null;
  };
  /**
   * Lists the editors that are attached to the workspace.
   */
  "ide.list": {
    params: {
      cwd: string;
    };
    result: Editor[];
  };
  /**
   * Has the workspace's sessions heed one editor for as long as it is attached, or with no `editor`, none.
   */
  "ide.use": {
    params: {
      cwd: string;
      editor?: number | null;
    };
    result: Editor[];
  };
  /**
   * Opens a review for `session`, else for the latest chat. It takes over the comments of one that is open.
   */
  "ide.review.open": {
    params: {
      world: World;
      session?: string | null;
      scope?: EditorReviewScope | null;
    };
    result: EditorReview;
  };
  /**
   * Returns the workspace's review, if one is open.
   */
  "ide.review.get": {
    params: {
      cwd: string;
    };
    result: EditorReview | null;
  };
  /**
   * Returns the old side of a file, in base64 and with nothing masked. The new side is the file itself.
   */
  "ide.review.original": {
    params: {
      world: World;
      review: string;
      path: string;
    };
    result: string;
  };
  /**
   * Stores a comment, with the diff around it as it is now.
   */
  "ide.review.comment": {
    params: {
      world: World;
      review: string;
      draft: CommentDraft;
    };
    result: ReviewComment;
  };
  /**
   * Changes a comment's text.
   */
  "ide.review.edit": {
    params: {
      world: World;
      review: string;
      comment: number;
      text: string;
    };
    result: ReviewComment;
  };
  /**
   * Removes a comment.
   */
  "ide.review.remove": {
    params: {
      review: string;
      comment: number;
    };
    result: null;
  };
  /**
   * Closes the review, and gives its comments to its session as a prompt from an editor.
   */
  "ide.review.submit": {
    params: {
      world: World;
      review: string;
      summary?: string | null;
    };
    result: Accepted;
  };
  /**
   * Closes the review and drops its comments.
   */
  "ide.review.cancel": {
    params: {
      review: string;
    };
    result: null;
  };
  /**
   * Returns those of `paths`, which start from the workspace's root, that are named as files of secrets are.
   */
  "commit.secrets": {
    params: {
      cwd: string;
      paths: string[];
    };
    result: string[];
  };
  /**
   * Makes a session's uncommitted changes to `paths`, and nobody else's, in `folder`. The caller has checked out HEAD's versions of those files there, since only its git may run the repository's filters.
   */
  "commit.replay": {
    params: {
      cwd: string;
      session: string;
      folder: string;
      paths: string[];
    };
    result: Replayed;
  };
  /**
   * Asks for a commit message for the change to `tree`, which `git write-tree` gives, from the commit or tree `base`. The model is told what was asked of the session `source`.
   */
  "commit.draft": {
    params: {
      world: World;
      base: string;
      tree: string;
      source?: string | null;
      model?: ModelRequest | null;
    };
    result: Accepted;
  };
  /**
   * Asks the session for another message: a corrected one, or else one that follows `advice`.
   */
  "commit.redraft": {
    params: {
      world: World;
      session: string;
      advice?: string | null;
      model?: ModelRequest | null;
    };
    result: Accepted;
  };
  /**
   * Returns the message that the session's last turn wrote, cleaned. One that is unfit is an invalid-params error.
   */
  "commit.message": {
    params: {
      session: string;
      cwd?: string | null;
    };
    result: CommitMessage;
  };
  /**
   * Returns a page of the history, the latest commit first.
   */
  "timeline.list": {
    params: {
      world: World;
      query?: TimelineQuery | null;
    };
    result: TimelinePage;
  };
  /**
   * Describes one commit, against its first parent.
   */
  "timeline.show": {
    params: {
      world: World;
      commit: string;
      diff?: boolean | null;
    };
    result: CommitDetail;
  };
  /**
   * Counts the commits of the 52 weeks, or in a younger history the days, that end with HEAD's.
   */
  "timeline.activity": {
    params: {
      world: World;
    };
    result: Activity;
  };
  /**
   * Asks a model that may only read about `commit`, or else about the history. With `session`, it follows up an earlier question.
   */
  "timeline.ask": {
    params: {
      world: World;
      question: string;
      commit?: string | null;
      session?: string | null;
      model?: ModelRequest | null;
    };
    result: Accepted;
  };
  /**
   * Has a model find the cause of a command's failure, and fix it. With `session`, it knows of the earlier tries.
   */
  "run.fix": {
    params: {
      world: World;
      failure: Failure;
      session?: string | null;
      model?: ModelRequest | null;
    };
    result: Accepted;
  };
}

export interface Streams {
  /**
   * Sends every event after the `seq` in `after` (0 if absent), then each new one. With `live` false, it leaves out the events that are not stored. It ends if the session is deleted.
   */
  "session.attach": {
    params: {
      session: string;
      cwd?: string | null;
      after?: number | null;
      live?: boolean | null;
    };
    item: SessionEvent;
  };
  /**
   * Adds tools to the prompt that this connection then sends with this `key`, and sends their calls. Once the stream has ended, those calls fail.
   */
  "tool.serve": {
    params: {
      key: string;
      tools: ClientTool[];
    };
    item: ClientCall;
  };
  /**
   * Runs the checks, in the worktree of `session` if it has one, and records the result.
   */
  "verify.run": {
    params: {
      world: World;
      session?: string | null;
      request?: VerifyRequest | null;
    };
    item: Progress;
  };
  /**
   * Sends the status now, and again whenever it changes, whoever changed the files.
   */
  "verify.watch": {
    params: {
      world: World;
      session?: string | null;
    };
    item: Verification;
  };
  /**
   * Runs Fallow, in the worktree of `session` if it has one. Its fixes are recorded in `session`, or in a new one.
   */
  "fallow.run": {
    params: {
      world: World;
      session?: string | null;
      request: FallowRequest;
    };
    item: Progress2;
  };
  /**
   * Clones a repository into Lens's home, or brings an earlier clone up to date. Unsubscribing stops it.
   */
  "repo.clone": {
    params: {
      world: World;
      url: string;
    };
    item: CloneStep;
  };
  /**
   * Has Ollama download the model in `change`.
   */
  "provider.pull": {
    params: {
      world: World;
      change: ProviderChange;
    };
    item: PullProgress;
  };
  /**
   * Sends what `ide.list` returns, now and whenever it changes.
   */
  "ide.watch": {
    params: {
      cwd: string;
    };
    item: Editor[];
  };
  /**
   * Sends the workspace's sessions and its review, now and whenever their state changes.
   */
  "workspace.watch": {
    params: {
      cwd: string;
    };
    item: WorkspaceOverview;
  };
}

/**
 * One executable. Of any two, at most one is newer, so they never replace each other in turn.
 */
export interface Hello {
  version: string;
  /**
   * When the executable was written, in milliseconds since 1970. It orders builds of one version.
   */
  built: number;
  protocol: number;
  pid: number;
}

export interface DaemonStatus {
  pid: number;
  version: string;
  socket: string;
  log: string;
  clients: number;
  /**
   * The sessions that have a turn or a job running.
   */
  busy: string[];
}

export interface Stopping {
  /**
   * Whether the daemon is exiting now. If not, it exits once `busy` have finished.
   */
  stopping: boolean;
  busy: string[];
}

/**
 * Where a client stands. A turn's tools, keys and proxy settings all come from here. It is never stored.
 */
export interface World {
  /**
   * An absolute path.
   */
  cwd: string;
  env?: {
    [k: string]: string;
  };
  /**
   * 0o022 if absent.
   */
  umask?: number;
}

/**
 * The state of one thing that Lens depends on.
 */
export interface Diagnosis {
  name: string;
  status: Health;
  /**
   * What was found and, unless all is well, what to do.
   */
  detail: string;
}

export type Health = "ok" | "limited" | "broken";

/**
 * Overrides the configured choice of model.
 */
export interface PromptOptions {
  /**
   * Becomes the prompt's id. A second call with the same key returns the first one's answer.
   */
  key?: string | null;
  action?: Action;
  /**
   * With no `session`: use the workspace's latest chat, if it has one.
   */
  latest?: boolean;
  /**
   * Join the running turn at its next step instead of waiting for it to end. A prompt in a
   * narrower mode than that turn's waits all the same.
   */
  steer?: boolean;
  /**
   * Cancel this prompt if this connection closes.
   */
  owned?: boolean;
  /**
   * Use the environment, folder and model of the session's last prompt from a terminal, while the daemon
   * has them in memory.
   */
  fromEditor?: boolean;
  /**
   * Give the session a git worktree of its own, in which this and its later turns run.
   */
  worktree?: boolean;
  /**
   * If the turn changes files, run the checks before it ends, and hand failures back to the model.
   */
  verify?: boolean;
  mode?: Mode;
  approvals?: Approvals;
  /**
   * Folders that count as part of the workspace.
   */
  addDirs?: string[];
  /**
   * Offer only these tools.
   */
  tools?: string[] | null;
  /**
   * Tools that are HTTP endpoints, as the text of a JSON file.
   */
  runtimeTools?: Upload | null;
  /**
   * Run those tools without asking.
   */
  runtimeToolsApproved?: boolean;
  /**
   * More MCP servers, by name, each as in the config's `mcpServers`.
   */
  mcpServers?: {
    [k: string]: unknown;
  };
  provider?: string | null;
  model?: string | null;
  effort?: Effort | null;
  /**
   * Text files and images for the model.
   */
  files?: Upload[];
  /**
   * A JSON Schema that the final reply must satisfy.
   */
  schema?: unknown;
  /**
   * The most model requests that the turn may make.
   */
  maxSteps?: number | null;
  maxCostUsd?: number | null;
  /**
   * Counted from when the prompt is accepted, so it includes any wait in the queue.
   */
  timeoutSecs?: number | null;
}

/**
 * What a prompt asks of the session.
 */
export type Action = "message" | "resume" | "compact" | "shell";

/**
 * What may run without asking, from the narrowest to the widest.
 */
export type Mode = "plan" | "ask" | "auto" | "edit" | "sandbox" | "force-all";

/**
 * What happens to a call that needs permission.
 */
export type Approvals = "deny" | "ask";

/**
 * A file that the client has read.
 */
export interface Upload {
  name: string;
  base64: string;
}

/**
 * How hard a reasoning model thinks. Each provider maps it to the nearest level that it has.
 */
export type Effort = "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

export interface Accepted {
  session: SessionInfo;
  /**
   * The prompt's id.
   */
  prompt: string;
  /**
   * The `seq` of its `prompt` event.
   */
  seq: number;
  /**
   * Whether it waits behind another turn.
   */
  queued: boolean;
}

export interface SessionInfo {
  id: string;
  title: string;
  state: SessionState;
  /**
   * Pass it as `cwd`, with `id`, to name this session from anywhere.
   */
  workspace: string;
  /**
   * When its last event was stored, in milliseconds since 1970.
   */
  updated: number;
  lastSeq: number;
}

export type SessionState = ("idle" | "running") | "waiting";

/**
 * A session as of `lastSeq`. Attaching after that `seq` keeps all of it current.
 */
export interface SessionDetail {
  id: string;
  title: string;
  state: SessionState;
  /**
   * Pass it as `cwd`, with `id`, to name this session from anywhere.
   */
  workspace: string;
  /**
   * When its last event was stored, in milliseconds since 1970.
   */
  updated: number;
  lastSeq: number;
  /**
   * The running turn, else the last one.
   */
  turn?: TurnStart | null;
  approvals: Approval[];
  /**
   * Prompts that wait. In an idle session they are held from before a restart, until a resume.
   */
  queue: Prompt[];
  jobs: Job[];
  worktree?: Worktree | null;
  usage: Usage;
  /**
   * About how many tokens of the model's window are in use.
   */
  contextTokens: number;
}

export interface TurnStart {
  prompt: string;
  provider: string;
  model: string;
  contextWindow: number;
  mode: Mode;
  cwd: string;
  /**
   * The workspace's root, or that of the session's worktree.
   */
  root: string;
}

/**
 * What the user is shown of a call.
 */
export interface Approval {
  /**
   * The call's id.
   */
  call: string;
  tool: string;
  kind: ToolKind;
  /**
   * The command, path, URL or text that the call is about.
   */
  description: string;
  /**
   * Why it has to be asked.
   */
  reason: string;
  /**
   * The unified diff that a write would apply.
   */
  diff?: string | null;
  /**
   * The rules that the answer `always` would store for this project. With none, it is not on offer.
   */
  always?: string[];
}

/**
 * What sort of thing a call does, so that a client can draw a tool that it has never met.
 */
export type ToolKind = "read" | "write" | "run" | "network" | "memory" | "delegate" | "other";

export interface Prompt {
  /**
   * The prompt's id.
   */
  prompt: string;
  text: string;
  /**
   * What the model reads instead, if `text` names a custom command.
   */
  expansion?: string | null;
  /**
   * The session whose model wrote it, if it is a delegated task.
   */
  parent?: string | null;
  action: Action;
  mode: Mode;
  files?: Attachment[];
}

export interface Attachment {
  name: string;
  content: Content;
}

export type Content =
  | {
      text: string;
    }
  | {
      image: Image;
    };

export interface Image {
  mediaType: string;
  base64: string;
}

/**
 * A command that outlives the call that started it.
 */
export interface Job {
  /**
   * Counts from 1 in each session.
   */
  id: number;
  command: string;
}

/**
 * A git worktree in which a session's turns run.
 */
export interface Worktree {
  path: string;
  /**
   * The commit that it started from.
   */
  base: string;
}

export interface Usage {
  /**
   * All input, `cachedTokens` included.
   */
  inputTokens: number;
  cachedTokens: number;
  /**
   * All output, reasoning included.
   */
  outputTokens: number;
  /**
   * Null if the price of any of it is unknown.
   */
  costUsd?: number | null;
}

export interface Answer {
  decision: Decision;
  /**
   * For a denial: what the model is told.
   */
  reason?: string | null;
}

export type Decision = "allow" | "always" | "deny";

export type SessionEvent = {
  /**
   * Counts from 1 in each session, with no gaps. `delta` and `clients` are not stored and have none.
   */
  seq?: number | null;
  /**
   * Milliseconds since 1970.
   */
  time?: number | null;
} & (
  | ({
      type: "prompt";
    } & Prompt)
  | ({
      type: "turnStarted";
    } & TurnStart)
  | {
      type: "steered";
      prompt: string;
    }
  | ({
      type: "prefix";
    } & Prefix)
  | ({
      type: "note";
    } & Note)
  | {
      type: "notice";
      text: string;
    }
  | ({
      type: "reply";
    } & Reply)
  | {
      type: "retry";
      attempt: number;
      waitMs: number;
      reason: string;
    }
  | ({
      type: "approvalRequested";
    } & Approval)
  | {
      type: "approvalAnswered";
      call: string;
      answer: Answer;
    }
  | ({
      type: "toolStarted";
    } & CallView)
  | ({
      type: "toolFinished";
    } & ToolResult)
  | {
      type: "delegated";
      call: string;
      session: string;
    }
  | ({
      type: "delegationEnded";
    } & DelegationEnd)
  | {
      type: "userRan";
      command: string;
    }
  | ({
      type: "changed";
    } & Recorded)
  | ({
      type: "reverting";
    } & Reversal)
  | {
      type: "reverted";
      skipped: Skipped[];
    }
  | {
      type: "rewound";
      turn: number;
    }
  | ({
      type: "worktreeOpened";
    } & Worktree)
  | {
      type: "worktreeClosed";
    }
  | ({
      type: "jobStarted";
    } & Job)
  | {
      type: "jobEnded";
      job: Job;
      /**
       * How it ended, such as "exit code 1".
       */
      how: string;
    }
  | {
      type: "summarised";
      model: string;
      usage: Usage;
    }
  | {
      type: "compacted";
      summary: string;
      kept: number;
    }
  | {
      type: "withdrawn";
      part: HistoryPart;
    }
  | ({
      type: "verification";
    } & Verification)
  | ({
      type: "turnEnded";
    } & TurnEnd)
  | ({
      type: "delta";
    } & Delta)
  | {
      type: "clients";
      count: number;
    }
  | {
      type: "unknown";
    }
);

/**
 * A tool as the model sees it.
 */
export interface ToolSpec {
  name: string;
  description: string;
  /**
   * A JSON Schema with an object at its root.
   */
  parameters: unknown;
}

/**
 * Something that the model has been told, and which state of it. It is told again when that changes.
 */
export interface Topic {
  name: string;
  digest: string;
}

export interface Prefix {
  system: string;
  tools: ToolSpec[];
  /**
   * What `system` tells the model that may change later.
   */
  topics: Topic[];
}

export interface Note {
  text: string;
  topics?: Topic[];
}

export type Block =
  | {
      type: "text";
      text: string;
    }
  | {
      type: "reasoning";
      text: string;
    }
  | ({
      type: "call";
    } & Call);

export interface Call {
  /**
   * Unique in the session, and valid for every provider.
   */
  id: string;
  tool: string;
  /**
   * Always an object.
   */
  args: unknown;
  /**
   * Why the model's arguments could not be read. Such a call never runs, and its `args` are empty.
   */
  invalid?: string | null;
}

export type Stop = ("refusal" | "done") | "length" | "cut";

export interface Reply {
  blocks: Block[];
  stop: Stop;
  /**
   * Absent where Lens itself made the calls, as on a resume.
   */
  usage?: Usage | null;
}

/**
 * What the user is shown of a call.
 */
export interface CallView {
  /**
   * The call's id.
   */
  call: string;
  tool: string;
  kind: ToolKind;
  /**
   * The command, path, URL or text that the call is about.
   */
  description: string;
}

export type ToolStatus = ("ok" | "failed") | "needsPermission" | "denied" | "interrupted";

/**
 * A file as the model last knew it.
 */
export interface FileState {
  /**
   * Absolute, with links resolved.
   */
  path: string;
  /**
   * The SHA-256 of that content. Absent if the file is gone.
   */
  digest?: string | null;
}

/**
 * What the user is shown of a call.
 */
export interface ToolResult {
  /**
   * The call's id.
   */
  call: string;
  tool: string;
  kind: ToolKind;
  /**
   * The command, path, URL or text that the call is about.
   */
  description: string;
  status: ToolStatus;
  /**
   * What the model reads.
   */
  text: string;
  images?: Image[];
  /**
   * The unified diff that a write applied.
   */
  diff?: string | null;
  /**
   * The file that the call read or changed.
   */
  file?: FileState | null;
}

export interface Unapproved {
  call: Call;
  description: string;
  /**
   * The file that it would change, as the child knew it.
   */
  file?: FileState | null;
}

export interface DelegationEnd {
  /**
   * The `delegate` call.
   */
  call: string;
  session: string;
  /**
   * What the child used, if anything. It counts towards this session's total.
   */
  usage?: Usage | null;
  /**
   * The child's calls that needed permission. A resume of this session runs them.
   */
  unapproved: Unapproved[];
}

export interface Change {
  /**
   * Absolute.
   */
  path: string;
  /**
   * Absent where there was nothing at the path.
   */
  before?: Version | null;
  after?: Version | null;
  /**
   * It was only seen to happen while a command ran, so the user may have made it.
   */
  seen?: boolean;
}

/**
 * A file, link or folder at one moment.
 */
export interface Version {
  /**
   * Its kind and permissions, as in `st_mode`.
   */
  mode: number;
  /**
   * Names its content, or a link's target, as git names a blob. The content is never sent to a client.
   */
  content?: string | null;
}

/**
 * A file that was left out, and why.
 */
export interface Skipped {
  path: string;
  reason: string;
}

/**
 * What one call changed.
 */
export interface Recorded {
  changes: Change[];
  /**
   * What changed too, but cannot be undone.
   */
  unrecorded?: Skipped[];
}

export type Direction = "undo" | "redo";

/**
 * What an undo or a redo is about to do. If it is cut short, the next one finishes it.
 */
export interface Reversal {
  direction: Direction;
  /**
   * The changes that it takes back or brings back, by their place among all of the session's.
   */
  covers: number[];
  steps: Change[];
}

export type HistoryPart = "images" | "reasoning" | "unanswered";

export type VerifyStatus = ("failed" | "none") | "passed" | "stale";

/**
 * What the daemon, and no model, says of a workspace's checks.
 */
export interface Verification {
  status: VerifyStatus;
  reason?: string | null;
  /**
   * The session changed the verify config, and so what the status stands for.
   */
  configEdited?: boolean;
}

export type Outcome = ("done" | "cancelled" | "failed") | "limit" | "interrupted";

export interface TurnEnd {
  prompt: string;
  outcome: Outcome;
  /**
   * Unless the outcome is `done`: the cause, and what to do.
   */
  error?: string | null;
  /**
   * The final reply, parsed, if the prompt gave a schema.
   */
  output?: unknown;
}

export type DeltaKind = "text" | "reasoning" | "output";

export interface Delta {
  /**
   * `reply`, or the id of the call whose output this is.
   */
  item: string;
  kind: DeltaKind;
  /**
   * Where `text` starts in this item's text of this kind, in UTF-8 bytes. A new attachment starts
   * again from 0. A command's output skips ahead when it outruns the client.
   */
  offset: number;
  text: string;
}

export interface Report {
  message: string;
  output?: unknown;
  model: string;
  sessionId: string;
  tools: ToolUse[];
  usage: Usage;
  /**
   * The files that the turn changed.
   */
  changes: ChangedFile[];
  verification: Verification;
  /**
   * Commands that the turn started and left running.
   */
  jobs: Job[];
  permissionRequired: PermissionRequired[];
  error?: string | null;
}

export interface ToolUse {
  tool: string;
  args: unknown;
  result: string;
}

export interface ChangedFile {
  path: string;
  /**
   * It was only seen to change while a command ran.
   */
  seen: boolean;
}

export interface PermissionRequired {
  tool: string;
  description: string;
}

/**
 * A tool that runs in a client.
 */
export interface ClientTool {
  name: string;
  description: string;
  /**
   * A JSON Schema with an object at its root.
   */
  parameters: unknown;
  /**
   * It needs no approval, but in ask mode.
   */
  safe?: boolean;
}

export type ClientCall =
  | {
      type: "run";
      /**
       * Counts from 1 on each connection.
       */
      id: number;
      tool: string;
      /**
       * They satisfy the tool's schema.
       */
      args: unknown;
      /**
       * The workspace's root, or that of the session's worktree.
       */
      root: string;
    }
  | {
      type: "cancel";
      id: number;
    };

export interface SearchHit {
  id: string;
  title: string;
  state: SessionState;
  /**
   * Pass it as `cwd`, with `id`, to name this session from anywhere.
   */
  workspace: string;
  /**
   * When its last event was stored, in milliseconds since 1970.
   */
  updated: number;
  lastSeq: number;
  /**
   * The words around one match.
   */
  snippet: string;
}

export interface UsageReport {
  total: UsageRow;
  /**
   * Days are those of the client's time zone, the newest first.
   */
  days: UsageRow[];
  models: UsageRow[];
  sessions: UsageRow[];
}

export interface UsageRow {
  /**
   * The day, model or session.
   */
  name: string;
  /**
   * All input, `cachedTokens` included.
   */
  inputTokens: number;
  cachedTokens: number;
  /**
   * All output, reasoning included.
   */
  outputTokens: number;
  /**
   * Null if the price of any of it is unknown.
   */
  costUsd?: number | null;
  /**
   * The share of the input that came from the provider's cache, from 0 to 1.
   */
  cacheHitRate: number;
}

export interface SessionChanges {
  sessionId: string;
  changes: FileChange[];
  unrecorded: Skipped[];
}

/**
 * The net change to one file, for people to read.
 */
export interface FileChange {
  /**
   * Relative to the workspace's root.
   */
  path: string;
  status: FileStatus;
  /**
   * Its name before a rename.
   */
  from?: string | null;
  /**
   * Some of it was only seen during a command.
   */
  seen: boolean;
  /**
   * In git's format, with secrets masked.
   */
  diff: string;
}

export type FileStatus = "created" | "modified" | "deleted" | "renamed";

export interface TurnInfo {
  /**
   * Counts from 1 in each session.
   */
  turn: number;
  prompt: string;
  /**
   * How many files it changed that have not been undone.
   */
  files: number;
}

export interface UndoOptions {
  /**
   * Instead of the last turn that changed files.
   */
  turn?: number | null;
  /**
   * Every later turn too.
   */
  onwards?: boolean;
  /**
   * Also the changes that were only seen during a command.
   */
  all?: boolean;
  /**
   * Change nothing: only say what would happen.
   */
  preview?: boolean;
}

/**
 * The result of an undo, a redo, a rewind or applying a worktree. Paths are relative to the workspace's root.
 */
export interface Reverted {
  sessionId: string;
  /**
   * For an undo: the turn that it took back.
   */
  turn?: number | null;
  reverted: string[];
  skipped: Skipped[];
  /**
   * Those among `skipped` that were only seen to change, and that `all` would take back.
   */
  unconfirmed: string[];
}

export interface VerifyRequest {
  /**
   * Files and folders to check instead of those that changed.
   */
  paths?: string[];
  mode?: VerifyMode;
  /**
   * Run only this stage, such as `go.test`.
   */
  stage?: string | null;
}

export type VerifyMode = "changed" | "all";

/**
 * A step of a run of checks. Each but `stage` is the last.
 */
export type Progress =
  | ({
      type: "stage";
    } & StageResult)
  | {
      type: "done";
      result: VerifyResult;
    }
  | {
      type: "untrusted";
      item: TrustItem;
    }
  | {
      type: "error";
      message: string;
    };

export type StageStatus = "running" | "passed" | "failed" | "skipped";

export interface StageResult {
  /**
   * As in `go.test`.
   */
  id: string;
  label: string;
  /**
   * The project's folder, relative to the workspace's root.
   */
  folder: string;
  command: string;
  status: StageStatus;
  /**
   * Why it failed or was skipped.
   */
  reason?: string | null;
  durationMs: number;
  /**
   * Stdout and stderr, with secrets masked.
   */
  output: string;
  /**
   * Holds all of the output, if that was cut.
   */
  outputFile?: string | null;
}

/**
 * What the daemon, and no model, says of a workspace's checks.
 */
export interface VerifyResult {
  status: VerifyStatus;
  reason?: string | null;
  /**
   * The session changed the verify config, and so what the status stands for.
   */
  configEdited?: boolean;
  /**
   * The workspace's, or that of the session's worktree.
   */
  root: string;
  stages: StageResult[];
  /**
   * One for each stage that failed.
   */
  findings: Finding[];
}

export interface Finding {
  /**
   * Such as `unused-export`, `security` or a failed stage's id.
   */
  kind: string;
  severity: Severity;
  /**
   * Relative to the workspace's root.
   */
  path: string;
  /**
   * Counts from 1.
   */
  line?: number | null;
  message: string;
  /**
   * What to do about it.
   */
  action?: string | null;
  /**
   * The evidence: a quotation, or a stage's output.
   */
  detail?: string | null;
}

export type Severity = "info" | "warning" | "error";

/**
 * Something that a repository supplies which has no effect until the user accepts it.
 */
export interface TrustItem {
  file: string;
  /**
   * What accepting it would do, a line for each effect.
   */
  effects: string[];
  /**
   * Names this content. Accepting takes the digest, so that it covers exactly what was shown.
   */
  digest: string;
  trusted: boolean;
}

export interface FallowRequest {
  /**
   * A command and its arguments, as in `["audit", "--base", "main"]`.
   */
  args?: string[];
  agreed?: Consent[];
  /**
   * It is not what `rerun` repeats.
   */
  aside?: boolean;
}

/**
 * What a run does only after a yes.
 */
export type Consent = "fix" | "download";

/**
 * A step of a run of checks. Each but `stage` is the last.
 */
export type Progress2 =
  | ({
      type: "stage";
    } & StageResult)
  | {
      type: "done";
      result: FallowOutcome;
    }
  | {
      type: "untrusted";
      item: TrustItem;
    }
  | {
      type: "error";
      message: string;
    };

export type FallowOutcome =
  | ({
      type: "ran";
    } & FallowResult)
  | {
      type: "question";
      consent: Consent;
      about: string;
    };

export interface FallowResult {
  /**
   * What ran, as a shell would be given it.
   */
  command: string;
  /**
   * The verdict and the counts. For a trace, a list or an explanation, all of it.
   */
  summary: string;
  /**
   * An audit failed, or another command found something wrong.
   */
  hasProblems: boolean;
  /**
   * The workspace's, or that of the session's worktree.
   */
  root: string;
  /**
   * The most severe first.
   */
  findings: Finding[];
  /**
   * Holds Fallow's whole report.
   */
  reportFile: string;
  /**
   * The session that holds what the run changed, for `change.undo`.
   */
  sessionId?: string | null;
}

export interface AnalysisScope {
  /**
   * A file or folder in the workspace. If absent: the client's folder, or for a diff, the whole repository.
   */
  path?: string | null;
  /**
   * Only what is not committed, untracked files included.
   */
  changes?: boolean;
  /**
   * Only what has changed since the branch left this ref, committed or not.
   */
  base?: string | null;
}

/**
 * Overrides the configured choice of model.
 */
export interface ModelRequest {
  provider?: string | null;
  model?: string | null;
  effort?: Effort | null;
}

export interface AnalysisStarted {
  accepted: Accepted;
  survey: Survey;
}

/**
 * What Lens has measured, with no model.
 */
export interface Survey {
  /**
   * What is under review, in words.
   */
  subject: string;
  /**
   * Of a diff: those of the files that it changes, as they are now.
   */
  statistics: Statistics;
  diff?: DiffSize | null;
}

export interface Statistics {
  files: number;
  codeLines: number;
  commentLines: number;
  blankLines: number;
  /**
   * With methods. Like `types`, they are known only in the languages of the code map.
   */
  functions: number;
  /**
   * Classes, structs, interfaces, traits, enums and aliases.
   */
  types: number;
  /**
   * The one with the most code first.
   */
  languages: LanguageCounts[];
  /**
   * Time ran out before every file was counted.
   */
  partial?: boolean;
}

export interface LanguageCounts {
  name: string;
  files: number;
  codeLines: number;
  commentLines: number;
  blankLines: number;
  /**
   * With methods. Like `types`, they are known only in the languages of the code map.
   */
  functions: number;
  /**
   * Classes, structs, interfaces, traits, enums and aliases.
   */
  types: number;
}

export interface DiffSize {
  files: number;
  addedLines: number;
  removedLines: number;
}

/**
 * What the model made of the code, less what Lens found to be untrue.
 */
export interface Assessment {
  overview: string;
  /**
   * Each exists.
   */
  importantFolders: PathNote[];
  /**
   * None exists.
   */
  missingConfigs: PathNote[];
  /**
   * The gravest first. A `kind` is `security`, `bug` or `suggestion`, and `detail` is the file's own text.
   */
  findings: Finding[];
  /**
   * How many findings quoted something that is not in their file.
   */
  dropped: number;
}

export interface PathNote {
  /**
   * Relative to the workspace's root.
   */
  path: string;
  note: string;
}

export type CloneStep =
  | {
      type: "progress";
      text: string;
    }
  | ({
      type: "done";
    } & Cloned)
  | {
      type: "failed";
      error: string;
    };

export interface Cloned {
  /**
   * Without any credentials.
   */
  url: string;
  folder: string;
  commit: string;
  /**
   * Why an earlier clone is used as it is.
   */
  stale?: string | null;
}

export interface Providers {
  active?: string | null;
  configured: ProviderInfo[];
  /**
   * The providers that Lens knows by name.
   */
  presets: Preset[];
}

/**
 * A configured provider. It never holds the key.
 */
export interface ProviderInfo {
  provider: string;
  model?: string | null;
  baseUrl?: string | null;
}

export interface Preset {
  name: string;
  /**
   * Absent if the user has to give one.
   */
  baseUrl?: string | null;
  /**
   * The environment variable that may hold its key. Absent if it needs none.
   */
  keyVariable?: string | null;
  defaultModel?: string | null;
}

/**
 * Fields to set on a provider. Those that are absent keep their value.
 */
export interface ProviderChange {
  provider: string;
  model?: string | null;
  apiKey?: string | null;
  baseUrl?: string | null;
  effort?: Effort | null;
}

/**
 * The model that a prompt would use.
 */
export interface ModelChoice {
  provider: string;
  model: string;
  effort?: Effort | null;
}

/**
 * One step of an Ollama download. The last has `done` or `error`.
 */
export interface PullProgress {
  status?: string;
  /**
   * Bytes of the part in hand.
   */
  completed?: number;
  total?: number;
  done?: boolean;
  error?: string | null;
}

export interface Memory {
  id: number;
  content: string;
}

export interface Rule {
  /**
   * A command such as `cargo test *`, or `tool:NAME`, or `host:NAME`.
   */
  rule: string;
  allow: boolean;
  /**
   * The config file that holds it. Absent for a rule that the answer `always` stored.
   */
  file?: string | null;
}

export interface McpServers {
  servers: McpServer[];
  /**
   * The files whose servers are left out, and why.
   */
  problems: string[];
}

export interface McpServer {
  name: string;
  /**
   * Where it is written.
   */
  file: string;
  /**
   * Its command or URL, with variables as they are written.
   */
  target: string;
  state: McpState;
  /**
   * As the model knows them.
   */
  tools: string[];
  /**
   * Why it failed.
   */
  error?: string | null;
}

export type McpState = "ready" | "disabled" | "failed";

export interface SkillList {
  skills: Skill[];
  /**
   * The files that are skipped, and why.
   */
  problems: string[];
}

export interface Skill {
  name: string;
  description: string;
  /**
   * Its `SKILL.md`, with links resolved.
   */
  file: string;
  /**
   * The model is told of it. If not, only the user starts it.
   */
  isOffered: boolean;
}

export interface CommandList {
  commands: CustomCommand[];
  /**
   * The files that are skipped, and why. Each starts with its `/name`.
   */
  problems: string[];
}

export interface CustomCommand {
  /**
   * Without the slash.
   */
  name: string;
  description: string;
  /**
   * The arguments that it takes, such as `[file]`.
   */
  hint?: string | null;
  file: string;
  isSkill: boolean;
}

/**
 * One connection's place in one workspace.
 */
export interface Editor {
  id: number;
  ide: string;
  /**
   * The workspace's root.
   */
  workspace: string;
  /**
   * The active file, relative to the root. One outside the workspace counts as none.
   */
  file?: string | null;
  selection?: LineRange | null;
  /**
   * It is the one that the workspace's sessions heed.
   */
  connected: boolean;
}

/**
 * Lines count from 1, and both ends are included.
 */
export interface LineRange {
  startLine: number;
  endLine: number;
}

export interface EditorError {
  /**
   * Counts from 1.
   */
  line: number;
  message: string;
}

export type EditorReviewScope = "head" | "session";

export interface EditorReview {
  id: string;
  /**
   * The id of the session that gets the comments.
   */
  session: string;
  scope: EditorReviewScope;
  /**
   * What the paths are relative to: the workspace's root, or the session's worktree.
   */
  root: string;
  files: ReviewedFile[];
  comments: ReviewComment[];
}

export interface ReviewedFile {
  path: string;
  status: FileStatus;
  /**
   * Its name before a rename.
   */
  from?: string | null;
  /**
   * Why it is only listed, such as "binary".
   */
  undiffed?: string | null;
  /**
   * Name its two sides when the review opened, as git names a blob.
   */
  old?: string | null;
  new?: string | null;
}

export interface ReviewComment {
  id: number;
  path: string;
  side: DiffSide;
  lines: LineRange;
  text: string;
  /**
   * The diff around those lines when the comment was made, with secrets masked.
   */
  excerpt: string;
}

export type DiffSide = "old" | "new";

export interface CommentDraft {
  /**
   * As in the review's `files`.
   */
  path: string;
  side: DiffSide;
  lines: LineRange;
  text: string;
  /**
   * The new side as the editor shows it. If absent, the file is read.
   */
  shown?: string | null;
}

export interface WorkspaceOverview {
  /**
   * The 50 latest, and any other that is not idle. Their `updated` and `lastSeq` may be behind.
   */
  sessions: SessionOverview[];
  /**
   * The id of the open review.
   */
  review?: string | null;
}

export interface SessionOverview {
  id: string;
  title: string;
  state: SessionState;
  /**
   * Pass it as `cwd`, with `id`, to name this session from anywhere.
   */
  workspace: string;
  /**
   * When its last event was stored, in milliseconds since 1970.
   */
  updated: number;
  lastSeq: number;
  approvals: Approval[];
}

/**
 * Paths start from the workspace's root.
 */
export interface Replayed {
  changed: string[];
  /**
   * Those among `changed` that were only seen to change while a command ran.
   */
  seen: string[];
  /**
   * Left out, since the ledger has no record of how they changed.
   */
  unrecorded: string[];
  /**
   * Where the session's change cannot be told from others.
   */
  skipped: Skipped[];
}

export interface CommitMessage {
  message: string;
  /**
   * How the changes might be divided, if they fall into unrelated areas.
   */
  split?: string | null;
}

export interface TimelineQuery {
  /**
   * The commit at which the history starts. HEAD if absent.
   */
  from?: string | null;
  /**
   * Words that all have to be in the message or the author, or start the hash. Case does not count.
   */
  filter?: string;
  /**
   * How many commits to pass over first, whether they match or not.
   */
  skip?: number;
  /**
   * 200 if absent, and at most 20,000.
   */
  limit?: number | null;
}

export interface TimelinePage {
  /**
   * With a filter, there may be fewer than the limit, or none, though more follow.
   */
  commits: CommitInfo[];
  /**
   * The query for the next page, which new commits do not shift. Absent at the end.
   */
  next?: TimelineQuery | null;
}

export interface CommitInfo {
  hash: string;
  subject: string;
  author: string;
  /**
   * When it was authored, in ISO 8601.
   */
  date: string;
}

export interface CommitDetail {
  hash: string;
  subject: string;
  author: string;
  /**
   * When it was authored, in ISO 8601.
   */
  date: string;
  email: string;
  parents: string[];
  /**
   * The message, after its subject.
   */
  body: string;
  files: FileStat[];
  /**
   * If it was asked for. Secrets are masked, and it says where it was cut.
   */
  diff?: string | null;
}

export interface FileStat {
  path: string;
  added: number;
  removed: number;
}

export interface Activity {
  /**
   * The oldest first.
   */
  counts: number[];
  /**
   * How many days each count covers: 7 or 1.
   */
  days: number;
  /**
   * The day on which the last ends.
   */
  until: string;
}

export interface Failure {
  command: string;
  /**
   * Its latest output, as plain text.
   */
  output: string;
  /**
   * Absent while it is still running.
   */
  exitCode?: number | null;
  /**
   * Edit inside the workspace without asking, and deny all else that needs permission.
   */
  unattended?: boolean;
}
