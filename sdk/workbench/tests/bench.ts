// How soon the page draws. Times run from the user's action to the frame that shows the graph.

import { join } from "node:path";

import { test } from "./workbench";

const median = (times) => Math.round(times.toSorted((a, b) => a - b)[times.length >> 1]);

/** From a click to the first picture. */
function untilDrawn(page, selector) {
  return page.evaluate(
    (selector) =>
      new Promise((done) => {
        const start = performance.now();
        new PerformanceObserver((entries) => {
          if (entries.getEntriesByName("graph drawn").length > 0)
            requestAnimationFrame(() => done(performance.now() - start));
        }).observe({ type: "mark" });
        document.querySelector(selector).click();
      }),
    selector,
  );
}

test("a step on the FDTD demo", async ({ bench, page }) => {
  await bench.open(join(import.meta.dirname, "../../examples/fdtd/fdtd.py"));
  await bench.press("Unfold all");
  const times = [];
  for (let k = 0; k < 11; ++k) {
    await bench.unfold("MapFusion");
    await bench.match("MapFusion").getByRole("button").first().waitFor();
    times.push(await untilDrawn(page, "[data-name=MapFusion] button"));
    await bench.settled();
  }
  console.log(
    `a step redraws in ${median(times)} ms; the worst in ${Math.round(Math.max(...times))} ms`,
  );
});

test("a large graph", async ({ bench, page }) => {
  const count = 2500;
  const array = (k) => `a${k % 40}`;
  const maps = Array.from(
    { length: count },
    (_, k) => `map (i in 0:N) { ${array(k)}[i] = ${array(k + 7)}[i] + ${array(k + 23)}[i] }`,
  );
  const parameters = Array.from({ length: 40 }, (_, k) => `${array(k)}: f64[N]`);
  const file = bench.file(
    "large.tir",
    `program large(N: index, ${parameters.join(", ")}) {\n${maps.join("\n")}\n}\n`,
  );
  await page.goto(await bench.start(file));
  await page.locator(".graph .node").first().waitFor();
  const opened = await page.evaluate(
    () => performance.getEntriesByName("graph drawn").at(-1).startTime,
  );
  console.log(`${count} maps and their ${count} results open in ${Math.round(opened)} ms`);

  await bench.settled();
  for (const view of ["as opened", "all in sight"]) {
    const frames = await page.evaluate(async () => {
      const times = [];
      for (let k = 0, last = await new Promise(requestAnimationFrame); k < 240; ++k) {
        document
          .querySelector(".graph svg")
          .dispatchEvent(new WheelEvent("wheel", { deltaY: k % 120 < 60 ? 12 : -4 }));
        const now = await new Promise(requestAnimationFrame);
        times.push(now - last);
        last = now;
      }
      return times;
    });
    console.log(
      `panning, ${view}: a frame takes ${median(frames)} ms; the worst ${Math.round(Math.max(...frames))} ms`,
    );
    await bench.press("Fit");
  }
});
