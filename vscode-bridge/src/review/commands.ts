import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";

import type { LineRange } from "lens-sdk/protocol";
import * as vscode from "vscode";

import { type Daemon, worldIn } from "../daemon.js";
import { openInTerminal } from "../sessions.js";
import { askAndSend, command, confirm, count, unlinked } from "../ui.js";
import type { Workspaces } from "../workspaces.js";
import { Comment } from "./comment.js";
import { type CommentRow, type FileRow, showPanel } from "./panel.js";
import type { Review } from "./review.js";
import { Reviews } from "./reviews.js";
import { serveSides } from "./sides.js";

export function offerReviews(daemon: Daemon, workspaces: Workspaces): vscode.Disposable[] {
  const reviews = new Reviews(daemon, workspaces);
  const onPicked = (act: typeof submit) => async (given?: Review) => {
    if (reviews.all.length === 0) throw new Error("No review is open.");
    const workspace = given?.workspace ?? (await workspaces.pick(reviews.all.map((review) => review.workspace)));
    const review = reviews.all.find((review) => review.workspace === workspace);
    if (review) await act(daemon, reviews, review);
  };
  return [
    reviews,
    serveSides(daemon),
    workspaces.onDidChange(() => reviews.follow()),
    ...showPanel(reviews),
    ...commentCommands(daemon, reviews),
    command("lens.review.open", async () => {
      const workspace = await workspaces.pick();
      if (workspace) await daemon.connection.call("ide.review.open", { world: worldIn(workspace.root) });
    }),
    command("lens.review.show", (review: Review, path: string, lines?: LineRange) => review.show(path, lines)),
    command("lens.review.restore", restore),
    command("lens.review.submit", onPicked(submit)),
    command("lens.review.cancel", onPicked(cancel)),
  ];
}

function commentCommands({ connection }: Daemon, reviews: Reviews): vscode.Disposable[] {
  const save = (comment: Comment) => reviews.inTurn(() => comment.save(connection));
  const remove = (comment: Comment) =>
    reviews.inTurn(async () => {
      const { review, stored } = comment;
      if (stored) await connection.call("ide.review.remove", { review: review.id, comment: stored.id });
      reviews.drop(comment);
    });
  return [
    command("lens.comment.add", ({ thread, text }: vscode.CommentReply) => {
      const review = reviews.all.find((review) => review.placeOf(thread.uri));
      const place = review?.placeOf(thread.uri);
      if (!review || !place || !thread.range) throw new Error(`The review has closed. Your comment was: ${text}`);
      const lines = { startLine: thread.range.start.line + 1, endLine: thread.range.end.line + 1 };
      const comment = new Comment(review, place, lines, thread);
      comment.body = text;
      reviews.keep(comment);
      return save(comment);
    }),
    command("lens.comment.edit", (comment: Comment) => comment.edit()),
    command("lens.comment.save", save),
    command("lens.comment.discard", (comment: Comment) =>
      comment.stored ? comment.settle(comment.stored) : remove(comment),
    ),
    command("lens.comment.delete", (it: Comment | CommentRow) => remove(it instanceof Comment ? it : it.comment)),
  ];
}

/** The diff editor reverts any other hunk itself, but a deleted file has no side to write to. */
async function restore({ review, path }: FileRow): Promise<void> {
  const [bytes, file] = [await vscode.workspace.fs.readFile(review.uriOf({ path, side: "old" })), review.onDisk(path)];
  await mkdir(dirname(file.fsPath), { recursive: true });
  await writeFile(file.fsPath, bytes, { flag: "wx" }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EEXIST" ? new Error(`${path} is there again, and was left as it is.`) : error;
  });
  await vscode.commands.executeCommand("vscode.open", file);
}

async function submit({ connection }: Daemon, reviews: Reviews, review: Review): Promise<void> {
  const comments = await reviews.inTurn(async () => reviews.commentsOf(review));
  const open = comments.find((comment) => comment.mode === vscode.CommentMode.Editing);
  if (open) {
    await review.show(open.place.path, open.lines);
    throw new Error("A comment is still being edited. Save or discard the edit, and submit again.");
  }
  // A reverted hunk is an unsaved change, which the model could neither see nor write under.
  const unsaved = vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && review.placeOf(uri));
  if (unsaved.length > 0) {
    if (!(await confirm(`Save your changes to ${count(unsaved.length, "file")} of the review?`, "Save and Submit")))
      return;
    const saved = await Promise.all(unsaved.map((document) => document.save()));
    if (saved.includes(false)) throw new Error("A file could not be saved, so the review is still open.");
  }
  const box = {
    title: `Submit ${count(comments.length, "comment")} to Lens`,
    placeHolder: "An overall comment (optional)",
  };
  await askAndSend(box, async (summary) => {
    const params = { world: worldIn(review.root), review: review.id, summary };
    const { session, queued } = await connection.retrying(() => connection.call("ide.review.submit", params));
    const outcome = `The review ${queued ? "waits for the running turn of" : "went to"} "${session.title}".`;
    void vscode.window
      .showInformationMessage(unlinked(outcome), "Open in Terminal")
      .then((chosen) => chosen && openInTerminal(session.workspace, session.id));
  });
}

async function cancel({ connection }: Daemon, reviews: Reviews, review: Review): Promise<void> {
  const drafts = reviews.commentsOf(review).length;
  if (drafts > 0 && !(await confirm(`Discard the review, with its ${count(drafts, "comment")}?`, "Discard"))) return;
  await connection.call("ide.review.cancel", { review: review.id });
}
