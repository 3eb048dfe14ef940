// Generated from `rpc.discover`. Do not edit: run `cargo build && node protocol/sdk/generate.js`.

/** The version of the protocol that these types describe. */
export const PROTOCOL = 1;

/** The call that ends each stream. */
export const STREAM_ENDINGS = {
  "session.attach": "session.detach",
  "provider.pull": "provider.cancelPull"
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
   * Trusts the items with these digests, and no others.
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
   * Asks for a commit message for the change from HEAD to `tree`, which `git write-tree` gives.
   */
  "commit.draft": {
    params: {
      world: World;
      tree: string;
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
   * Has Ollama download the model in `change`.
   */
  "provider.pull": {
    params: {
      world: World;
      change: ProviderChange;
    };
    item: PullProgress;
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
   * Give the session a git worktree of its own, in which this and its later turns run.
   */
  worktree?: boolean;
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
export type ToolKind = "read" | "write" | "run" | "network" | "memory" | "other";

export interface Prompt {
  /**
   * The prompt's id.
   */
  prompt: string;
  text: string;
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
 * Overrides the configured choice of model.
 */
export interface ModelRequest {
  provider?: string | null;
  model?: string | null;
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

export interface CommitMessage {
  message: string;
  /**
   * How the changes might be divided, if they fall into unrelated areas.
   */
  split?: string | null;
}
