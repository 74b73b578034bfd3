import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { build, driver, test } from "./workbench";

const scale = (factor) => `import numpy as np
def scale(a):
    a[:] = ${factor} * a + 1
def inputs():
    return np.ones((300, 200))
`;

test("the tutorial: edit, match, apply, undo, branch, run, profile, export, reload", async ({
  bench,
  page,
}) => {
  await bench.open();
  await bench.line("return u, 20").click();
  await page.keyboard.press("End");
  await page.keyboard.type(" + oops");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("oops");
  await expect(page.locator(".banner")).toContainText("the last version that compiled");
  await expect(bench.button("Auto")).toBeDisabled();
  for (let k = 0; k < " + oops".length + 1; ++k) await page.keyboard.press("Backspace");
  await expect(page.getByLabel("Arguments")).toHaveAttribute("placeholder", /steps = 2$/);
  await bench.press("Run");
  await expect(await bench.ended("Run 1")).toContainText("✓");

  await bench.line("for _ in").click();
  await bench.unfold("LoopToMap");
  await expect(bench.match("LoopToMap")).toContainText("may meet");
  await bench.line("for j in").click();
  await bench.match("LoopInterchange").locator("summary").hover();
  await expect(page.locator(".node.affected")).toContainText("loop (j in");
  await bench.apply("LoopInterchange");
  await expect(page.locator(".node.open").last()).toContainText("loop (i in");
  await bench.line("for i in").click();
  await bench.apply("LoopToMap");
  await expect(bench.node("map (i in 1:")).toBeVisible();
  await bench.press("Undo");
  await expect(bench.node("map (i in 1:")).toHaveCount(0);
  await bench.press("Redo");

  await bench.press("Profile");
  await expect(page.getByRole("img", { name: "Roofline" }).locator("circle").first()).toBeVisible();
  await expect(page.locator(".profile")).toContainText(/No hardware counters|PAPI_/);
  await expect(page.locator(".node .heat").first()).toBeVisible();
  await expect(bench.line("0.25")).toHaveClass(/hot/);
  await expect(page.locator(".memlet", { hasText: "8 MB" }).first()).toBeVisible();
  const recipe = await bench.saved("heat.recipe");
  expect(recipe).toMatch(/^triode recipe 3\nLoopInterchange at .*\nLoopToMap at .*\n$/);

  await bench.tab("History");
  await bench.press("As written");
  await bench.press("Auto");
  await bench.press("Run");
  await bench.ended("Run 3");
  await expect(page.locator(".versions > ol > ol")).toHaveText([
    /LoopInterchange.*LoopToMap.*×/,
    /auto · \d+ steps.*×/,
  ]);
  await bench.button("Compare with LoopToMap").click();
  await expect(page.getByRole("dialog")).toContainText("as fast");
  await bench.tab("Generated code");
  await expect(page.locator(".diff ins").first()).toBeVisible();
  await bench.button("Close").click();

  const history = await page.locator(".versions").textContent();
  await bench.stop();
  await bench.start();
  await page.reload();
  await bench.settled();
  await expect(page.locator(".versions")).toHaveText(history);
  await expect(bench.line("return u, 2")).toHaveText(/2$/);
  await expect(page.getByRole("log")).toContainText("The results agree");

  const saved = [bench.file("heat.py", await bench.saved("heat.py")), "-O0", "--recipe"];
  const printed = execFileSync(driver, ["run", ...saved, bench.file("heat.recipe", recipe)]);
  expect(printed.toString()).toContain("u: float64[1000, 1000]");
  await bench.upload("mine.recipe", recipe);
  await expect(page.locator(".versions [aria-current]")).toContainText("LoopToMap");
  const graph = bench.file("heat.tir", await bench.saved("heat.tir"));
  expect(execFileSync(driver, ["opt", graph]).toString()).toContain("map (i in 1:");
  await bench.upload("again.sdfg", await bench.saved("heat.sdfg"));
  await expect(page).toHaveTitle(/again.sdfg/);
  await expect(bench.node("loop (").first()).toBeVisible();
});

