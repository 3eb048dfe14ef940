import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { Connection } from "lens-sdk/connection";
import type { Editor } from "lens-sdk/protocol";
import { type Browser, chromium } from "playwright-core";

import { Model } from "./model.js";

/** How long anything may take before its test fails. It is never waited out by a test that passes. */
export const PATIENCE_MS = 120_000;
/** The tests are bundled into the folder that has the package. */
export const DIST = import.meta.dirname;
const LENS = process.env.LENS ?? "";

const SETTINGS = {
  "lens.path": LENS,
  "chat.disableAIFeatures": true,
  "diffEditor.useInlineViewWhenSpaceIsLimited": false,
  "comments.openView": "never",
  "editor.autoClosingBrackets": "never",
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "telemetry.telemetryLevel": "off",
  "terminal.integrated.gpuAcceleration": "off",
  "typescript.disableAutomaticTypeAcquisition": true,
  "update.mode": "none",
  "window.title": "${rootName}",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export async function until<T>(what: string, look: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting until ${what}.`);
}

/** A user with a scratch home, whose Lens uses the scripted model and whose VS Code has the extension. */
export class Rig {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "lens-editor-")));
  readonly env = {
    HOME: join(this.root, "home"),
    PATH: process.env.PATH ?? "",
    LANG: "C.UTF-8",
    EXTENSIONS_GALLERY: "{}",
  };
  readonly model = new Model();
  readonly daemon = new Connection({ command: [LENS, "rpc"], env: this.env });
  browser?: Browser;
  url = "";
  #server?: ChildProcess;

  async start(): Promise<void> {
    const provider = { baseURL: await this.model.start(), model: "scripted", contextWindow: 200_000 };
    const home = new Folder(this, this.env.HOME);
    home.write(".lens/config.json", JSON.stringify({ activeProvider: "custom", providers: { custom: provider } }));
    home.write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
    this.configure();

    const places = ["--user-data-dir", join(home.path, "data"), "--extensions-dir", join(home.path, "extensions")];
    await home.run("code-server", ...places, "--install-extension", join(DIST, "lens.vsix"));
    const off = ["telemetry", "update-check", "workspace-trust", "getting-started-override", "proxy"];
    const flags = [...places, "--bind-addr", "127.0.0.1:0", "--auth", "none", ...off.map((it) => `--disable-${it}`)];
    const server = spawn("code-server", flags, { env: this.env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    this.#server = server;
    process.once("exit", () => this.#killServer());
    createInterface(server.stdout).on("line", (line) => (this.url ||= /listening on (http:\S+)/.exec(line)?.[1] ?? ""));
    let complaints = "";
    server.stderr.on("data", (chunk) => (complaints += chunk));
    await until("code-server listens", () => this.url || server.exitCode !== null);
    if (!this.url) throw new Error(`code-server did not start: ${complaints}`);
    this.browser = await chromium.launch({ executablePath: process.env.CHROMIUM, timeout: PATIENCE_MS });
  }

  configure(changes = {}): void {
    const [home, settings] = [new Folder(this, this.env.HOME), JSON.stringify({ ...SETTINGS, ...changes })];
    for (const scope of ["User", "Machine"]) home.write(`data/${scope}/settings.json`, settings);
  }

  /** A new git repository with these files committed. */
  async repository(name: string, files: Record<string, string | Buffer>): Promise<Folder> {
    const folder = new Folder(this, join(this.root, name));
    for (const [path, content] of Object.entries(files)) folder.write(path, content);
    await folder.run("sh", "-c", "git init -q && git add -A && git commit -qm Start");
    return folder;
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.#killServer() && this.#server) await once(this.#server, "exit");
    this.daemon.close();
    this.model.stop();
    await new Folder(this, this.root).lens("daemon", "stop");
    rmSync(this.root, { recursive: true, maxRetries: 10 });
  }

  /** Its whole group, or an extension host would start the daemon again. Says whether it was running. */
  #killServer(): boolean {
    const { pid, exitCode, signalCode } = this.#server ?? {};
    return pid !== undefined && exitCode === null && signalCode === null && process.kill(-pid, "SIGKILL");
  }
}

export class Folder {
  constructor(
    private readonly rig: Rig,
    readonly path: string,
  ) {}

  write(name: string, content: string | Buffer): void {
    mkdirSync(dirname(resolve(this.path, name)), { recursive: true });
    writeFileSync(resolve(this.path, name), content);
  }

  read(name: string): string {
    return readFileSync(join(this.path, name), "utf8");
  }

  async run(program: string, ...args: string[]): Promise<string> {
    const running = promisify(execFile)(program, args, { cwd: this.path, env: this.rig.env });
    running.child.stdin?.end();
    return (await running).stdout;
  }

  lens(...args: string[]): Promise<string> {
    return this.run(LENS, ...args);
  }

  /** Returns what the model heard last. */
  async prompt(text: string, ...flags: string[]): Promise<string> {
    await this.lens("--prompt", text, ...flags);
    return this.rig.model.heard.at(-1) ?? "";
  }

  /** Waits until the daemon knows an attached editor of which this holds. */
  untilEditor(holds: (editor: Editor) => boolean = () => true): Promise<Editor> {
    const { daemon } = this.rig;
    const list = () => daemon.retrying(() => daemon.call("ide.list", { cwd: this.path }));
    return until(`an editor reports ${holds}`, async () => (await list()).find(holds));
  }
}
