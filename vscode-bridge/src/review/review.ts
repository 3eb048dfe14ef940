import { basename, resolve } from "node:path";

import type { DiffSide, EditorReview, LineRange, ReviewedFile } from "lens-sdk/protocol";
import * as vscode from "vscode";

import { oneLine, unlinked } from "../ui.js";
import type { Workspace, Workspaces } from "../workspaces.js";
import { virtualSide } from "./sides.js";

export interface Place {
  path: string;
  side: DiffSide;
}

export function rangeOf({ startLine, endLine }: LineRange): vscode.Range {
  return new vscode.Range(startLine - 1, 0, endLine - 1, 0);
}

/** One open review, and where its files are in the editor. */
export class Review {
  readonly id: string;
  readonly root: string;
  readonly files: ReadonlyMap<string, ReviewedFile>;
  readonly #places = new Map<string, Place>();

  constructor(
    readonly workspace: Workspace,
    { id, root, files }: EditorReview,
    private readonly workspaces: Workspaces,
  ) {
    [this.id, this.root] = [id, root];
    this.files = new Map(files.map((file) => [file.path, file]));
    for (const { path, status } of files.filter((file) => !file.undiffed)) {
      const sides = (["old", "new"] as const).filter((side) => status !== (side === "old" ? "created" : "deleted"));
      for (const side of sides) this.#places.set(this.uriOf({ path, side }).toString(), { path, side });
    }
  }

  onDisk(path: string): vscode.Uri {
    return this.workspaces.uriOf(resolve(this.root, path));
  }

  uriOf({ path, side }: Place): vscode.Uri {
    const source = { review: this.id, root: this.root };
    if (side === "old") return virtualSide(basename(path), { ...source, path });
    return this.files.get(path)?.status === "deleted" ? virtualSide(basename(path), source) : this.onDisk(path);
  }

  /** Which side of which file a document is, if it can be commented on. */
  placeOf(uri: vscode.Uri): Place | undefined {
    return this.#places.get(uri.toString());
  }

  async show(path: string, lines?: LineRange): Promise<void> {
    const file = this.files.get(path);
    if (!file || file.undiffed) {
      const why = file ? `has no diff (${file.undiffed}). Mention it when you submit` : "is no longer in the review";
      return void vscode.window.showInformationMessage(unlinked(`${path} ${why}.`));
    }
    const [before, after] = [this.uriOf({ path, side: "old" }), this.uriOf({ path, side: "new" })];
    const title = `${oneLine(basename(path))} (Lens Review)`;
    await vscode.commands.executeCommand("vscode.diff", before, after, title, { selection: lines && rangeOf(lines) });
  }
}
