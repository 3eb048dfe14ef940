// Prints, as Markdown, the licences of the crates in the binary for the platform named. They have to ship with it.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** @type {(...args: string[]) => string} */
const cargo = (...args) => execFileSync("cargo", [...args, "--locked"], { encoding: "utf8", maxBuffer: 1 << 28 });

const platform = process.argv[2];
const tree = cargo("tree", "--target", platform, "--edges", "normal,no-proc-macro", "--prefix", "none");
const linked = new Set(tree.split("\n").map((line) => line.split(" ", 2).join(" ")));
const { packages } = JSON.parse(cargo("metadata", "--format-version", "1", "--filter-platform", platform));

/** @type {Map<string, string[]>} */
const cratesByText = new Map();
for (const crate of packages) {
  const name = `${crate.name} v${crate.version}`;
  if (!crate.source || !linked.has(name)) continue;
  const folder = dirname(crate.manifest_path);
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
  for (const text of texts.length > 0 ? texts : [`${crate.license}. See ${crate.repository}`]) {
    cratesByText.set(text, [...(cratesByText.get(text) ?? []), name]);
  }
}

console.log("\n## Rust crates\n\nThe source of each is on crates.io.");
for (const [text, crates] of cratesByText) {
  console.log(`\n### ${crates.join(", ")}\n\n~~~~text\n${text}\n~~~~`);
}
