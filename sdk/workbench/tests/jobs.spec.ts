// Whole jobs, each from an empty data folder to a result that is checked against CPython's.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

import { expect } from "@playwright/test";

import { driver, test } from "./workbench";

const spring = `from dataclasses import dataclass

import numpy as np


@dataclass
class Spring:
    stiffness: float
    damping: float = 0.1


def swing(spring, start, forces, steps):
    x, v = start
    path = np.empty(steps)
    for k in range(steps):
        v += 0.01 * (sum(forces) - spring.stiffness * x - spring.damping * v)
        x += 0.01 * v
        path[k] = x
    return path, path.max()
`;

test("a scientist writes a new model, gives it arguments and keeps its results", async ({
  bench,
  page,
}) => {
  await bench.open();
  await bench.button("New").click();
  await page.getByLabel("Name", { exact: true }).fill("spring");
  await bench.button("Create").click();
  await expect(page).toHaveTitle(/spring.py/);
  await bench.settled();
  await bench.type(spring);
  const [field, problem] = [page.getByLabel("Arguments"), page.locator(".source .problem")];
  await expect(problem).toContainText("'spring', 'start', 'forces', 'steps'");

  const others = "start = (1.0, 0.0), forces = [0.5, -0.25], steps = 5000";
  const slips = {
    [`spring = Sprin(4.0), ${others}`]: /'spring' cannot be made: 'Sprin' is not defined/,
    [`spring = Spring(), ${others}`]: /'spring' cannot be made: Spring\(\) is missing.*'stiffness'/,
    [`spring = Spring(4.0, ${others}`]: /'\(4.0, start.* lacks its closing bracket/,
    [`sprung = Spring(4.0), ${others}`]: /no parameter 'sprung'.*did you mean 'spring'/,
  };
  for (const [text, message] of Object.entries(slips)) {
    await field.fill(text);
    await expect(problem).toContainText(message);
    await expect(field).toHaveAttribute("aria-invalid", "true");
  }
  await field.fill(`spring = Spring(4.0, damping=0.2), ${others}`);
  await expect(problem).toBeEmpty();
  await bench.run("Run 1");

  bench.file("spring.py", spring);
  const call =
    "from spring import *; wanted = swing(Spring(4.0, 0.2), (1.0, 0.0), [0.5, -0.25], 5000)";
  await bench.tab("Results");
  await expect(page.getByRole("img", { name: "Line of result 0" })).toBeVisible();
  await expect(page.locator(".results .value")).toHaveText(
    `result 1 = ${bench.python(`${call}; print(wanted[1])`)}`,
  );
  await bench.download("Save as .npz", "path.npz");
  const same = "print(np.array_equal(np.load('path.npz')['__return_0'], wanted[0]))";
  expect(bench.python(`${call}; ${same}`)).toBe("True");

  await bench.change("Rename", "damped spring");
  await expect(page).toHaveTitle(/damped spring/);
  await page.reload();
  await expect(field).toHaveValue(/damping=0.2/);
  await bench.tab("Results");
  await expect(page.locator(".results .value")).toBeVisible();
  await bench.button("Examples").click();
  await expect(page.locator(".card", { hasText: "spring" })).toHaveText(["damped spring"]);
});

const kinetics = `import numpy as np


def rate(temperature):
    scaled = temperature - 0.5
    return np.exp(-1.0 / scaled) * np.sin(scaled) ** 1.5
`;
const reactor = `import numpy as np

from physics.kinetics import rate


def react(field, steps):
    for _ in range(steps):
        temperature = 2.0 * field + 1.0
        field[:] = 0.5 * field + 0.01 * rate(temperature)
    return field.sum()


def inputs():
    return np.outer(np.linspace(0.1, 0.9, 400), np.linspace(0.5, 1.0, 500)), 5
`;