test("the source, the graph and the code select each other", async ({ bench, page }) => {
  await bench.open();
  await bench.node("v[i, j] = u[i, j]").click();
  await expect(page.locator(".source .picked")).toHaveText(/v = u.copy/);
  await expect(page.locator(".code .picked", { hasText: "copy_bytes(&v[" }).first()).toBeVisible();
  await bench.line("for j in").click();
  await expect(page.locator(".node.selected")).toContainText("loop (j in");
  await page.locator(".code .cm-line", { hasText: "< steps" }).click({ position: { x: 60, y: 5 } });
  await expect(page.locator(".source .picked")).toHaveText(/for _ in/);
  await expect(page.locator(".node.selected")).toContainText("loop (_ in");
});

test("the keyboard searches, folds and undoes", async ({ bench, page }) => {
  await bench.open();
  await page.keyboard.press("/");
  await page.keyboard.type("0.25");
  await page.keyboard.press("Enter");
  await expect(page.locator(".node.tasklet.selected")).toBeInViewport();
  await bench.press("Fold all");
  await expect(page.locator(".node.open")).toHaveCount(0);
  for (const key of ["g", "Escape", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expect(page.locator(".node.open")).toContainText("map (i in 0:");
  await page.keyboard.press("t");
  await page.keyboard.type("maptil");
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  await page.locator("[name=tile_sizes]").press("Enter");
  await expect(bench.node("i_tile in")).toBeVisible();
  await page.locator(".graph .canvas").press("Control+z");
  await expect(bench.node("i_tile in")).toHaveCount(0);
});

test("parameters, properties and expansions are steps", async ({ bench, page }) => {
  await bench.open();
  await bench.button("Examples").click();
  await page.locator(".card", { hasText: "dense_layer.py" }).click();
  await bench.node("matmul").click();
  await page.getByLabel("Expansion").selectOption("matmul.pure");
  await expect(bench.node("matmul")).toContainText("pure");
  await page.locator(".node.map").last().click();
  await page.getByLabel("Schedule", { exact: true }).selectOption("Sequential");
  await expect(page.locator(".inspector select").last()).toHaveValue("Sequential");
  await bench.settled();
  await bench.apply("MapTiling", { tile_sizes: "0" });
  await expect(bench.match("MapTiling").getByRole("alert")).toContainText("at least 1");
  await bench.apply("MapTiling", { tile_sizes: "8, 4" });
  expect((await bench.saved("dense_layer.recipe")).replace(/ at .*/g, "").split("\n")).toEqual([
    "triode recipe 3",
    "matmul.pure",
    "SetSchedule(schedule=Sequential)",
    "MapTiling(tile_sizes=[8, 4])",
    "",
  ]);
});

test("every example compiles, optimises and agrees with itself", async ({ bench, page }) => {
  await bench.open();
  for (const [k, name] of ["softmax", "gravity", "histogram", "dense_layer", "fdtd"].entries()) {
    await bench.button("Examples").click();
    await page.locator(".card", { hasText: `${name}.py` }).click();
    await expect(page).toHaveTitle(new RegExp(name));
    await bench.settled();
    await bench.press("Auto");
    await bench.press("Run");
    await expect(await bench.ended(`Run ${k + 1}`)).toContainText("✓");
  }
});

test("markup in a name or in output shows as text", async ({ bench, page }) => {
  const markup = "<img src=x onerror=alert(1)>";
  const name = `${markup}.py`;
  await bench.open(bench.file(name, `def shout(n):\n    print("${markup}", n)\n`), "-D", "n=3");
  await expect(page.locator(".toolbar .name")).toHaveText(name);
  await bench.press("Run");
  await expect(page.getByRole("log")).toContainText(`${markup} 3`);
  await bench.upload(
    "odd.tir",
    `program p(\`${markup}\`: f64[4]) { map (i in 0:4) { \`${markup}\`[i] = 1.0 } }`,
  );
  await page.locator(".node.argument").click();
  await expect(page.locator(".inspector code")).toHaveText(markup);
  await expect(page.locator("img[src=x]")).toHaveCount(0);
});

test("a function is drawn, and takes steps", async ({ bench, page }) => {
  const text = `program p(N: index, x: f64[N]) { invoke fill(N, x) -> () }
    function fill(N: index, a: f64[N]) { loop (i in 0:N) { a[i] = 1.0 } }`;
  await bench.open(bench.file("calls.tir", text));
  await expect(page.locator(".node.function")).toHaveCount(2);
  await expect(page.locator(".node.map")).toHaveCount(0);
  await bench.apply("LoopToMap");
  await expect(page.locator('.node.map[data-place^="fill()/"]')).toBeVisible();
});

test("a plugin that is built appears, and its wrong result is caught", async ({ bench, page }) => {
  const source = "def count(a, n):\n    for k in range(n):\n        a[:] = a * 2\n";
  await bench.open(bench.file("count.py", source));
  await expect(page.locator(".source .problem")).toContainText("Give their types");
  await page.getByLabel("Arguments").fill("a = int64[50], n = 7");
  await expect(bench.match("LoopPeeling")).toBeVisible();
  await expect(bench.match("SloppyUnroll")).toHaveCount(0);
  mkdirSync(join(bench.folder, "plugins"));
  copyFileSync(join(build, "tests/wrong/wrong.so"), join(bench.folder, "plugins/wrong.so"));
  await bench.apply("SloppyUnroll", { factor: "4" });
  await bench.press("Run");
  await expect(await bench.ended("Run 1")).toContainText("wrong result");
  await expect(page.getByRole("log")).toContainText("is 64, and should be 128");
});

test("runs queue, cancel, tune and go on ranks", async ({ bench, page }) => {
  await bench.open(
    bench.file(
      "scale.py",
      "def spin(x):\n    while x > 0:\n        x = x * 0.5 + 1\n    return x\n",
    ),
    "-D",
    "x=1.0",
  );
  await bench.press("Run");
  await bench.press("Run");
  await expect(page.locator(".runs li")).toHaveText([/Run 2.*behind 1/, /Run 1/]);
  await expect(page.getByRole("progressbar")).toBeVisible();
  for (const label of ["Run 2", "Run 1"]) {
    await page.locator(".runs li", { hasText: label }).getByText("Cancel").click();
    await expect(await bench.ended(label)).toContainText("cancelled");
  }

  await bench.upload("other.py", scale(3));
  await bench.set("Tuning time", "1");
  await bench.press("Tune");
  await bench.ended("Tune 3");
  await expect(bench.button("Undo")).toBeEnabled();
  test.skip(!existsSync(join(build, "lib/triode/plugins/mpi.so")), "Triode was built without MPI");
  await bench.set(/^Ranks/, "2");
  await page.getByLabel("Where to run").selectOption("ranks");
  await bench.press("Run");
  await expect(await bench.ended("Run 4 (ranks)")).toContainText("✓");
});

test("a remote run", async ({ bench, page }) => {
  test.skip(!process.env.TRIODE_EXECCMD, "no sshd has been started for it");
  await bench.open(bench.file("scale.py", scale(2)));
  await bench.set(/^Host/, "there");
  await page.getByLabel("Where to run").selectOption("remote");
  await bench.press("Run");
  await expect(await bench.ended("Run 1 (remote)")).toContainText("✓");
});

test("an edit is kept while the server is away, and steps that it breaks are told", async ({
  bench,
  page,
}) => {
  await bench.open(bench.file("scale.py", scale(2)));
  await bench.apply("MapTiling");
  await bench.stop();
  await bench.type(scale(2).replace(/a\[:\].*/, "pass"));
  await expect(page.locator(".notice")).toContainText("cannot be reached");
  await bench.start();
  await expect(page.locator(".banner")).toContainText("Step 1 no longer applies");
  await expect.poll(() => page.evaluate(() => localStorage.length)).toBe(0);
  await page.reload();
  await expect(bench.line("pass")).toBeVisible();
});

test("a gradient opens, takes its steps and runs", async ({ bench, page }) => {
  const file = bench.file(
    "decay.py",
    `import numpy as np
def decay(u, rate, steps):
    for _ in range(steps):
        u = u - rate * np.sin(u)
    return np.sum(u * u)
def inputs():
    return np.ones(500), 0.1, 30
`,
  );
  await bench.open(file, "--grad", "u");
  await expect(page.getByLabel("Gradient by")).toHaveValue("u");
  await expect(bench.node("pull_back")).toBeVisible();
  await page.getByLabel("Gradient by").fill("rat");
  await expect(page.getByText("did you mean 'rate'")).toBeVisible();
  await page.getByLabel("Gradient by").fill("u, rate");
  await expect(bench.button("Auto")).toBeEnabled();
  await bench.press("Auto");
  await expect(bench.node("pull_back")).toHaveCount(0);
  await expect(bench.node("let snapshots")).toBeVisible();
  await bench.press("Run");
  await expect(await bench.ended("Run 1")).toContainText("✓");
});
