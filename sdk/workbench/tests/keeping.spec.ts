// No work is lost or mixed up: between tabs, between files of one name, or over time.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { test } from "./workbench";

const scale = (factor) => `import numpy as np
def scale(a):
    a[:] = ${factor} * a + 1
def inputs():
    return np.ones((300, 200))
`;

const sample = (name) => join(import.meta.dirname, "../../../tests/stored", name);
const isStored = (page) => expect.poll(() => page.evaluate(() => localStorage.length)).toBe(0);

test("two tabs, a reload and a restart lose nothing", async ({ bench, page }) => {
  const file = bench.file("scale.py", scale(2));
  await bench.open(file);
  const [second, third] = [await bench.anotherTab(), await bench.anotherTab()];
  await bench.type(scale(111));
  await bench.settled();
  await bench.apply("MapTiling");
  await isStored(page);

  await second.type(scale(222));
  await expect(second.page.locator(".notice")).toContainText("Both sides of the conflict are kept");
  await second.apply("MapExpansion");
  await isStored(page);

  await bench.stop();
  await third.type(scale(333));
  await expect(third.page.locator(".notice")).toContainText("cannot be reached");
  const address = third.page.url();
  await third.page.goto("about:blank");
  await bench.start(file);
  await third.page.goto(address);
  await expect(third.page.locator(".notice")).toContainText("Both sides of the conflict are kept");

  const kept = [
    [bench, 111, /MapTiling/],
    [second, 222, /MapExpansion/],
    [third, 333, /As written/],
  ];
  for (const [tab, factor, history] of kept) {
    await tab.page.reload();
    await expect(tab.line(`${factor} * a`)).toBeVisible();
    await tab.tab("History");
    await expect(tab.page.locator(".versions [aria-current]")).toContainText(history);
  }
  await bench.button("Examples").click();
  await expect(page.locator(".card", { hasText: "scale.py" })).toHaveCount(3);
});

test("a tab with no work of its own follows the other", async ({ bench, page }) => {
  await bench.open(bench.file("scale.py", scale(2)));
  await bench.apply("MapTiling");
  await isStored(page);
  const second = await bench.anotherTab();
  await bench.type(scale(111));
  await isStored(page);
  await second.button("Undo").click();
  await expect(second.page.locator(".notice")).toContainText("changed in another tab");
  await expect(second.line("111 * a")).toBeVisible();
});

test("files of one name are apart, and the fields outlast a change on disk", async ({
  bench,
  page,
}) => {
  for (const folder of ["a", "b"]) mkdirSync(join(bench.folder, folder));
  const reopen = async (name, factor) => {
    await isStored(page);
    await bench.stop();
    await page.goto("about:blank");
    await bench.open(bench.file(name, scale(factor)));
  };
  await bench.open(bench.file("a/heat.py", scale(2)));
  await page.getByLabel("Arguments").fill("a = float32[40, 50]");
  await expect(page.getByLabel("Arguments")).toHaveAttribute("placeholder", /float32/);
  await bench.apply("MapTiling");

  await reopen("b/heat.py", 3);
  await expect(page.getByLabel("Arguments")).toHaveValue("");
  await expect(bench.button("Undo")).toBeDisabled();

  await reopen("a/heat.py", 4);
  await expect(bench.line("4 * a")).toBeVisible();
  await expect(page.getByLabel("Arguments")).toHaveValue("a = float32[40, 50]");
  await expect(page.locator(".versions")).toContainText("MapTiling");
  await bench.button("Examples").click();
  await expect(page.locator(".card", { hasText: "/heat.py" })).toHaveCount(2);
});

