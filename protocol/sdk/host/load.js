// Loads an add-on, in either kind of module, with the SDK at hand though nothing is installed.

import { spawnSync } from "node:child_process";
import { readFileSync, realpathSync } from "node:fs";
import Module from "node:module";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";

import { isCommonJs, SDK_NAMES } from "./hooks.js";
import * as sdk from "./sdk.js";

const MAX_REASON = 1000;

export async function loadTools(path) {
  const file = realpathSync(path);
  try {
    await load(file);
  } catch (error) {
    const reason = `${lineOf(error, file)}${error instanceof Error ? error.message : error}`;
    throw new Error(reason.split("\nRequire stack")[0].slice(0, MAX_REASON));
  }
  if (sdk.defined.length > 0) return sdk.defined;
  throw new Error("it does not call defineTool. If it is only a helper, start its name with `_`");
}

async function load(file) {
  const [source, loadInstalled] = [readFileSync(file, "utf8"), Module._load];
  Module._load = (name, ...rest) => (SDK_NAMES.includes(name) ? sdk : loadInstalled(name, ...rest));
  // Hooks take a thread, so a file that imports nothing does without.
  if (!isCommonJs(source) || /\bimport\s*\(/.test(source)) {
    if (!Module.register) throw new Error(`\`import\` needs Node 20.6 or later, and this is ${process.version}`);
    Module.register("./hooks.js", import.meta.url);
  }
  if (!isCommonJs(source)) return import(pathToFileURL(file));
  // Not by `require`, which would heed a package.json that merely lies somewhere above.
  const module = Object.assign(new Module(file), { filename: file, paths: Module._nodeModulePaths(dirname(file)) });
  module._compile(source, file);
}

function lineOf(error, file) {
  let line = String(error?.stack).split(new RegExp(`(?:${literal(file)}|${literal(pathToFileURL(file).href)}):(\\d+)`))[1];
  if (!line && error instanceof SyntaxError) {
    // `import` does not say where.
    const options = { input: readFileSync(file), encoding: "utf8" };
    line = /^\[stdin\]:(\d+)/.exec(spawnSync(process.execPath, ["--input-type=module", "--check"], options).stderr)?.[1];
  }
  return line ? `line ${line}: ` : "";
}

const literal = (text) => text.replace(/[^\w/]/g, "\\$&");
