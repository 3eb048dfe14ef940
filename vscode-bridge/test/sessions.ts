import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { type Rig, until } from "./rig.js";
import { Window } from "./window.js";

export function testSessions(rig: Rig): void {
  test("approvals are answered, and a session goes on in the terminal", async (t) => {
    const app = await rig.repository("app", { "main.txt": "one\ntwo\nthree\n" });
    const window = await Window.open(rig, t, app.path);
    await window.command("Lens: Focus on Sessions View");
    rig.model.script.push(
      { tool: "edit", args: { path: "main.txt", oldString: "two", newString: "deux" } },
      { tool: "bash", args: { command: "rm main.txt" } },
    );
    await app.lens("--detach", "--session", "it's mine", "--prompt", "Translate it");
    await window.row("Translate it").filter({ hasText: "waiting" }).waitFor();
    await window.row("edit: main.txt").click();
    // Coloured as a diff.
    await window.page.locator(".view-line span span:not(.mtk1)", { hasText: "deux" }).waitFor();
    await window.screenshot("approval");
    await window.click("Allow");
    await window.row("bash: rm main.txt").waitFor();
    await window.status("1 approval").click();
    await window.page.locator(".view-line", { hasText: "rm main.txt" }).first().waitFor();
    await window.click("Deny");
    await window.answer("Deny", "Keep the file.");
    await window.row("Translate it").filter({ hasText: "idle" }).waitFor();
    assert.match(rig.model.heard.at(-1) ?? "", /Keep the file\./);
    assert.equal(app.read("main.txt"), "one\ndeux\nthree\n");

    await window.openFile("main.txt");
    await window.press("ArrowDown", "Shift+ArrowDown", "Shift+End");
    await app.untilEditor(({ selection }) => selection?.endLine === 3);
    const asked = rig.model.heard.length;
    rig.model.script.push("It is French.");
    await window.command("Lens: Ask Lens About This Selection");
    await window.answer("main.txt, lines 2-3", "Which language?");
    assert.match(
      await until("the model is asked", () => rig.model.heard[asked]),
      /Which language\?.*main.txt, lines 2-3/s,
    );
    await window.page.locator(".xterm-rows", { hasText: /It is French\..*main.txt:2-3/s }).waitFor();

    await window.page.locator(".terminal.xterm.focus").waitFor();
    await window.page.keyboard.type("/ide-review session");
    await window.press("Enter");
    await window.comment("new", ["deux"], "Why not German?");
    rig.model.script.push("Here is my plan.");
    await window.row("Submit Review").click();
    await window.answer("Submit 1 comment", "");
    await window.page.locator(".xterm-rows", { hasText: /Why not German\?.*Here is my plan\./s }).waitFor();
  });

  test("the status bar shows a missing program, and then the checks", async (t) => {
    const profiles = [{ id: "own", stages: [{ id: "test", run: "grep good a.txt" }] }];
    const lib = await rig.repository("lib", { ".pi-verify.json": JSON.stringify({ replaceDefaults: true, profiles }) });
    await lib.lens("--dev", "trust");
    lib.write("a.txt", "good\n");
    rig.configure({ "lens.path": "no-such-lens" });
    const window = await Window.open(rig, t, lib.path);
    await window.command("Lens: Focus on Sessions View");
    await window.page.locator(".sidebar", { hasText: /Cannot run `no-such-lens`.*the setting lens.path/ }).waitFor();
    await window.status("Lens: not connected").waitFor();
    await until("the corrected setting is used", () => {
      rig.configure();
      return sleep(1000).then(() => window.status("Lens: not checked").isVisible());
    });

    await window.status("Lens: not checked").click();
    await window.status("Lens: checks passed").waitFor();
    lib.write("a.txt", "bad\n");
    await window.status("Lens: checks stale").waitFor();
    await assert.rejects(lib.lens("verify"), { code: 3 });
    await window.status("Lens: checks failed").waitFor();
  });
}
