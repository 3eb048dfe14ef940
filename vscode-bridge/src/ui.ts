import * as vscode from "vscode";

import { explain } from "./daemon.js";

/** For a label: one line, in which nothing is invisible or changes the direction of the rest. */
export function oneLine(text: string): string {
  const escape = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return text.replace(/\r?\n/g, " ↵ ").replace(/[\p{Cc}\p{Bidi_Control}]/gu, escape);
}

/** For a notification, which would turn `[text](command:…)` into a link. */
export function unlinked(text: string): string {
  return oneLine(text).replaceAll("](", "] (");
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function command<A extends unknown[]>(name: string, run: (...args: A) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(name, async (...args: A) => {
    try {
      await run(...args);
    } catch (error) {
      showFailure(error);
    }
  });
}

function showFailure(error: unknown): void {
  void vscode.window.showErrorMessage(unlinked(explain(error)));
}

/** If sending fails, the box comes back with its text, so that nothing typed is lost. */
export async function askAndSend(box: vscode.InputBoxOptions, send: (text: string) => Promise<void>): Promise<void> {
  const value = await vscode.window.showInputBox({ ...box, ignoreFocusOut: true });
  if (value === undefined) return;
  try {
    await send(value);
  } catch (error) {
    showFailure(error);
    if (value) await askAndSend({ ...box, value }, send);
  }
}

export async function confirm(question: string, action: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(question, { modal: true }, action)) === action;
}

export async function closeTabs(isStale: (input: unknown) => boolean): Promise<void> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const stale = tabs.filter((tab) => !tab.isDirty && isStale(tab.input));
  if (stale.length > 0) await vscode.window.tabGroups.close(stale, true);
}

/** A row of a tree, with the rows below it. */
export interface Row extends vscode.TreeItem {
  children?: Row[];
}

export class Tree {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly view: vscode.TreeView<Row>;

  constructor(id: string, rows: () => Row[]) {
    const { Expanded, None } = vscode.TreeItemCollapsibleState;
    this.view = vscode.window.createTreeView<Row>(id, {
      treeDataProvider: {
        onDidChangeTreeData: this.#changed.event,
        getChildren: (row) => (row ? row.children : rows()),
        getTreeItem: (row) => ({ ...row, collapsibleState: row.children?.length ? Expanded : None }),
      },
    });
  }

  refresh(): void {
    this.#changed.fire();
  }

  dispose(): void {
    this.view.dispose();
  }
}

/** With several workspaces, each gets a row of its own above its rows. */
export function grouped(groups: { root: string; name: string; rows: Row[] }[]): Row[] {
  if (groups.length === 1) return groups.flatMap(({ rows }) => rows);
  const iconPath = new vscode.ThemeIcon("root-folder");
  return groups.map(({ root, name, rows }) => ({ id: root, label: oneLine(name), iconPath, children: rows }));
}
