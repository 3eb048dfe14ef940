import type { ReviewComment } from "lens-sdk/protocol";
import * as vscode from "vscode";

import type { Daemon } from "../daemon.js";
import { closeTabs } from "../ui.js";
import type { Workspace, Workspaces } from "../workspaces.js";
import { Comment } from "./comment.js";
import { rangeOf, Review } from "./review.js";
import { sourceOf } from "./sides.js";

/** Mirrors the review that the daemon has for each workspace. */
export class Reviews {
  readonly #controller = vscode.comments.createCommentController("lens", "Lens Review");
  readonly #changed = new vscode.EventEmitter<void>();
  /** A workspace is here once it is known whether it has a review. */
  readonly #known = new Map<Workspace, Review | undefined>();
  readonly #comments = new Set<Comment>();
  readonly onDidChange = this.#changed.event;
  #work: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly daemon: Daemon,
    private readonly workspaces: Workspaces,
  ) {
    this.#controller.options = { prompt: "Comment for Lens", placeHolder: "What should change here?" };
  }

  get all(): Review[] {
    return [...this.#known.values()].filter((review) => review !== undefined);
  }

  commentsOf(review: Review): Comment[] {
    return [...this.#comments].filter((comment) => comment.review === review);
  }

  /** One thing at a time, so that a submit never overtakes a comment. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#work.then(work).finally(() => this.#changed.fire());
    this.#work = done.catch(() => {});
    return done;
  }

  keep(comment: Comment): void {
    this.#comments.add(comment);
  }

  drop(comment: Comment): void {
    this.#comments.delete(comment);
    comment.thread.dispose();
  }

  /** Catches up with the workspaces' overviews. */
  follow(): void {
    if (this.#outdated().length === 0) return;
    const catchUp = async () => {
      for (const workspace of this.#outdated()) await this.#load(workspace);
    };
    this.inTurn(catchUp).catch(this.daemon.logFailure);
  }

  dispose(): void {
    this.#controller.dispose();
  }

  #outdated(): Workspace[] {
    const present = this.workspaces.all;
    const differs = (it: Workspace) =>
      !this.#known.has(it) || this.#known.get(it)?.id !== (it.overview?.review ?? undefined);
    const removed = [...this.#known.keys()].filter((workspace) => !present.includes(workspace));
    return [...present.filter((workspace) => workspace.overview && differs(workspace)), ...removed];
  }

  async #load(workspace: Workspace): Promise<void> {
    const isPresent = this.workspaces.all.includes(workspace);
    const hasOne = isPresent && workspace.overview?.review;
    const stored = hasOne ? await this.daemon.connection.call("ide.review.get", { cwd: workspace.root }) : null;
    const [wasKnown, former] = [this.#known.has(workspace), this.#known.get(workspace)];
    if (stored && stored.id === former?.id) return;
    const review = stored ? new Review(workspace, stored, this.workspaces) : undefined;
    if (isPresent) this.#known.set(workspace, review);
    else this.#known.delete(workspace);

    for (const comment of former ? this.commentsOf(former) : []) this.drop(comment);
    if (review) stored?.comments.forEach((draft) => this.#restore(review, draft));
    // Setting it again is what makes VS Code ask afresh for the files that are open.
    this.#controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        this.all.some((it) => it.placeOf(uri)) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    this.#changed.fire();
    void vscode.commands.executeCommand("setContext", "lens.reviews", this.all.length > 0);

    await closeTabs((input) => {
      const source = input instanceof vscode.TabInputTextDiff ? sourceOf(input.original) : undefined;
      return source?.root === (former?.root ?? workspace.root) && source.review !== review?.id;
    });
    // A review that was there before this window opened does not take the focus.
    if (review && wasKnown) await this.#present(review);
  }

  #restore(review: Review, stored: ReviewComment): void {
    const { path, side, lines } = stored;
    const thread = this.#controller.createCommentThread(review.uriOf(stored), rangeOf(lines), []);
    const comment = new Comment(review, { path, side }, lines, thread);
    comment.settle(stored);
    this.keep(comment);
  }

  async #present(review: Review): Promise<void> {
    const first = [...review.files.values()].find((file) => !file.undiffed);
    const showPanel = vscode.commands.executeCommand("lens.review.focus", { preserveFocus: true });
    await Promise.all([showPanel, first && review.show(first.path)]);
  }
}
