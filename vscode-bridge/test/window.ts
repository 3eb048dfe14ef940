import { join } from "node:path";
import type { TestContext } from "node:test";

import type { DiffSide } from "lens-sdk/protocol";
import type { Locator, Page } from "playwright-core";

import { DIST, PATIENCE_MS, type Rig, until } from "./rig.js";

/** One VS Code window, used as a person would. */
export class Window {
  private constructor(readonly page: Page) {}

  /** `path` is a folder or a `.code-workspace` file. The window closes with the test, and leaves a screenshot. */
  static async open(rig: Rig, test: TestContext, path: string): Promise<Window> {
    if (!rig.browser) throw new Error("The rig has not started.");
    const page = await rig.browser.newPage({ viewport: { width: 1400, height: 800 } });
    page.setDefaultTimeout(PATIENCE_MS);
    const window = new Window(page);
    test.after(async () => {
      await window.screenshot(test.name.replace(/\W+/g, "-"));
      await page.close();
    });
    const kind = path.endsWith(".code-workspace") ? "workspace" : "folder";
    await page.goto(`${rig.url}?${kind}=${encodeURIComponent(path)}`);
    if (kind === "folder") await window.untilReady();
    return window;
  }

  async untilReady(): Promise<void> {
    await this.status("Lens:").first().waitFor();
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(DIST, "screenshots", `${name}.png`) });
  }

  /** Runs a command from the palette. */
  command(title: string): Promise<void> {
    return this.#pick(`>${title}`, title);
  }

  async openFile(name: string): Promise<void> {
    await this.#pick(name, name);
    await this.untilIn(name);
  }

  async untilIn(name: string): Promise<void> {
    await this.page.locator(`.editor-instance .monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Fills in the input box that has this title. */
  async answer(title: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-title", { hasText: title }).waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.press("Enter");
  }

  async click(name: string): Promise<void> {
    // VS Code marks all that is between an editor's lines as hidden, comment boxes included.
    const buttons = this.page.getByRole("button", { name: new RegExp(`^${name}( \\(.*)?$`), includeHidden: true });
    await buttons.filter({ visible: true }).click();
  }

  row(text: string): Locator {
    return this.page.locator(".sidebar .monaco-list-row", { hasText: text });
  }

  status(text: string): Locator {
    return this.page.locator(".statusbar-item", { hasText: text });
  }

  side(side: DiffSide): Locator {
    return this.page.locator(`.monaco-diff-editor .editor.${side === "old" ? "original" : "modified"}`);
  }

  /** A line of the file itself, and not of a comment box in it. */
  line(side: DiffSide, text: string): Locator {
    return this.side(side).locator(".view-line", { hasText: text }).first();
  }

  /** Drags over the margin from one line to another, and writes a comment there. */
  async comment(side: DiffSide, [first, last = first]: [string, string?], text: string): Promise<void> {
    const { mouse } = this.page;
    const marginOf = async (line: string) => {
      // That waits for the line to stop moving.
      await this.line(side, line).scrollIntoViewIfNeeded();
      const box = await until("the line is drawn", () => this.line(side, line).boundingBox());
      const margin = await until("the margin is drawn", () =>
        this.side(side).locator(".comment-range-glyph").first().boundingBox(),
      );
      return [margin.x + margin.width / 2, box.y + box.height / 2] as const;
    };
    await this.page.locator(".monaco-diff-editor .line-insert").first().waitFor();
    await mouse.move(...(await marginOf(first)));
    await mouse.down();
    await mouse.move(...(await marginOf(last)), { steps: 3 });
    await mouse.up();
    await this.side(side).locator(".review-widget .monaco-editor.focused").waitFor();
    await this.page.keyboard.insertText(text);
    await this.click("Add Comment");
    await this.side(side).locator(".comment-body", { hasText: text }).waitFor();
    await this.row(text).waitFor();
  }

  async #pick(query: string, label: string): Promise<void> {
    const row = this.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first();
    // A window that is still starting may take the focus away, which closes the list.
    await until(`${label} is offered`, async () => {
      await this.press("F1");
      try {
        await this.page.locator(".quick-input-box input").fill(query, { timeout: 5000 });
        await row.click({ timeout: 10_000 });
        return true;
      } catch {
        return false;
      }
    });
  }
}
