// Writes src/protocol.ts from what a Lens binary says of itself in `rpc.discover`.
//
//   node protocol/sdk/generate.js [--stdout] [BINARY]      BINARY is target/debug/lens unless given

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

import { compile } from "json-schema-to-typescript";

/** Names that TypeScript already uses. */
const RENAMED = { Record: "SessionEvent" };

/** Asks a daemon of its own, since the user's may be another build. */
function discover(binary) {
  const home = mkdtempSync(join(tmpdir(), "lens-types-"));
  const lens = (args, input) => execFileSync(binary, args, { input, env: { ...process.env, LENS_HOME: home } });
  const call = (method) => JSON.parse(lens(["rpc"], `{"jsonrpc":"2.0","id":1,"method":"${method}"}\n`)).result;
  try {
    return { document: call("rpc.discover"), protocol: call("hello").protocol };
  } finally {
    lens(["daemon", "stop"]);
    rmSync(home, { recursive: true });
  }
}

function object(entries, required = entries.map(([name]) => name)) {
  return { type: "object", properties: Object.fromEntries(entries), required, additionalProperties: false };
}

const mapValues = (source, change) => Object.fromEntries(Object.entries(source).map(([k, v]) => [k, change(v)]));

/** Restates a schema in the forms that the compiler turns into exact types. */
function simplify(schema) {
  if (schema === false) return { tsType: "never" };
  const { $ref, description, properties, required, additionalProperties, items, allOf = [], oneOf, anyOf } = schema;
  const [parts, choices] = [allOf.map(simplify), oneOf ?? anyOf];
  if ($ref) {
    const name = $ref.split("/").pop();
    parts.push({ tsType: RENAMED[name] ?? name });
  } else if (Array.isArray(schema.type)) {
    const only = (type) => (type === "null" ? { type } : simplify({ ...schema, type, description: undefined }));
    parts.push({ anyOf: schema.type.map(only) });
  } else if (properties && Object.keys(properties).length > 0) {
    parts.unshift(object(Object.entries(mapValues(properties, simplify)), required ?? []));
  } else if (schema.type === "object" && !choices && parts.length === 0) {
    parts.push({ type: "object", additionalProperties: simplify(additionalProperties ?? true) });
  } else if (Array.isArray(items)) {
    parts.push({ type: "array", items: items.map(simplify), minItems: items.length, maxItems: items.length });
  } else if (items) {
    parts.push({ type: "array", items: simplify(items) });
  } else if (schema.enum || "const" in Object(schema)) {
    parts.push({ enum: schema.enum ?? [schema.const] });
  } else if (schema.type && schema.type !== "object") {
    parts.push({ type: schema.type });
  }
  if (choices) parts.push({ anyOf: choices.map(simplify) });
  const whole = parts.length > 1 ? { allOf: parts } : (parts[0] ?? { tsType: "unknown" });
  return description ? { ...whole, description } : whole;
}

function paramsOf({ params }) {
  const required = params.filter((param) => param.required).map((param) => param.name);
  return object(params.map((param) => [param.name, param.schema]), required);
}

async function declare(name, schema) {
  const options = { bannerComment: "", style: { printWidth: 120, bracketSpacing: true } };
  return compile(simplify(schema), name, options);
}

async function source({ document, protocol }) {
  const isStream = (method) => method?.["x-notification"] !== undefined;
  // The call that ends a stream is listed right after the one that opens it.
  const calls = document.methods.filter((method, at, all) => !isStream(method) && !isStream(all[at - 1]));
  const streams = document.methods.filter(isStream);
  const endings = streams.map((method) => [method.name, document.methods[document.methods.indexOf(method) + 1].name]);
  const entry = (method, ...rest) => [
    method.name,
    { ...object([["params", paramsOf(method)], ...rest]), description: method.description },
  ];
  const types = [
    ["Methods", object(calls.map((method) => entry(method, ["result", method.result.schema])))],
    ["Streams", object(streams.map((method) => entry(method, ["item", method["x-notification"].schema])))],
    ...Object.entries(document.components.schemas).map(([name, schema]) => [RENAMED[name] ?? name, schema]),
  ];
  return [
    "// Generated from `rpc.discover`. Do not edit: run `cargo build && node protocol/sdk/generate.js`.\n",
    `/** The version of the protocol that these types describe. */\nexport const PROTOCOL = ${protocol};\n`,
    "/** The call that ends each stream. */",
    `export const STREAM_ENDINGS = ${JSON.stringify(Object.fromEntries(endings), null, 2)} as const;\n`,
    ...(await Promise.all(types.map(([name, schema]) => declare(name, schema)))),
  ].join("\n");
}

const { values, positionals } = parseArgs({ options: { stdout: { type: "boolean" } }, allowPositionals: true });
const binary = positionals[0] ?? fileURLToPath(new URL("../../target/debug/lens", import.meta.url));
const text = await source(discover(binary));
if (values.stdout) process.stdout.write(text);
else writeFileSync(new URL("src/protocol.ts", import.meta.url), text);
