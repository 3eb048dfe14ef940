import type { VerifyStatus } from "lens-sdk/protocol";
import * as vscode from "vscode";

import { pageOf, pendingApprovals } from "./approvals.js";
import { type Daemon, program } from "./daemon.js";
import { command, count } from "./ui.js";
import type { Workspace, Workspaces } from "./workspaces.js";

const CHECKS: Record<VerifyStatus, string> = {
  passed: "$(pass) Lens: checks passed",
  failed: "$(error) Lens: checks failed",
  stale: "$(history) Lens: checks stale",
  none: "$(circle-large-outline) Lens: not checked",
};

/** As a task, whose terminal stays open when it ends. */
async function runChecks({ root }: Workspace): Promise<void> {
  const execution = new vscode.ProcessExecution(program(), ["verify"], { cwd: root });
  await vscode.tasks.executeTask(
    new vscode.Task({ type: "process" }, vscode.TaskScope.Workspace, "verify", "lens", execution),
  );
}

/** The checks of the active file's workspace, and whether any session waits for an answer. */
export function showStatus(daemon: Daemon, workspaces: Workspaces): vscode.Disposable[] {
  const checks = vscode.window.createStatusBarItem("checks", vscode.StatusBarAlignment.Left);
  const waiting = vscode.window.createStatusBarItem("approvals", vscode.StatusBarAlignment.Left);
  [checks.name, waiting.name] = ["Lens Checks", "Lens Approvals"];
  waiting.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
  const current = () => workspaces.around(vscode.window.activeTextEditor?.document.uri) ?? workspaces.all[0];

  const refresh = () => {
    const verification = current()?.verification;
    if (daemon.trouble) {
      checks.text = "$(debug-disconnect) Lens: not connected";
      checks.tooltip = daemon.trouble;
      checks.command = { command: "workbench.action.openSettings", title: "Settings", arguments: ["lens.path"] };
    } else if (verification) {
      const edited = verification.configEdited && "The session edited the verify config.";
      checks.text = CHECKS[verification.status] + (edited ? " (config edited)" : "");
      checks.tooltip = [verification.reason, edited, "Click to run the checks."].filter(Boolean).join("\n");
      checks.command = "lens.verify";
    }
    checks[daemon.trouble || verification ? "show" : "hide"]();

    const pending = daemon.isConnected ? pendingApprovals(workspaces) : [];
    waiting.text = `$(bell-dot) Lens: ${count(pending.length, "approval")}`;
    waiting.command = pending[0] && { command: "vscode.open", title: "Show", arguments: [pageOf(pending[0])] };
    waiting[pending.length > 0 ? "show" : "hide"]();
  };
  return [
    checks,
    waiting,
    daemon.onDidChange(refresh),
    workspaces.onDidChange(refresh),
    vscode.window.onDidChangeActiveTextEditor(refresh),
    command("lens.verify", async () => {
      const workspace = current() ?? (await workspaces.pick());
      if (workspace) await runChecks(workspace);
    }),
  ];
}
