import { realpath } from "node:fs/promises";
import { basename, join, relative, sep } from "node:path";

import type { Stream } from "lens-sdk/link";
import type { Verification, WorkspaceOverview } from "lens-sdk/protocol";
import * as vscode from "vscode";

import { type Daemon, worldIn } from "./daemon.js";

export const IDE = "vscode";

/** What Lens takes for one workspace. Folders of the window that are in one repository share it. */
export interface Workspace {
  /** With links resolved. */
  readonly root: string;
  readonly name: string;
  overview?: WorkspaceOverview;
  verification?: Verification;
}

/** `path` relative to `folder`, if it is inside. */
export function within(folder: string, path: string): string | undefined {
  const inside = relative(folder, path);
  return inside.split(sep)[0] === ".." ? undefined : inside;
}

/** Keeps the window attached to the workspace of each of its folders, and their state current. */
export class Workspaces {
  readonly #attached = new vscode.EventEmitter<void>();
  readonly #changed = new vscode.EventEmitter<void>();
  readonly #listeners: vscode.Disposable;
  readonly onDidAttach = this.#attached.event;
  readonly onDidChange = this.#changed.event;
  #folders: { shown: string; real: string; workspace: Workspace }[] = [];
  #streams: Stream<unknown>[] = [];
  #attaching = Promise.resolve();

  constructor(private readonly daemon: Daemon) {
    const attach = () => (this.#attaching = this.#attaching.then(() => this.#attach()).catch(daemon.logFailure));
    this.#listeners = vscode.Disposable.from(
      daemon.onDidConnect(attach),
      vscode.workspace.onDidChangeWorkspaceFolders(attach),
    );
  }

  get all(): Workspace[] {
    return [...new Set(this.#folders.map((folder) => folder.workspace))];
  }

  /** That of the innermost folder around the file. */
  around(file: vscode.Uri | undefined): Workspace | undefined {
    const shown = file && vscode.workspace.getWorkspaceFolder(file)?.uri.fsPath;
    return this.#folders.find((folder) => folder.shown === shown)?.workspace;
  }

  /** The one that a command is for. If there are several, it asks. */
  async pick(among = this.all): Promise<Workspace | undefined> {
    if (among.length === 0) throw new Error(this.daemon.trouble ?? "Open a folder first.");
    if (among.length === 1) return among[0];
    const items = among.map((workspace) => ({ label: workspace.name, description: workspace.root, workspace }));
    return (await vscode.window.showQuickPick(items, { placeHolder: "In which workspace?" }))?.workspace;
  }

  /** The daemon resolves links, and VS Code would take the resolved path for a second file. */
  uriOf(path: string): vscode.Uri {
    const folder = this.#folders.find(({ real }) => within(real, path) !== undefined);
    return vscode.Uri.file(folder ? join(folder.shown, relative(folder.real, path)) : path);
  }

  dispose(): void {
    this.#listeners.dispose();
  }

  async #attach(): Promise<void> {
    if (!this.daemon.isConnected) return;
    const { connection, logFailure } = this.daemon;
    const known = new Map(this.all.map((workspace) => [workspace.root, workspace]));
    const folders = [];
    for (const { uri } of vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file") ?? []) {
      // A folder that has been deleted must not keep the others from attaching.
      const real = await realpath(uri.fsPath).catch(logFailure);
      if (!real) continue;
      const root = (await connection.call("ide.context", { ide: IDE, workspace: real })).workspace;
      const workspace = known.get(root) ?? { root, name: basename(root) };
      known.set(root, workspace);
      folders.push({ shown: uri.fsPath, real, workspace });
    }
    this.#folders = folders;
    for (const stream of this.#streams.splice(0)) stream.close();
    this.#attached.fire();
    this.#changed.fire();
    for (const [root, workspace] of known) {
      if (this.all.includes(workspace)) {
        const overviews = await connection.subscribe("workspace.watch", { cwd: root });
        this.#follow(overviews, (overview) => (workspace.overview = overview));
        const verifications = await connection.subscribe("verify.watch", { world: worldIn(root) }).catch(logFailure);
        if (verifications) this.#follow(verifications, (verification) => (workspace.verification = verification));
      } else {
        await connection.call("ide.leave", { workspace: root });
      }
    }
  }

  #follow<T>(stream: Stream<T>, keep: (item: T) => void): void {
    this.#streams.push(stream);
    const read = async () => {
      for await (const item of stream) {
        keep(item);
        this.#changed.fire();
      }
    };
    read().catch(this.daemon.logFailure);
  }
}
