// Plain JavaScript, because the `lens` binary embeds this very file to run add-ons. Its types are in tool.d.ts.

/** What a tool with no schema takes. */
const ONE_STRING = { type: "object", properties: { body: { type: "string" } }, required: ["body"] };

export function defineTool(definition) {
  const { name, description, parameters, safe, execute } = definition ?? {};
  const need = (isThere, what) => {
    if (!isThere) throw new TypeError(`defineTool needs ${what}.`);
  };
  need(typeof name === "string" && /^[\w-]{1,64}$/.test(name), "a `name` of 1 to 64 letters, digits, `_` or `-`");
  need(typeof description === "string", "a `description`, which tells the model what the tool does");
  need(typeof execute === "function", "an `execute` function");
  need(parameters === undefined || parameters?.type === "object", '`parameters` to be a JSON Schema of `type: "object"`');
  return {
    spec: { name, description, parameters: parameters ?? ONE_STRING, safe: safe === true },
    async run(args, context) {
      try {
        return answer(await definition.execute(await input(definition, args), context));
      } catch (error) {
        return answer({ kind: "error", value: error instanceof Error ? error.message : error });
      }
    },
  };
}

function input(definition, args) {
  if (definition.parameters) return args;
  if (typeof args.body !== "string") throw new TypeError("The arguments are wrong: `body` has to be a string.");
  return definition.parseInput ? definition.parseInput(args.body) : args.body;
}

function answer(result) {
  const failed = result?.kind === "error";
  const value = failed || result?.kind === "text" ? result.value : result;
  // Half of a surrogate pair is not valid in the JSON that the daemon reads.
  const text = (typeof value === "string" ? value : (JSON.stringify(value) ?? "")).toWellFormed();
  return { text: failed ? `Error: ${text}` : text || "[No output.]", failed };
}
