import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";

import { Code, LensError } from "./error.js";
import { Queue } from "./queue.js";

const MAX_REQUEST_BYTES = 32 << 20;
const MAX_UNREAD_ITEMS = 16_384;
const KEPT_STDERR = 2000;

interface Message {
  id?: number;
  result?: unknown;
  error?: { code: number; message: string; data?: unknown };
  params?: { subscription: number; result?: unknown; error?: unknown };
}

interface Pending {
  resolve(result: unknown): void;
  reject(error: LensError): void;
}

export interface Stream<T> extends AsyncIterable<T> {
  /** Ends the stream. Leaving a `for await` loop over it does the same. */
  close(): void;
}

/** JSON-RPC with one run of `lens rpc`. It keeps Node alive only while an answer or a stream is awaited. */
export class Link {
  /** Why it ended. */
  readonly ended: Promise<LensError>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #calls = new Map<number, Pending>();
  readonly #streams = new Map<number, { items: Queue<unknown>; close(): void }>();
  #announceEnd!: (why: LensError) => void;
  #failure?: LensError;
  #lastId = 0;

  constructor([program = "", ...args]: readonly string[], env?: Record<string, string | undefined>) {
    this.ended = new Promise((resolve) => (this.#announceEnd = resolve));
    const child = (this.#child = spawn(program, args, { env }));
    let [partial, stderr] = ["", ""];
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = chunk.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const line of lines) this.#receive(line);
    });
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => (stderr = (stderr + chunk).slice(-KEPT_STDERR)));
    // A write fails only because the command has ended, which `close` reports.
    child.stdin.on("error", () => {});
    child.on("error", ({ message }) => {
      const advice = "Install it and put it on the PATH, or give its path in `command`.";
      this.end(new LensError(Code.Unavailable, `Cannot run \`${program}\` (${message}). ${advice}`));
    });
    child.on("close", () => {
      this.end(new LensError(Code.Disconnected, `The connection to Lens has closed. ${stderr.trim()}`.trim()));
    });
  }

  call(method: string, params: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => this.#send(method, params, { resolve, reject }));
  }

  subscribe(method: string, params: unknown, ending: string): Promise<Stream<unknown>> {
    return new Promise((resolve, reject) => {
      // Not after an `await`: the first items may be in the same chunk as the answer.
      this.#send(method, params, { resolve: (id) => resolve(this.#openStream(id as number, ending)), reject });
    });
  }

  end(why: LensError): void {
    if (this.#failure) return;
    this.#failure = why;
    this.#announceEnd(why);
    for (const call of this.#calls.values()) call.reject(why);
    for (const stream of this.#streams.values()) stream.items.end(why);
    this.#calls.clear();
    this.#streams.clear();
    for (const pipe of this.#child.stdio) pipe?.destroy();
    this.#child.kill();
  }

  #openStream(subscription: number, ending: string): Stream<unknown> {
    const items = new Queue<unknown>();
    const close = () => {
      items.end();
      if (this.#streams.delete(subscription)) this.call(ending, { subscription }).catch(() => {});
    };
    this.#streams.set(subscription, { items, close });
    return {
      close,
      async *[Symbol.asyncIterator]() {
        try {
          yield* items;
        } finally {
          close();
        }
      },
    };
  }

  #send(method: string, params: unknown, pending: Pending): void {
    if (this.#failure) throw this.#failure;
    const line = JSON.stringify({ jsonrpc: "2.0", id: ++this.#lastId, method, params });
    // The daemon could not say which call its refusal was for. The margin is for the environment.
    if (Buffer.byteLength(line) > MAX_REQUEST_BYTES - (2 << 20)) {
      throw new LensError(Code.Invalid, "The request is over 30 MB. Send less.");
    }
    this.#calls.set(this.#lastId, pending);
    this.#child.stdin.write(`${line}\n`);
    this.#holdNode();
  }

  #receive(line: string): void {
    let message: Message;
    try {
      message = Object(JSON.parse(line)) as Message;
    } catch {
      // A remote login shell may print a greeting.
      return;
    }
    const { id = 0, result, error, params } = message;
    const [call, stream] = [this.#calls.get(id), this.#streams.get(params?.subscription ?? 0)];
    this.#calls.delete(id);
    if (error) call?.reject(new LensError(error.code, error.data ? `${error.message}: ${error.data}` : error.message));
    else call?.resolve(result);
    if (stream && params) {
      if (params.error !== undefined) this.#abandon(stream, new LensError(Code.Failed, String(params.error)));
      else if (stream.items.size < MAX_UNREAD_ITEMS) stream.items.push(params.result);
      else this.#abandon(stream, new LensError(Code.Lagged, "The stream was not being read, so it has been ended."));
    }
    this.#holdNode();
  }

  #abandon(stream: { items: Queue<unknown>; close(): void }, why: LensError): void {
    stream.items.end(why);
    stream.close();
  }

  #holdNode(): void {
    const isAwaited = this.#calls.size + this.#streams.size > 0;
    const { stdin, stdout, stderr } = this.#child;
    for (const handle of [this.#child, stdin as Socket, stdout as Socket, stderr as Socket]) {
      if (isAwaited) handle.ref();
      else handle.unref();
    }
  }
}
