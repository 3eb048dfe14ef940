import { realpath } from "node:fs/promises";

import type { SessionInfo, SessionOverview, SessionState } from "lens-sdk/protocol";
import * as vscode from "vscode";

import { approvalRow, pendingApprovals } from "./approvals.js";
import { type Daemon, program, worldIn } from "./daemon.js";
import { linesOf } from "./selection.js";
import { askAndSend, command, count, grouped, oneLine, type Row, Tree } from "./ui.js";
import { within, type Workspaces } from "./workspaces.js";

const ICONS: Record<SessionState, string> = {
  idle: "comment-discussion",
  running: "loading~spin",
  waiting: "bell-dot",
};

interface SessionRow extends Row {
  session: SessionInfo;
}

/** The terminal runs `lens` itself and no shell, so that an id is never read as a command. */
export function openInTerminal(cwd: string, session?: string): void {
  // VS Code would expand it as a variable.
  if (session?.includes("${")) throw new Error(`Open this session yourself, with lens --session: ${session}`);
  const shellArgs = session === undefined ? [] : [`--session=${session}`];
  const showsIt = ({ creationOptions, exitStatus }: vscode.Terminal) => {
    const options = creationOptions as vscode.TerminalOptions;
    return session !== undefined && !exitStatus && options.cwd === cwd && options.shellArgs?.[0] === shellArgs[0];
  };
  const { terminals, createTerminal } = vscode.window;
  (terminals.find(showsIt) ?? createTerminal({ name: "Lens", cwd, shellPath: program(), shellArgs })).show();
}

function sessionRow(session: SessionOverview): SessionRow {
  const { id, title, state, workspace, approvals } = session;
  return {
    session,
    // VS Code remembers by id whether a row is open, and a question has to be seen.
    id: JSON.stringify([workspace, id, approvals.length > 0]),
    label: oneLine(title || id),
    description: state,
    tooltip: `${oneLine(title)}\nSession ${oneLine(id)}`,
    iconPath: new vscode.ThemeIcon(ICONS[state]),
    contextValue: state === "idle" ? "lens.session" : "lens.session.busy",
    command: { command: "lens.session.open", title: "Open in Terminal", arguments: [{ session }] },
    children: approvals.map((approval) => approvalRow(session, approval)),
  };
}

async function askAboutSelection(daemon: Daemon, workspaces: Workspaces): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const workspace = workspaces.around(editor?.document.uri);
  if (!editor || !workspace) throw new Error(daemon.trouble ?? "Select some lines in a file of this workspace first.");
  const file = await realpath(editor.document.uri.fsPath);
  const { startLine, endLine } = linesOf(editor.selection);
  const subject = `${oneLine(within(workspace.root, file) ?? file)}, lines ${startLine}-${endLine}`;
  await askAndSend({ title: `Ask Lens about ${subject}`, placeHolder: "Your question" }, async (question) => {
    if (!question.trim()) return;
    const options = { latest: true, fromEditor: true, mode: "ask", approvals: "ask" } as const;
    // The prompt may wait behind a turn, while the selection moves on.
    const text = `${question}\n\nThis is about ${subject}.`;
    const { session } = await daemon.connection.call("session.prompt", {
      text,
      world: worldIn(workspace.root),
      options,
    });
    openInTerminal(workspace.root, session.id);
  });
}

export function offerSessions(daemon: Daemon, workspaces: Workspaces): vscode.Disposable[] {
  const tree = new Tree("lens.sessions", () =>
    grouped(workspaces.all.map((it) => ({ ...it, rows: it.overview?.sessions.map(sessionRow) ?? [] }))),
  );
  const refresh = () => {
    const value = pendingApprovals(workspaces).length;
    tree.view.badge = { value, tooltip: `${count(value, "approval")} waiting` };
    tree.view.message = daemon.trouble;
    tree.refresh();
  };
  return [
    tree,
    workspaces.onDidChange(refresh),
    daemon.onDidChange(refresh),
    command("lens.ask", () => askAboutSelection(daemon, workspaces)),
    command("lens.chat", async () => {
      const workspace = await workspaces.pick();
      if (workspace) openInTerminal(workspace.root);
    }),
    command("lens.session.open", ({ session }: SessionRow) => openInTerminal(session.workspace, session.id)),
    command("lens.session.cancel", ({ session }: SessionRow) =>
      daemon.connection.call("session.cancel", { session: session.id, cwd: session.workspace }),
    ),
    command("lens.session.review", ({ session }: SessionRow) =>
      daemon.connection.call("ide.review.open", {
        world: worldIn(session.workspace),
        session: session.id,
        scope: "session",
      }),
    ),
  ];
}
