import assert from "node:assert/strict";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { type Rig, until } from "./rig.js";
import { Window } from "./window.js";

const CART = `pub struct Item {
    pub cents: u64,
    pub count: u64,
}

/// The price of a cart, in cents.
pub fn total(items: &[Item]) -> u64 {
    assert!(!items.is_empty(), "empty cart");
    let mut sum = 0;
    for item in items {
        sum += item.cents * item.count;
    }
    sum
}
`;

const DISCOUNTED = CART.replace(/ +assert.*\n/, "").replace(
  "    sum\n",
  "    if sum > 10_000 {\n        sum -= (sum as f64 * 0.1) as u64;\n    }\n    sum\n",
);

export function testReviews(rig: Rig): void {
  test("a selection and a review reach the model", async (t) => {
    const shop = await rig.repository("shop", { "src/cart.rs": CART, "src/legacy.rs": "// Unused.\n" });
    const window = await Window.open(rig, t, shop.path);
    await window.openFile("cart.rs");
    await window.press(...Array<string>(6).fill("ArrowDown"), ...Array<string>(8).fill("Shift+ArrowDown"));
    await shop.untilEditor(({ selection }) => selection?.endLine === 14);
    rig.model.script.push(
      { tool: "read", args: { path: "src/cart.rs" } },
      { tool: "write", args: { path: "src/cart.rs", content: DISCOUNTED } },
      { tool: "write", args: { path: "tests/discount.rs", content: "#[test]\nfn discounts() {}\n" } },
      { tool: "del", args: { path: "src/legacy.rs" } },
    );
    const first = rig.model.heard.length;
    await shop.prompt("Give 10% off large orders", "--edit");
    assert.match(rig.model.heard[first] ?? "", /\[IDE Context\]\nActive file: src\/cart.rs\nSelection: lines 7-14\n/);
    assert.doesNotMatch(rig.model.heard[first] ?? "", /empty cart/);

    await shop.lens("review", "--ide");
    await window.comment("old", ["assert!"], "Why did this check go?");
    await window.comment("new", ["10_000", "f64"], "No floats for money: use sum / 10.");
    await window.screenshot("review");

    shop.write("src/cart.rs", "// Rewritten since.\n");
    await window.page.reload();
    await window.untilReady();
    await window.row("Why did this check go?").click();
    await window.side("old").locator(".comment-body", { hasText: "Why did" }).waitFor({ state: "attached" });
    const asked = rig.model.heard.length;
    await window.row("Submit Review").click();
    await window.answer("Submit 2 comments", "Nearly there.");
    const feedback = await until("the model is asked", () => rig.model.heard[asked]);
    assert.match(feedback, /reply with a plan.*push back.*Overall: Nearly there\./s);
    assert.match(feedback, /src\/cart.rs, old side, line 8\n.*> +8 - +assert!.*```\nWhy did this check go\?/s);
    assert.match(feedback, /src\/cart.rs, new side, lines 12-13\n.*> +13 \+ +sum -= \(sum as f64.*```\nNo floats/s);
    assert.doesNotMatch(feedback, /Rewritten/);
    await window.page.getByText("No review is open.").waitFor();
    await window.page.locator(".tab", { hasText: "Lens Review" }).waitFor({ state: "detached" });
  });

  test("odd files stay text, hunks revert, and cancel sends nothing", async (t) => {
    const [odd, markup] = ["z [x](command:lens.chat) $(bug) <b>.bin", "**bold** <b>tag</b> [x](command:lens.chat)"];
    const repository = await rig.repository("odd", { "a.txt": "one\ntwo\nthree\n", "gone.txt": "kept\n" });
    // The daemon resolves the link, and the window does not.
    symlinkSync(repository.path, join(rig.root, "link"));
    const window = await Window.open(rig, t, join(rig.root, "link"));
    await repository.untilEditor();
    repository.write("a.txt", "one\nchanged\nthree\n");
    repository.write(odd, Buffer.from([0, 1]));
    repository.write("huge.txt", "x\n".repeat(3 << 20));
    rmSync(join(repository.path, "gone.txt"));
    await window.command("Lens: Review All Changes");
    await window.row("no diff: over 4 MB").waitFor();
    await window.row(odd).click();
    await window.page.locator(".notification-list-item", { hasText: "has no diff (binary)" }).waitFor();
    assert.equal(await window.page.locator(".notification-list-item-message a").count(), 0);

    await window.comment("new", ["changed"], "First thought");
    await window.page.locator(".review-comment").hover();
    await window.click("Edit Comment");
    await window.page.locator(".review-widget .edit-container .monaco-editor.focused").waitFor();
    await window.press("Control+A", "Delete");
    await window.page.keyboard.insertText(markup);
    await window.click("Save Comment");
    await window.page.locator(".comment-body", { hasText: markup }).waitFor();
    await window.row(markup).waitFor();
    const drafts = async () => (await rig.daemon.call("ide.review.get", { cwd: repository.path }))?.comments;
    assert.deepEqual(
      (await drafts())?.map(({ text }) => text),
      [markup],
    );

    await window.line("old", "two").hover();
    await window.click("Revert Block");
    await window.line("new", "two").waitFor();
    await window.row("gone.txt").hover();
    await window.click("Restore File");
    await window.untilIn("gone.txt");
    assert.equal(repository.read("gone.txt"), "kept\n");
    await window.command("Lens: Submit Review");
    await window.click("Save and Submit");
    await window.page.locator(".quick-input-title", { hasText: "Submit 1 comment" }).waitFor();
    await window.press("Escape");
    assert.equal(repository.read("a.txt"), "one\ntwo\nthree\n");

    const asked = rig.model.heard.length;
    await window.command("Lens: Cancel Review");
    await window.click("Discard");
    await window.page.getByText("No review is open.").waitFor();
    assert.equal(await drafts(), undefined);
    assert.deepEqual(await rig.daemon.call("session.list", { cwd: repository.path }), []);
    assert.equal(rig.model.heard.length, asked);
  });
}
