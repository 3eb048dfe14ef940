import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { type Folder, type Rig, until } from "./rig.js";
import { Window } from "./window.js";

/** Reports arrive in order, so once a new selection has, so has all that came before. */
async function untilReported(window: Window, folder: Folder): Promise<void> {
  await window.press("Control+A");
  await folder.untilEditor(({ selection }) => selection !== undefined);
  await window.press("Control+Home");
  await folder.untilEditor(({ selection }) => selection === undefined);
}

export function testContext(rig: Rig): void {
  test("each folder has its own context, which outlasts the daemon but not its file", async (t) => {
    const front = await rig.repository("front", { "page.txt": "a\nb\n" });
    const back = await rig.repository("back", { "private.txt": "a\nb\n" });
    const file = join(rig.root, "both.code-workspace");
    front.write(file, JSON.stringify({ folders: [{ path: "front" }] }));
    const window = await Window.open(rig, t, file);
    // In a browser, VS Code may miss the file as it starts, and watches it only later.
    const untilOpen = (...folders: Folder[]) =>
      until("the folders are attached", async () => {
        front.write(file, JSON.stringify({ folders: folders.map(({ path }) => ({ path })) }));
        await sleep(1000);
        const lists = await Promise.all(folders.map(({ path }) => rig.daemon.call("ide.list", { cwd: path })));
        return lists.every((editors) => editors.length > 0);
      });
    await untilOpen(front);
    await untilOpen(front, back);
    await window.openFile("private.txt");
    await window.press("Shift+End");
    await back.untilEditor(({ selection }) => selection?.endLine === 1);
    assert.equal(await front.prompt("go"), "go");

    const { pid } = await rig.daemon.call("hello", {});
    process.kill(pid, "SIGKILL");
    await until(
      "there is a new daemon",
      async () => (await rig.daemon.retrying(() => rig.daemon.call("hello", {}))).pid !== pid,
    );
    await back.untilEditor(({ selection }) => selection?.endLine === 1);
    assert.match(await back.prompt("go"), /Active file: private.txt\nSelection: lines 1-1/);

    await window.command("View: Close All Editors");
    await back.untilEditor(({ file }) => file === undefined);
    assert.equal(await back.prompt("go"), "go");
    await untilOpen(front);
    await until("the removed folder is left", async () => !(await rig.daemon.call("ide.list", { cwd: back.path }))[0]);
  });

  test("unsaved changes and saves are spared, and new errors reach the model", async (t) => {
    const site = await rig.repository("site", { "notes.txt": "one\n", "data.json": '{ "a": 1 }\n' });
    const window = await Window.open(rig, t, site.path);
    await window.openFile("notes.txt");
    await window.page.keyboard.insertText("mine ");
    await window.page.locator(".tab.dirty").waitFor();
    await untilReported(window, site);
    rig.model.script.push({ tool: "edit", args: { path: "notes.txt", oldString: "one", newString: "two" } });
    assert.match(await site.prompt("go", "--edit"), /notes.txt has unsaved changes/);

    rig.model.script.push({ tool: "bash", args: { command: "touch made; until [ -e ../go ]; do sleep 0.05; done" } });
    const running = site.prompt("go", "--force-all");
    await until("the command runs", () => existsSync(join(site.path, "made")));
    await window.press("Control+S");
    await window.page.locator(".tab.dirty").waitFor({ state: "detached" });
    await untilReported(window, site);
    site.write("../go", "");
    await running;
    assert.deepEqual(JSON.parse(await site.lens("--dev", "undo", "--all")).reverted, ["made"]);
    assert.equal(site.read("notes.txt"), "mine one\n");

    await window.openFile("data.json");
    rig.model.script.push({ tool: "edit", args: { path: "data.json", oldString: "1", newString: "" } }, async () => {
      await window.page.locator(".squiggly-error").waitFor();
      await untilReported(window, site);
      return "Done.";
    });
    assert.match(await site.prompt("go", "--edit"), /new errors in files you changed:\ndata.json:1: Value expected/);
  });
}
