// A server of its own for each test, and the page's parts by the names that users see.
// TRIODE_TEST_PREFIX is the tree that is tested: an installed one, or else the build folder.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { test as base, expect } from "@playwright/test";

export const build = join(import.meta.dirname, "../../../build");
const tree = process.env.TRIODE_TEST_PREFIX ?? build;
export const driver = join(tree, "bin/triode");
const python = process.env.TRIODE_PYTHON ?? join(build, "env/bin/python");

class Workbench {
  port = "0";

  constructor(page, folder) {
    this.page = page;
    this.folder = folder;
    mkdirSync(folder, { recursive: true });
  }

  async start(...operands) {
    const env = { ...process.env, TRIODE_DATA_DIR: this.folder };
    this.server = spawn(driver, ["serve", "--port", this.port, ...operands], {
      env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    const link = /http:\S+/.exec(await once(this.server.stdout, "data"))[0];
    this.port = new URL(link).port;
    return link;
  }

  /** Runs a script that calls fast.workbench(), and follows its link. */
  async openFromPython(script) {
    const env = { ...this.pythonEnvironment, BROWSER: "true" };
    const own = spawn(python, [script], { env, stdio: ["ignore", "inherit", "pipe"] });
    this.server = { kill: () => own.kill("SIGINT"), process: own };
    let printed = "";
    while (!/stays open/.test(printed)) {
      const [text] = await Promise.race([once(own.stderr, "data"), once(own, "exit")]);
      expect(own.exitCode, printed).toBeNull();
      printed += text;
    }
    await this.page.goto(/http:\S+/.exec(printed)[0]);
  }

  get pythonEnvironment() {
    return { ...process.env, TRIODE_DATA_DIR: this.folder, PYTHONPATH: join(tree, "python") };
  }

  /** What CPython prints for some code, run in the test's folder. */
  python(code) {
    const options = { cwd: this.folder, env: this.pythonEnvironment, encoding: "utf8" };
    return execFileSync(python, ["-c", code], options).trim();
  }

  async stop() {
    if (this.server?.kill()) await once(this.server.process ?? this.server, "exit");
  }

  async open(...operands) {
    await this.page.goto(await this.start(...operands));
    await this.settled();
  }

  /** On the same server and at the same address. */
  async anotherTab() {
    const other = new Workbench(await this.page.context().newPage(), this.folder);
    await other.page.goto(this.page.url());
    await other.settled();
    return other;
  }

  async settled() {
    await expect(this.page.locator(".graph .canvas[aria-busy=false]")).toBeVisible();
    await expect(this.page.locator(".toolbar .status")).toBeEmpty();
  }

  file(name, text) {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), text);
    return join(this.folder, name);
  }

  button = (name) => this.page.getByRole("button", { name, exact: true });
  tab = (name) => this.page.getByRole("tab", { name }).last().click();
  line = (text) => this.page.locator(".source .cm-line", { hasText: text });
  node = (text) => this.page.locator(".graph .node[data-place]", { hasText: text });
  match = (name) => this.page.locator(`[data-name="${name}"]`);

  async press(name) {
    await this.button(name).click();
    await this.settled();
  }

  async unfold(name) {
    await this.tab("Transform");
    if ((await this.match(name).getAttribute("open")) === null)
      await this.match(name).locator("summary").click();
  }

  async apply(name, parameters = {}) {
    await this.unfold(name);
    for (const [key, value] of Object.entries(parameters))
      await this.match(name).locator(`[name=${key}]`).fill(value);
    await this.match(name).getByRole("button").first().click();
    await this.settled();
  }

  async type(text) {
    await this.page.getByLabel("Source").fill(text);
  }

  async set(title, value) {
    await this.button("Settings").click();
    const stored = this.page.waitForResponse(/preferences\/set/);
    await this.page.getByLabel(title).fill(value);
    await this.page.keyboard.press("Tab");
    await stored;
    await this.button("Close").click();
  }

  /** Waits for a run to end, and gives its row. */
  async ended(label) {
    const row = this.page.locator(".runs li", { hasText: label });
    await expect(row).toHaveAttribute("data-state", /done|failed|cancelled/);
    return row;
  }

  async saved(name) {
    await this.button("Save").click();
    const download = this.page.waitForEvent("download");
    await this.page.locator(".card", { hasText: name }).click();
    return readFileSync(await (await download).path(), "utf8");
  }

  /** Presses a button that downloads, and keeps the file under this name. */
  async download(label, name) {
    const download = this.page.waitForEvent("download");
    await this.button(label).click();
    await (await download).saveAs(join(this.folder, name));
    return join(this.folder, name);
  }

  /** Runs the version on view, and waits until its results have been found right. */
  async run(label, button = "Run") {
    await this.press(button);
    await expect(await this.ended(label)).toContainText("✓");
  }

  /** One of the choices under Document. */
  async change(action, name) {
    await this.button("Document").click();
    await this.button(`${action}…`).click();
    if (name) await this.page.getByLabel("Name", { exact: true }).fill(name);
    await this.button(action).click();
  }

  async upload(name, text) {
    await this.page.locator("[type=file]").setInputFiles(this.file(name, text));
    await this.settled();
  }
}

export const test = base.extend({
  bench: async ({ page }, use, info) => {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    const bench = new Workbench(page, info.outputPath());
    await use(bench);
    await bench.stop();
    expect(errors).toEqual([]);
  },
});
