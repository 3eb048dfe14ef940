import type { Connection } from "lens-sdk/connection";
import type { LineRange, ReviewComment } from "lens-sdk/protocol";
import * as vscode from "vscode";

import { worldIn } from "../daemon.js";
import type { Place, Review } from "./review.js";

/** A draft comment, alone in its thread. The daemon has the copy that counts. */
export class Comment implements vscode.Comment {
  readonly author = { name: "You" };
  /** A string, which VS Code shows as text. It puts an edit here before it calls a command. */
  body = "";
  mode = vscode.CommentMode.Preview;
  /** Absent until the daemon has it. */
  stored?: ReviewComment;

  constructor(
    readonly review: Review,
    readonly place: Place,
    readonly lines: LineRange,
    readonly thread: vscode.CommentThread,
  ) {
    const { startLine, endLine } = lines;
    const span = startLine === endLine ? `Line ${startLine}` : `Lines ${startLine}-${endLine}`;
    thread.label = `${span}, ${place.side} side`;
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
  }

  /** Shows the stored text, and drops any edit. */
  settle(stored: ReviewComment): void {
    [this.stored, this.body] = [stored, stored.text];
    this.#draw(vscode.CommentMode.Preview);
  }

  edit(): void {
    this.#draw(vscode.CommentMode.Editing);
  }

  /** If that fails, the text stays in an open box. */
  async save(connection: Connection): Promise<void> {
    const [target, text] = [{ world: worldIn(this.review.root), review: this.review.id }, this.body];
    try {
      if (this.stored) {
        this.settle(await connection.call("ide.review.edit", { ...target, comment: this.stored.id, text }));
      } else {
        const newSide = this.review.uriOf({ ...this.place, side: "new" }).toString();
        const shown = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === newSide)?.getText();
        const draft = { ...this.place, lines: this.lines, text, shown };
        this.settle(await connection.call("ide.review.comment", { ...target, draft }));
      }
    } catch (error) {
      this.edit();
      throw error;
    }
  }

  #draw(mode: vscode.CommentMode): void {
    this.mode = mode;
    this.thread.comments = [this];
  }
}
