import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";

import type { Connection } from "./connection.js";
import { Code, hasCode } from "./error.js";
import type { Accepted, Answer, Approval, Outcome, PromptOptions, Report, SessionEvent, Upload } from "./protocol.js";
import { serveTools } from "./serve.js";
import type { Tool } from "./tool.js";

/** The daemon's options that `Options` restates or sets itself. */
type Restated = "key" | "owned" | "steer" | "approvals" | "tools" | "files";

export interface Options extends Omit<PromptOptions, Restated> {
  /** The folder to work in, on the daemon's machine. By default the one in which `lens rpc` runs. */
  cwd?: string;
  /** The turn's whole environment. By default that of `lens rpc`. */
  env?: Record<string, string>;
  /** The session to continue, or to create under this id. By default a new one. */
  session?: string;
  /** Text files and images for the model. A string is a path on this machine. */
  files?: readonly (string | Upload)[];
  /** Tools from `defineTool`, which run in this process. */
  tools?: readonly Tool[];
  /** Of all other tools, offer only these. */
  onlyTools?: string[];
  /** Decides each call that needs permission. Without it such calls are denied, and listed in the result. */
  onApproval?(approval: Approval): boolean | Answer | Promise<boolean | Answer>;
  /** The turn outlives this process and its connection, and waits for any client at an approval. */
  detach?: boolean;
  /** Cancels the prompt. */
  signal?: AbortSignal;
}

/** What `lens --dev` prints, and in place of its exit code, how the turn ended. */
export interface Result extends Report {
  outcome: Outcome;
}

/** A prompt under way. Await it for the result, or iterate over it for the events. */
export class Run implements PromiseLike<Result>, AsyncIterable<SessionEvent> {
  /** Settles once the daemon has stored the prompt. */
  readonly accepted: Promise<Accepted>;
  readonly #connection: Connection;
  readonly #result: Promise<Result>;
  #stopServing?: () => void;
  /** What the approval callback threw. */
  #thrown?: { error: unknown };

  constructor(connection: Connection, text: string, options: Options) {
    this.#connection = connection;
    this.accepted = this.#submit(text, options);
    this.#result = this.#follow(options).finally(() => this.#stopServing?.());
    // Whichever of `accepted`, the result and the events is awaited has the error.
    this.#result.catch(() => {});
  }

  then<A = Result, B = never>(
    fulfilled?: ((result: Result) => A | PromiseLike<A>) | null,
    rejected?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return this.#result.then(fulfilled, rejected);
  }

  catch<B>(rejected: (error: unknown) => B | PromiseLike<B>): Promise<Result | B> {
    return this.#result.catch(rejected);
  }

  /** From its `prompt` event to its `turnEnded`. Leaving the loop early does not cancel it. */
  async *[Symbol.asyncIterator](): AsyncGenerator<SessionEvent, void> {
    yield* this.#events(true);
    await this.#result;
  }

  /** Cancels this prompt and no other. Its result then has the outcome `cancelled`. */
  async cancel(): Promise<void> {
    const { session, prompt } = await this.accepted;
    const params = { session: session.id, cwd: session.workspace, prompt };
    await this.#connection.retrying(() => this.#connection.call("session.cancel", params));
  }

  async #submit(text: string, given: Options): Promise<Accepted> {
    const { cwd = ".", env, session, files = [], tools = [], onlyTools, onApproval, detach, signal, ...rest } = given;
    signal?.throwIfAborted();
    const [connection, key] = [this.#connection, randomUUID()];
    const approvals = onApproval || detach ? "ask" : "deny";
    const uploads = await Promise.all(files.map(upload));
    const options: PromptOptions = { ...rest, key, owned: !detach, approvals, tools: onlyTools, files: uploads };
    // Not retried: a wrong command or host should fail at once.
    await connection.call("hello");
    // The key makes it safe to send again.
    return connection.retrying(async () => {
      this.#stopServing?.();
      if (tools.length > 0) this.#stopServing = await serveTools(connection, key, tools);
      return connection.call("session.prompt", { text, world: { cwd, env }, session, options });
    });
  }

  async #follow({ onApproval, detach, signal }: Options): Promise<Result> {
    const accepted = await this.accepted;
    const cancel = () => void this.cancel().catch(() => {});
    // A new daemon would hold a prompt that was still waiting, and this would wait with it.
    const stopWatching = detach ? undefined : this.#connection.watchForLoss(cancel);
    signal?.addEventListener("abort", cancel);
    if (signal?.aborted) cancel();
    let outcome: Outcome = "failed";
    try {
      for await (const event of this.#events(false)) {
        if (event.type === "turnEnded") outcome = event.outcome;
        if (event.type !== "approvalRequested" || !onApproval) continue;
        // Not awaited: another client may answer first.
        this.#decide(accepted, event, onApproval).catch((error: unknown) => {
          this.#thrown ??= { error };
          cancel();
        });
      }
    } finally {
      signal?.removeEventListener("abort", cancel);
      stopWatching?.();
    }
    if (this.#thrown) throw this.#thrown.error;
    const report = () => this.#connection.call("session.report", { prompt: accepted.prompt });
    return { ...(await this.#connection.retrying(report)), outcome };
  }

  async #decide({ session }: Accepted, approval: Approval, ask: NonNullable<Options["onApproval"]>): Promise<void> {
    const said = await ask(approval);
    const answer: Answer = said && typeof said === "object" ? said : { decision: said === true ? "allow" : "deny" };
    const params = { session: session.id, cwd: session.workspace, call: approval.call, answer };
    try {
      await this.#connection.retrying(() => this.#connection.call("session.answer", params));
    } catch (error) {
      if (!hasCode(error, Code.Conflict)) throw error;
    }
  }

  async *#events(live: boolean): AsyncGenerator<SessionEvent, void> {
    const { session, prompt, seq } = await this.accepted;
    let isRunning = false;
    for await (const event of this.#connection.attach({ session: session.id, cwd: session.workspace, after: seq - 1, live })) {
      const isBoundary = event.type === "prompt" || event.type === "turnStarted" || event.type === "turnEnded";
      if (isBoundary ? event.prompt !== prompt : !isRunning) continue;
      isRunning ||= event.type === "turnStarted";
      yield event;
      if (event.type === "turnEnded") return;
    }
  }
}

async function upload(file: string | Upload): Promise<Upload> {
  return typeof file === "string" ? { name: file, base64: await readFile(file, "base64") } : file;
}
