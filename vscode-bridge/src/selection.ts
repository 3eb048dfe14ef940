import type { LineRange } from "lens-sdk/protocol";
import * as vscode from "vscode";

import type { Daemon } from "./daemon.js";
import { IDE, type Workspaces } from "./workspaces.js";

const DEBOUNCE_MS = 50;

/** A selection of whole lines ends at the start of the next, which is not part of it. */
export function linesOf({ start, end }: vscode.Range): LineRange {
  const endsBefore = end.character === 0 && end.line > start.line;
  return { startLine: start.line + 1, endLine: endsBefore ? end.line : end.line + 1 };
}

/** Tells the daemon which file and lines the user is looking at, and never their text. */
export function reportSelection(daemon: Daemon, workspaces: Workspaces): vscode.Disposable[] {
  const { window } = vscode;
  let editor: vscode.TextEditor | undefined;
  let timer: NodeJS.Timeout | undefined;
  const send = () => {
    timer = undefined;
    // A comment box or the output panel is an editor too. The file counts for as long as it is in view.
    const candidates = [window.activeTextEditor, window.visibleTextEditors.find((visible) => visible === editor)];
    editor = candidates.find((candidate) => candidate?.document.uri.scheme === "file");
    const lines = editor && !editor.selection.isEmpty ? linesOf(editor.selection) : {};
    const file = editor?.document.uri.fsPath;
    // Each workspace ignores a file that is outside it.
    for (const { root } of workspaces.all)
      void daemon.report("ide.context", { ide: IDE, workspace: root, file, ...lines });
  };
  // Counted from the first change, so that a long drag is reported as it goes.
  const soon = () => (timer ??= setTimeout(send, DEBOUNCE_MS));
  return [
    workspaces.onDidAttach(send),
    window.onDidChangeActiveTextEditor(soon),
    window.onDidChangeVisibleTextEditors(soon),
    window.onDidChangeTextEditorSelection(soon),
    // Of several windows, Lens heeds the one that reported last.
    window.onDidChangeWindowState(({ focused }) => focused && soon()),
  ];
}
