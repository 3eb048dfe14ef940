import { Connection } from "lens-sdk/connection";
import { Code, isGone, type LensError } from "lens-sdk/error";
import type { Methods, World } from "lens-sdk/protocol";
import * as vscode from "vscode";

export function program(): string {
  return vscode.workspace.getConfiguration("lens").get<string>("path")?.trim() || "lens";
}

export function worldIn(cwd: string): World {
  return { cwd, env: process.env as Record<string, string> };
}

/** The connection to the daemon, which `lens rpc` starts if need be. */
export class Daemon {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly #log = vscode.window.createOutputChannel("Lens", { log: true });
  readonly connection: Connection;
  readonly onDidChange = this.#changed.event;
  isConnected = false;
  /** Why it is not connected, once a try has failed. */
  trouble?: string;

  constructor() {
    this.connection = new Connection({
      // Read at each try, so that a corrected setting needs no reload.
      get command() {
        return [program(), "rpc"];
      },
      stayConnected: true,
      onConnect: ({ version, pid }) => {
        this.#log.info(`Connected to Lens ${version}, pid ${pid}.`);
        [this.isConnected, this.trouble] = [true, undefined];
        this.#changed.fire();
      },
      onDisconnect: (why) => {
        if (this.trouble !== explain(why)) this.#log.warn(explain(why));
        [this.isConnected, this.trouble] = [false, explain(why)];
        this.#changed.fire();
      },
    });
  }

  /** The daemon forgets an editor's reports with its connection, so each new one has to hear them again. */
  onDidConnect(listener: () => void): vscode.Disposable {
    return this.onDidChange(() => this.isConnected && listener());
  }

  /** A call that the user did not ask for: it never fails, and is left out while there is no connection. */
  async report<M extends keyof Methods>(method: M, params: Methods[M]["params"]): Promise<void> {
    if (this.isConnected) await this.connection.call(method, params).catch(this.logFailure);
  }

  readonly logFailure = (error: unknown): undefined => {
    if (!isGone(error)) this.#log.warn(explain(error));
  };

  dispose(): void {
    this.connection.close();
    this.#log.dispose();
  }
}

export function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  // The SDK names its own option.
  return (error as LensError).code === Code.Unavailable
    ? message.replace("`command`", "the setting lens.path")
    : message;
}
