// The SDK as an add-on gets it: to define a tool is to offer it.

import { defineTool as makeTool } from "../src/tool.js";

export const defined = [];

export function defineTool(definition) {
  const tool = makeTool(definition);
  // For a tool that takes one string, only this says what the string is to hold.
  const usage = definition.parameters ? undefined : definition.systemPromptEntry?.(defined.length + 1);
  if (usage) tool.spec.description += `\n\`body\` is what stands between the tags in: ${usage}`;
  defined.push(tool);
  return tool;
}
