import { basename, dirname } from "node:path";

import type { FileStatus, ReviewedFile } from "lens-sdk/protocol";
import * as vscode from "vscode";

import { count, grouped, oneLine, type Row, Tree } from "../ui.js";
import type { Comment } from "./comment.js";
import type { Review } from "./review.js";
import type { Reviews } from "./reviews.js";

const ICONS: Record<FileStatus, [icon: string, colour: string]> = {
  created: ["diff-added", "charts.green"],
  modified: ["diff-modified", "charts.yellow"],
  deleted: ["diff-removed", "charts.red"],
  renamed: ["diff-renamed", "charts.blue"],
};

export interface FileRow extends Row {
  review: Review;
  path: string;
}

export interface CommentRow extends Row {
  comment: Comment;
}

function commentRow(comment: Comment): CommentRow {
  const { review, place, lines } = comment;
  return {
    comment,
    label: oneLine(comment.body),
    description: `${place.side} ${lines.startLine}`,
    tooltip: comment.body,
    iconPath: new vscode.ThemeIcon("comment"),
    contextValue: "lens.comment",
    command: { command: "lens.review.show", title: "Show", arguments: [review, place.path, lines] },
  };
}

function fileRow(review: Review, { path, status, from, undiffed }: ReviewedFile, comments: Comment[]): FileRow {
  const [icon, colour] = ICONS[status];
  const notes = [dirname(path) !== "." && dirname(path), from && `from ${from}`, undiffed && `no diff: ${undiffed}`];
  return {
    review,
    path,
    // VS Code remembers by id whether a row is open, and a first comment has to be seen.
    id: JSON.stringify([review.id, path, comments.length > 0]),
    label: oneLine(basename(path)),
    description: oneLine(notes.filter(Boolean).join(" · ")),
    tooltip: `${oneLine(path)}, ${status}`,
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour)),
    contextValue: status === "deleted" && !undiffed ? "lens.deleted" : undefined,
    command: { command: "lens.review.show", title: "Show", arguments: [review, path] },
    children: comments.map(commentRow),
  };
}

/** As rows, since a view's own buttons show only under the pointer. */
function actionRows(review: Review, comments: Comment[]): Row[] {
  const row = (title: string, icon: string, command: string): Row => ({
    id: JSON.stringify([review.id, command]),
    label: title,
    iconPath: new vscode.ThemeIcon(icon),
    command: { command, title, arguments: [review] },
  });
  const description = `${count(comments.length, "comment")}, ${count(review.files.size, "file")}`;
  return [
    { ...row("Submit Review", "send", "lens.review.submit"), description },
    row("Cancel Review", "close", "lens.review.cancel"),
  ];
}

function rowsOf(review: Review, comments: Comment[]): Row[] {
  const on = (path: string) => comments.filter(({ place }) => place.path === path);
  const files = [...review.files.values()].map((file) => fileRow(review, file, on(file.path)));
  // Drafts pass from one review to the next, which may lack their files.
  const strays = comments.filter(({ place }) => !review.files.has(place.path));
  return [...actionRows(review, comments), ...files, ...strays.map(commentRow)];
}

export function showPanel(reviews: Reviews): vscode.Disposable[] {
  const tree = new Tree("lens.review", () =>
    grouped(reviews.all.map((review) => ({ ...review.workspace, rows: rowsOf(review, reviews.commentsOf(review)) }))),
  );
  return [tree, reviews.onDidChange(() => tree.refresh())];
}
