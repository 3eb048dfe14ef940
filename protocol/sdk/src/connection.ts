import { setTimeout as sleep } from "node:timers/promises";

import { Cursor } from "./cursor.js";
import { Code, hasCode, isGone, LensError } from "./error.js";
import { Link, type Stream } from "./link.js";
import { type Hello, type Methods, PROTOCOL, type SessionEvent, STREAM_ENDINGS, type Streams } from "./protocol.js";

/** The waits between tries at a new connection. */
const RETRY_MS = [50, 200, 500, 1000, 2000, 4000, 8000];

export interface ConnectOptions {
  /** Any command that runs `lens rpc`, such as `["ssh", "host", "lens", "rpc"]`. By default `["lens", "rpc"]`. */
  command?: readonly string[];
  /** The command's environment. By default this process's. */
  env?: Record<string, string | undefined>;
  /** Connect at once and again after every loss, for ever, instead of when a call or a feed needs it. */
  stayConnected?: boolean;
  /** Called for each new connection: the place to restore what lasts only as long as one does. */
  onConnect?(daemon: Hello): void;
  /** Called when a connection is lost, or cannot be made. */
  onDisconnect?(why: LensError): void;
}

/** The parameters of a method, which may be left out if none is required. */
type Params<P> = Record<string, never> extends P ? [params?: P] : [params: P];

/** The daemon's API. It connects on first use, which starts the daemon if none is running. */
export class Connection {
  readonly #options: ConnectOptions;
  readonly #closing = new AbortController();
  readonly #watchers = new Set<(why: LensError) => void>();
  #current?: { link: Link; ready: Promise<Link> };

  constructor(options: ConnectOptions = {}) {
    this.#options = options;
    this.watchForLoss((why) => options.onDisconnect?.(why));
    if (options.stayConnected) void this.#stayConnected();
  }

  /** Makes one call. If the connection breaks meanwhile it fails, since it may have taken effect. */
  async call<M extends keyof Methods>(
    method: M,
    ...[params]: Params<Methods[M]["params"]>
  ): Promise<Methods[M]["result"]> {
    return (await (await this.#link()).call(method, params ?? {})) as Methods[M]["result"];
  }

  /** Opens a stream, which fails if the connection breaks. For a session's events, use `attach`. */
  async subscribe<S extends keyof Streams>(
    stream: S,
    ...[params]: Params<Streams[S]["params"]>
  ): Promise<Stream<Streams[S]["item"]>> {
    const link = await this.#link();
    return (await link.subscribe(stream, params ?? {}, STREAM_ENDINGS[stream])) as Stream<Streams[S]["item"]>;
  }

  /**
   * A session's events after the `seq` in `after`, then each new one, until `signal` aborts. If the connection
   * breaks it attaches again, with nothing missed or repeated.
   */
  async *attach(params: Streams["session.attach"]["params"], signal?: AbortSignal): AsyncGenerator<SessionEvent, void> {
    const cursor = new Cursor(params.after ?? 0);
    while (!signal?.aborted) {
      const events = await this.retrying(() => this.subscribe("session.attach", { ...params, after: cursor.after }));
      signal?.addEventListener("abort", events.close);
      if (signal?.aborted) events.close();
      try {
        for await (const event of events) {
          if (signal?.aborted) return;
          const fresh = cursor.advance(event);
          if (fresh) yield fresh;
        }
      } catch (error) {
        // Attaching again cures a break or a lag, and otherwise gives the error that explains the end.
        if (!(error instanceof LensError)) throw error;
        await sleep(RETRY_MS[0]);
      } finally {
        signal?.removeEventListener("abort", events.close);
      }
    }
  }

  /** Does something that is safe to repeat, trying again for about 15 s while the daemon is out of reach. */
  async retrying<T>(attempt: () => Promise<T>): Promise<T> {
    for (const wait of RETRY_MS) {
      try {
        return await attempt();
      } catch (error) {
        if (!isGone(error)) throw error;
      }
      await sleep(wait, undefined, { signal: this.#closing.signal }).catch(() => {});
    }
    return attempt();
  }

  /** Calls `listener` whenever a connection is lost, until the returned function is called. */
  watchForLoss(listener: (why: LensError) => void): () => void {
    this.#watchers.add(listener);
    return () => this.#watchers.delete(listener);
  }

  /** Ends the connection for good. The daemon cancels the prompts that it owns. */
  close(): void {
    const why = new LensError(Code.Unavailable, "This connection to Lens has been closed.");
    this.#closing.abort(why);
    this.#current?.link.end(why);
  }

  #link(): Promise<Link> {
    this.#closing.signal.throwIfAborted();
    if (!this.#current) {
      const link = new Link(this.#options.command ?? ["lens", "rpc"], this.#options.env);
      this.#current = { link, ready: this.#greet(link) };
      void link.ended.then((why) => {
        this.#current = undefined;
        if (!this.#closing.signal.aborted) for (const watcher of this.#watchers) watcher(why);
      });
    }
    return this.#current.ready;
  }

  async #greet(link: Link): Promise<Link> {
    const daemon = (await link.call("hello", {})) as Hello;
    if (daemon.protocol !== PROTOCOL) {
      const versions = `Lens ${daemon.version} speaks protocol ${daemon.protocol}, and this client ${PROTOCOL}.`;
      link.end(new LensError(Code.Unavailable, `${versions} Upgrade the older one.`));
      throw await link.ended;
    }
    this.#options.onConnect?.(daemon);
    return link;
  }

  async #stayConnected(): Promise<void> {
    const { signal } = this.#closing;
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const link = await this.#link();
        failures = 0;
        await link.ended;
      } catch (error) {
        if (!hasCode(error, Code.Unavailable) && !isGone(error)) throw error;
      }
      await sleep(RETRY_MS[failures] ?? RETRY_MS.at(-1), undefined, { signal }).catch(() => {});
    }
  }
}
