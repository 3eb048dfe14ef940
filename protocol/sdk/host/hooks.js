// Node's hooks for `import`. They run in a thread of their own.

import { readFileSync } from "node:fs";
import { compileFunction } from "node:vm";

export const SDK_NAMES = ["lens-sdk", "@ridit/lens-sdk"];

export function isCommonJs(source) {
  try {
    compileFunction(source.replace(/^\uFEFF/, ""), ["exports", "require", "module", "__filename", "__dirname"]);
    return true;
  } catch {
    return false;
  }
}

export function resolve(name, context, next) {
  return next(SDK_NAMES.includes(name) ? new URL("sdk.js", import.meta.url).href : name, context);
}

/** The user's own files need no package.json to be ES modules. */
export function load(url, context, next) {
  if (!/^file:.*\.js$/.test(url) || url.includes("/node_modules/")) return next(url, context);
  const source = readFileSync(new URL(url), "utf8");
  return isCommonJs(source) ? next(url, context) : { format: "module", source, shortCircuit: true };
}
