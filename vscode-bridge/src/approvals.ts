// An approval is answered from a page that shows all of it, since a row or a notification would cut it short.

import type { Approval, Decision, SessionInfo } from "lens-sdk/protocol";
import * as vscode from "vscode";

import type { Daemon } from "./daemon.js";
import { askAndSend, closeTabs, command, oneLine, type Row } from "./ui.js";
import type { Workspaces } from "./workspaces.js";

const SCHEME = "lens-approval";

interface Pending {
  session: SessionInfo;
  approval: Approval;
}

export function pendingApprovals(workspaces: Workspaces): Pending[] {
  const sessions = workspaces.all.flatMap(({ overview }) => overview?.sessions ?? []);
  return sessions.flatMap((session) => session.approvals.map((approval) => ({ session, approval })));
}

/** Its folder tells the manifest whether to offer "Always Allow". */
export function pageOf({ session, approval }: Pending): vscode.Uri {
  const path = `/${approval.always?.length ? "always" : "once"}/${approval.tool}.${SCHEME}`;
  return vscode.Uri.from({
    scheme: SCHEME,
    path,
    query: JSON.stringify([session.workspace, session.id, approval.call]),
  });
}

export function approvalRow(session: SessionInfo, approval: Approval): Row {
  return {
    label: oneLine(`${approval.tool}: ${approval.description}`),
    iconPath: new vscode.ThemeIcon("question"),
    command: { command: "vscode.open", title: "Show", arguments: [pageOf({ session, approval })] },
  };
}

function describe({ session, approval: { tool, description, reason, always, diff } }: Pending): string {
  const rules = always?.length ? `"Always Allow" adds to this project's rules: ${always.join(", ")}` : "";
  const heading = `"${oneLine(session.title || session.id)}" asks to use ${tool}. ${reason}`;
  return [heading, description, diff, rules].filter(Boolean).join("\n\n");
}

export function offerApprovals(daemon: Daemon, workspaces: Workspaces): vscode.Disposable[] {
  const find = (page?: vscode.Uri) => pendingApprovals(workspaces).find((it) => pageOf(it).query === page?.query);
  const answer = async (page: vscode.Uri | undefined, decision: Decision) => {
    const pending = find(page ?? vscode.window.activeTextEditor?.document.uri);
    if (!pending) throw new Error("That approval is no longer waiting.");
    const params = { session: pending.session.id, cwd: pending.session.workspace, call: pending.approval.call };
    const send = async (reason?: string) => {
      await daemon.connection.call("session.answer", { ...params, answer: { decision, reason: reason || undefined } });
    };
    await (decision === "deny"
      ? askAndSend({ title: "Deny", placeHolder: "What to do instead (optional)" }, send)
      : send());
  };
  const isAnswered = (input: unknown) =>
    input instanceof vscode.TabInputText && input.uri.scheme === SCHEME && !find(input.uri);
  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (page) => {
        const pending = find(page);
        return pending && describe(pending);
      },
    }),
    workspaces.onDidChange(() => closeTabs(isAnswered)),
    ...(["allow", "always", "deny"] as const).map((decision) =>
      command(`lens.approval.${decision}`, (page?: vscode.Uri) => answer(page, decision)),
    ),
  ];
}
