// The sides of a diff that are not on the disk. They are bytes, which VS Code decodes as it does the file itself.

import * as vscode from "vscode";

import { type Daemon, worldIn } from "../daemon.js";

const SCHEME = "lens-review";

/** All that reading a side takes, so that a restored tab needs nothing but the daemon. */
interface Source {
  review: string;
  root: string;
  /** Absent for the new side of a deleted file, which is empty. */
  path?: string;
}

/** The path only gives the side its language. */
export function virtualSide(name: string, source: Source): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: JSON.stringify(source) });
}

export function sourceOf(uri: vscode.Uri): Source | undefined {
  return uri.scheme === SCHEME && uri.query ? (JSON.parse(uri.query) as Source) : undefined;
}

export function serveSides(daemon: Daemon): vscode.Disposable {
  const refuse = () => {
    throw vscode.FileSystemError.NoPermissions();
  };
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
    watch: () => vscode.Disposable.from(),
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 }),
    readFile: async (uri) => {
      const { review, root, path } = sourceOf(uri) ?? {};
      if (!review || !root || !path) return new Uint8Array();
      const read = () => daemon.connection.call("ide.review.original", { world: worldIn(root), review, path });
      return Buffer.from(await daemon.connection.retrying(read), "base64");
    },
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(SCHEME, provider, { isReadonly: true, isCaseSensitive: true });
}
