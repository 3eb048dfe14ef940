import type * as vscode from "vscode";

import { offerApprovals } from "./approvals.js";
import { Daemon } from "./daemon.js";
import { reportErrors, reportSaves, reportUnsaved } from "./documents.js";
import { offerReviews } from "./review/commands.js";
import { reportSelection } from "./selection.js";
import { offerSessions } from "./sessions.js";
import { showStatus } from "./status.js";
import { Workspaces } from "./workspaces.js";

export function activate(context: vscode.ExtensionContext): void {
  const daemon = new Daemon();
  const workspaces = new Workspaces(daemon);
  const features = [
    reportSelection,
    reportUnsaved,
    reportSaves,
    reportErrors,
    offerReviews,
    offerSessions,
    offerApprovals,
    showStatus,
  ];
  context.subscriptions.push(...features.flatMap((start) => start(daemon, workspaces)), workspaces, daemon);
}