test("a document of format 1 goes to its own file, whole", async ({ bench, page }) => {
  const restore =
    "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(open(sys.argv[2]).read())";
  mkdirSync(join(bench.folder, "server"));
  execFileSync("python3", [
    "-c",
    restore,
    join(bench.folder, "server/server.sqlite"),
    sample("v1.documents.sql"),
  ]);
  mkdirSync(join(bench.folder, "other"));
  await bench.open(bench.file("other/scale.py", scale(5)));
  await expect(bench.button("Undo")).toBeDisabled();
  await bench.stop();
  await page.goto("about:blank");

  await bench.open(bench.file("scale.py", scale(2)));
  await expect(bench.line("7 * a")).toBeVisible();
  await expect(page.getByLabel("Arguments")).toHaveValue("a = float64[64, 64]");
  await expect(bench.node("i_tile in")).toBeVisible();
  await bench.tab("History");
  await expect(page.locator(".versions [aria-current] .time")).toBeVisible();
  await bench.button("Examples").click();
  await expect(page.locator(".card", { hasText: "scale.py" })).toHaveCount(2);
});

async function openStored(bench, document) {
  await bench.open();
  await bench.page.evaluate(
    (request) => fetch("/workbench/store", { method: "POST", body: JSON.stringify(request) }),
    { client_id: "workbench", name: document.name, document, bases: [] },
  );
  await bench.button("Examples").click();
  await bench.page.locator(".card", { hasText: document.name }).click();
}

for (const format of [2, 3])
  test(`a document of format ${format} opens whole`, async ({ bench, page }) => {
    const document = JSON.parse(readFileSync(sample(`v${format}.document.json`), "utf8"));
    await openStored(bench, document);
    await expect(bench.line("7 * a")).toBeVisible();
    await expect(page.getByLabel("Arguments")).toHaveValue("a = float64[64, 64]");
    await expect(bench.node("i_tile in")).toBeVisible();
    await bench.tab("History");
    await expect(page.locator(".versions [aria-current] .time")).toContainText(
      "nothing to compare",
    );
  });

test("the steps of an earlier document stay with the function that they were taken for", async ({
  bench,
  page,
}) => {
  const document = JSON.parse(readFileSync(sample("v2.document.json"), "utf8"));
  const { files } = document.source;
  files["scale.py"] = "def twice(a):\n    scale(a)\n    scale(a)\n" + files["scale.py"];
  await openStored(bench, document);
  await expect(page.getByLabel("Function")).toHaveValue("scale");
  await expect(bench.node("i_tile in")).toBeVisible();
});

test("the steps of Auto and Tune stay off a text that was edited meanwhile", async ({
  bench,
  page,
}) => {
  await bench.open(bench.file("scale.py", scale(2)));
  await page.route(/ask\/auto/, async (route) => {
    await bench.type(scale(3));
    await route.continue();
  });
  await bench.press("Auto");
  await expect(page.locator(".notice")).toContainText("edited while Auto ran");
  await expect(bench.button("Undo")).toBeDisabled();

  await bench.set("Tuning time", "1");
  await page.route(/submit\/tune/, async (route) => {
    await bench.type(scale(4));
    await route.continue();
  });
  await bench.press("Tune");
  await expect(page.locator(".notice")).toContainText("edited while Tune 1 ran");
  await expect(bench.button("Undo")).toBeDisabled();
  await bench.type(scale(3));
  await expect(bench.button("Undo")).toBeEnabled();
});

test("a program that prints a great deal leaves the page alive", async ({ bench, page }) => {
  const source = "def shout(n):\n    for k in range(n):\n        print('line', k)\n";
  await bench.open(bench.file("shout.py", source), "-D", "n=300000");
  await bench.press("Run");
  await expect(await bench.ended("Run 1")).toContainText("✓");
  await expect(page.getByRole("log")).toContainText("The results agree");
  expect((await page.getByRole("log").textContent()).length).toBeLessThan(70_000);
});

test("a file in Latin-1 with a name in capitals opens", async ({ bench, page }) => {
  await bench.open();
  await bench.upload("K.PY", Buffer.from(`# coding: latin-1\n# Größe\n${scale(2)}`, "latin1"));
  await expect(bench.line("# Größe")).toBeVisible();
  await expect(page.locator(".node.map").first()).toBeVisible();
  expect(await bench.saved("K.PY")).toContain("# coding: utf-8\n# Größe");
});
