// What the daemon has to know of files in order to keep out of the user's way.

import { setTimeout as sleep } from "node:timers/promises";

import * as vscode from "vscode";

import type { Daemon } from "./daemon.js";

/** The longest that a save waits for the daemon. */
const SAVE_DELAY_LIMIT_MS = 1000;
const MAX_ERRORS_PER_FILE = 100;

const { workspace } = vscode;

function pathsOf(uris: readonly vscode.Uri[]): string[] {
  return uris.filter((uri) => uri.scheme === "file").map((uri) => uri.fsPath);
}

export function reportUnsaved(daemon: Daemon): vscode.Disposable[] {
  let sent = "";
  const send = () => {
    const unsaved = [...workspace.textDocuments, ...workspace.notebookDocuments].filter((it) => it.isDirty);
    const files = pathsOf(unsaved.map((document) => document.uri));
    if (files.join("\0") === sent) return;
    sent = files.join("\0");
    void daemon.report("ide.unsaved", { files });
  };
  return [
    daemon.onDidConnect(() => {
      sent = "";
      send();
    }),
    workspace.onDidOpenTextDocument(send),
    workspace.onDidChangeTextDocument(send),
    workspace.onDidSaveTextDocument(send),
    workspace.onDidCloseTextDocument(send),
    workspace.onDidChangeNotebookDocument(send),
    workspace.onDidSaveNotebookDocument(send),
    workspace.onDidCloseNotebookDocument(send),
  ];
}

/** Brackets each write of the user's, so that no running command is blamed for it. */
export function reportSaves(daemon: Daemon): vscode.Disposable[] {
  const tell = (method: "ide.saving" | "ide.saved", uris: readonly vscode.Uri[]) =>
    Promise.all(pathsOf(uris).map((file) => daemon.report(method, { file })));
  const before = (event: { waitUntil(done: Thenable<unknown>): void }, uris: readonly vscode.Uri[]) =>
    event.waitUntil(Promise.race([tell("ide.saving", uris), sleep(SAVE_DELAY_LIMIT_MS)]).then(() => undefined));
  const bothNames = ({ files }: vscode.FileRenameEvent) => files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]);
  return [
    workspace.onWillSaveTextDocument((event) => before(event, [event.document.uri])),
    workspace.onDidSaveTextDocument(({ uri }) => tell("ide.saved", [uri])),
    workspace.onWillSaveNotebookDocument((event) => before(event, [event.notebook.uri])),
    workspace.onDidSaveNotebookDocument(({ uri }) => tell("ide.saved", [uri])),
    workspace.onWillCreateFiles((event) => before(event, event.files)),
    workspace.onDidCreateFiles(({ files }) => tell("ide.saved", files)),
    workspace.onWillDeleteFiles((event) => before(event, event.files)),
    workspace.onDidDeleteFiles(({ files }) => tell("ide.saved", files)),
    workspace.onWillRenameFiles((event) => before(event, bothNames(event))),
    workspace.onDidRenameFiles((event) => tell("ide.saved", bothNames(event))),
  ];
}

export function reportErrors(daemon: Daemon): vscode.Disposable[] {
  const faulty = new Set<string>();
  const send = (uris: readonly vscode.Uri[]) => {
    for (const file of pathsOf(uris)) {
      const errors = vscode.languages
        .getDiagnostics(vscode.Uri.file(file))
        .filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error)
        .slice(0, MAX_ERRORS_PER_FILE)
        .map(({ range, message }) => ({ line: range.start.line + 1, message }));
      if (faulty.delete(file) || errors.length > 0) void daemon.report("ide.errors", { file, errors });
      if (errors.length > 0) faulty.add(file);
    }
  };
  return [
    daemon.onDidConnect(() => send(vscode.languages.getDiagnostics().map(([uri]) => uri))),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => send(uris)),
  ];
}
