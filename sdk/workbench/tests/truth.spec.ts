// What the page shows is what happened: times, the history, the selection and the drawings.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { build, test } from "./workbench";

const scale = `import numpy as np
def scale(a):
    a[:] = 2 * a + 1
def inputs():
    return np.ones((300, 200))
`;
const current = (page) => page.locator(".versions [aria-current]");

test("a speed-up is of runs under the same conditions", async ({ bench, page }) => {
  await bench.open(bench.file("scale.py", scale));
  await bench.set("Threads", "1");
  await bench.run("Run 1");
  await bench.apply("MapTiling");
  await bench.set("Threads", "2");
  await bench.run("Run 2");
  await bench.tab("History");
  await expect(current(page)).toContainText("nothing to compare");
  await bench.button("Compare with As written").click();
  await expect(page.getByRole("dialog")).toContainText(/1 thread.*nothing to compare.*2 threads/);
  await bench.button("Close").click();

  await bench.set("Threads", "1");
  await bench.run("Run 3");
  await expect(current(page)).toContainText("×");
  await expect(current(page).getByTitle("Against run 1")).toBeVisible();
});

test("History marks the version on view, and Redo retraces Undo", async ({ bench, page }) => {
  await bench.open(bench.file("scale.py", scale));
  await bench.apply("MapTiling");
  await bench.press("Undo");
  await bench.apply("MapExpansion");
  await bench.tab("History");
  await bench.press("MapTiling");
  await bench.press("Undo");
  await bench.press("Redo");
  await expect(current(page)).toContainText("MapTiling");
  await bench.press("As written");
  await page.reload();
  await bench.settled();
  await bench.press("Redo");
  await expect(bench.node("i_tile in")).toBeVisible();

  await bench.tab("History");
  await bench.type(scale.replace(/a\[:\].*/, "pass"));
  await expect(page.locator(".banner")).toContainText("Step 1 no longer applies");
  await expect(current(page)).toContainText("As written");
  await expect(bench.button("Undo")).toBeDisabled();
});

test("the selection follows its node through a step", async ({ bench, page }) => {
  await bench.open();
  const selected = page.locator(".inspector > code");
  await bench
    .node("loop (j in")
    .first()
    .click({ position: { x: 30, y: 8 } });
  await expect(selected).toHaveText(/^loop \(j in/);
  await bench.apply("LoopInterchange");
  await expect(selected).toHaveText(/^loop \(j in/);
  await bench.apply("LoopToMap");
  await expect(selected).toHaveText(/^map \(j in/);
  await bench.press("Undo");
  await bench.press("Undo");
  await expect(selected).toHaveText(/^loop \(j in/);
});

test("a trace is whole", async ({ bench }) => {
  const text = "def count(a, n):\n    for _ in range(n):\n        a[:] = a[::-1] * 0.5 + 1\n";
  await bench.open(bench.file("count.py", text));
  await bench.page.getByLabel("Arguments").fill("a = float64[5000], n = 3000");
  await expect(bench.button("Profile")).toBeEnabled();
  await bench.run("Profile 1", "Profile");
  const trace = JSON.parse(
    readFileSync(await bench.download("Save Chrome trace", "t.json"), "utf8"),
  );
  expect(trace.traceEvents).toHaveLength(1 + 2 * 3000);
});

test("after Auto, ranks divide the FDTD example, and are profiled", async ({ bench, page }) => {
  test.skip(!existsSync(join(build, "lib/triode/plugins/mpi.so")), "Triode was built without MPI");
  await bench.open();
  await bench.button("Examples").click();
  await page.locator(".card", { hasText: "fdtd.py" }).click();
  await expect(page).toHaveTitle(/fdtd/);
  await bench.settled();
  await bench.press("Auto");
  await bench.set(/^Ranks/, "2");
  await page.getByLabel("Where to run").selectOption("ranks");
  await bench.run("Profile 1 (ranks)", "Profile");
  await expect(page.getByRole("table", { name: "Ranks" }).locator("tbody tr")).toHaveCount(2);
  await expect(page.getByRole("table", { name: "Loops" })).toContainText("communication");
  await bench.tab("Runs");
  const log = await page.getByRole("log").textContent();
  expect(log).not.toContain("cannot divide");
  // Less than one of its eight arrays.
  expect(Number(/send (\d+) bytes/.exec(log)[1])).toBeLessThan(8 * 96 ** 3);

  await bench.tab("Results");
  await expect(page.locator("figcaption")).toContainText("[48, :, :]");
  await page.getByLabel("Slice").fill("3");
  await expect(page.locator("figcaption")).toContainText("[3, :, :]");
});

test("a document is deleted, and no name is taken twice", async ({ bench, page }) => {
  await bench.open(bench.file("scale.py", scale));
  await bench.apply("MapTiling");
  await bench.change("Rename", "mine.py");
  await expect(page).toHaveTitle(/mine.py/);
  await bench.button("New").click();
  await page.getByLabel("Name", { exact: true }).fill("mine.py");
  await bench.button("Create").click();
  await expect(page.getByRole("dialog")).toContainText("called mine.py already");
  await page.getByLabel("Name", { exact: true }).fill("other.py");
  await bench.button("Create").click();
  await expect(page).toHaveTitle(/other.py/);
  await bench.change("Rename", "mine.py");
  await expect(page.getByRole("dialog")).toContainText("called mine.py already");
  await bench.button("Close").click();

  await bench.change("Delete");
  await expect(page).toHaveTitle(/mine.py/);
  await expect(bench.node("i_tile in")).toBeVisible();
  await page.reload();
  await bench.button("Examples").click();
  await expect(page.locator(".card", { hasText: "mine.py" })).toHaveCount(1);
  await expect(page.locator(".card", { hasText: "other.py" })).toHaveCount(0);
});
