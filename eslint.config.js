import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";

export default ts.config(
  { ignores: ["target/", "**/dist/"] },
  js.configs.recommended,
  ts.configs.strict,
  { languageOptions: { globals: globals.node }, linterOptions: { reportUnusedDisableDirectives: "error" } },
  {
    files: ["protocol/sdk/src/**/*.ts", "vscode-bridge/src/**/*.ts"],
    rules: { "@typescript-eslint/explicit-module-boundary-types": "error" },
  },
);