test("an engineer finds the hot line in a helper, and takes a recipe to the driver", async ({
  bench,
  page,
}) => {
  bench.file("physics/__init__.py", "");
  bench.file("physics/kinetics.py", kinetics);
  const file = bench.file("reactor.py", reactor);
  await bench.open(file);
  await bench.run("Run 1");
  await bench.press("Auto");
  await bench.run("Profile 2", "Profile");

  await expect(page.locator(".profile .summary")).toContainText(/the mean of \d+ calls/);
  const top = page.getByRole("table", { name: "Lines" }).locator("tbody tr").first();
  await expect(top).toContainText("physics/kinetics.py:6  return np.exp");
  await top.getByRole("button").click();
  await expect(page.getByLabel("File", { exact: true })).toHaveValue("physics/kinetics.py");
  await expect(page.locator(".source .picked")).toHaveAttribute("data-share", /^~\d+%$/);
  await expect(page.locator(".node.selected")).toContainText("exp(");
  const trace = JSON.parse(
    readFileSync(await bench.download("Save Chrome trace", "t.json"), "utf8"),
  );
  expect(trace.traceEvents[1].name).toBe("parallel loop at kinetics.py:5-6 and reactor.py:8-9");

  await bench.tab("History");
  await expect(page.locator(".versions [aria-current]")).toContainText(/auto · .*×/);
  await bench.tab("Results");
  await bench.button("field: float64[400, 500]").click();
  await expect(page.getByRole("img", { name: "Image of field" })).toBeVisible();
  const wanted = bench.python("from reactor import *; print(react(*inputs()))");
  const shown = /= (.*)/.exec(await page.locator(".results .value").textContent())[1];
  expect(Number(shown)).toBeCloseTo(Number(wanted), 8);

  const recipe = bench.file("reactor.recipe", await bench.saved("reactor.recipe"));
  const printed = execFileSync(driver, ["run", file, "-O0", "--recipe", recipe]).toString();
  expect(printed).toContain(`__return: float64 = ${shown}`);

  await bench.type(kinetics.replace("1.5", "2.5"));
  await bench.settled();
  bench.file("physics/kinetics.py", kinetics.replace("1.5", "3.5"));
  await bench.change("Revert");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await page.getByLabel("File", { exact: true }).selectOption("physics/kinetics.py");
  await expect(bench.line("** 3.5")).toBeVisible();
  await expect(page.locator(".versions")).toContainText("auto · ");
});

const logged = `import json

import numpy as np

import triode


@triode.jit
def relax(u, steps, log):
    log.append(json.dumps({"steps": steps}))
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def inputs():
    return np.random.default_rng(7).random((200, 300)), 40, []


if __name__ == "__main__":
    relax.workbench(*inputs())
`;

test("a script opens a function that runs partly in CPython, and its part is tuned", async ({
  bench,
  page,
}) => {
  await bench.openFromPython(bench.file("relax.py", logged));
  await expect(page.locator(".parts li")).toHaveText([
    /relax.py:10 .*CPython.*'dumps' cannot be compiled/,
    /relax.py:11-12 .*compiled/,
  ]);
  await expect(bench.line("log.append")).toHaveAttribute("data-share", "CPython");
  await bench.button("Open its graph").click();
  await bench.settled();
  await bench.line("for _ in").click();
  await expect(page.locator(".node.selected")).toContainText("loop (_ in");

  await bench.press("Tune");
  await expect(page.getByRole("log")).toContainText("Starting from auto");
  await bench.button("Cancel").click();
  await expect(await bench.ended("Tune 1")).toContainText(/stopped, \d+ steps kept/);
  await bench.tab("History");
  await expect(page.locator(".versions [aria-current]")).toContainText("tune · ");
  await bench.run("Run 2");
  await bench.tab("Results");
  await expect(page.getByRole("img", { name: "Image of u" })).toBeVisible();
  await bench.download("Save as .npz", "u.npz");
  const same = `from relax import *
u, *others = inputs()
relax.__wrapped__(u, *others)
print(np.array_equal(np.load("u.npz")["u"], u))`;
  expect(bench.python(same)).toBe("True");
  await bench.button("All parts").click();
  await expect(page.locator(".parts li")).toHaveCount(2);
});

test("a file that cannot be compiled whole shows its obstacles, and then its parts", async ({
  bench,
  page,
}) => {
  await page.goto(await bench.start(bench.file("relax.py", logged)));
  await expect(page.locator(".parts li").first()).toContainText(/relax.py:10.*json.dumps/);
  await bench.button("Find its parts").click();
  await expect(page.locator(".parts li.compiled")).toContainText("relax.py:11-12");
  await bench.button("Open its graph").click();
  await bench.settled();
  await bench.run("Run 2");
});

test("a function from a script has its real arguments, also after an edit", async ({
  bench,
  page,
}) => {
  const script = `from dataclasses import dataclass
import numpy as np
import triode
@dataclass
class Filter:
    weights: np.ndarray
    gain: float
@triode.jit
def apply(signal, own):
    return own.gain * np.sum(signal * own.weights)
apply.workbench(np.arange(1000.0), Filter(np.full(1000, 2.0), 0.5))
`;
  await bench.openFromPython(bench.file("signal_filter.py", script));
  await bench.settled();
  await bench.run("Run 1");
  await bench.tab("Results");
  await expect(page.locator(".results .value")).toHaveText("result = 499500.0");
  await bench.type(script.replace("own.gain *", "4 * own.gain *"));
  await expect(bench.node("4.0 *")).toBeVisible();
  await bench.run("Run 2");
  await bench.tab("Results");
  await expect(page.locator(".results .value")).toHaveText("result = 1998000.0");
});
