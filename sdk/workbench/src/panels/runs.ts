// The queue, and the output of one run.

import { api, type Run } from "../api";
import { button, empty, fill, h } from "../dom";
import { isActive, type Runner } from "../runner";
import type { Session } from "../session";
import { duration, plural } from "../units";

const verbs = { time: "Run", profile: "Profile", tune: "Tune", parts: "Parts" };

function outcome({ ticket, state, result }: Run, runner: Runner): HTMLElement {
  if (state === "pending")
    return h("span", { class: "quiet" }, `behind ${Math.max(runner.queue.indexOf(ticket), 0)}`);
  if (state === "running") {
    const [, value, max] =
      [...(runner.output.get(ticket) ?? "").matchAll(/^\[(\d+)\/(\d+)\]/gm)].at(-1) ?? [];
    return h("progress", { value: value && Number(value) - 0.5, max, "aria-label": "Progress" });
  }
  if (result?.check) return h("span", { class: "wrong" }, "wrong result");
  if (result?.steps) {
    const kept = plural(result.steps.length, "step");
    return h("span", {}, state === "done" ? kept : `stopped, ${kept} kept`);
  }
  const seconds = result?.seconds ?? result?.profile?.seconds;
  if (seconds === undefined)
    return h("span", { class: state === "failed" ? "wrong" : "quiet" }, state);
  return h(
    "span",
    { class: "right", title: "It agrees with the untransformed program" },
    `${duration(seconds)} ✓`,
  );
}

export function runsPanel(session: Session, runner: Runner): HTMLElement {
  const list = h("ol", { class: "scrolls" });
  const output = h("pre", {
    class: "scrolls output",
    role: "log",
    "aria-label": "Output",
    tabindex: 0,
  });
  let chosen = 0;
  let newest = 0;

  function row(run: Run): HTMLElement {
    const {
      ticket,
      options: { task, about },
    } = run;
    const choose = () => {
      chosen = ticket;
      show();
    };
    const label = `${verbs[task]} ${ticket}${about.where === "local" ? "" : ` (${about.where})`}`;
    return h(
      "li",
      { "aria-current": ticket === chosen && "true", "data-state": run.state },
      button(label, choose, { class: "step", title: about.document, "data-key": `run ${ticket}` }),
      outcome(run, runner),
      isActive(run) &&
        button("Cancel", () => session.attempt("Cancelling", () => api.cancel(ticket)), {
          "data-key": `cancel ${ticket}`,
        }),
    );
  }

  function show(): void {
    const latest = runner.runs[0]?.ticket ?? 0;
    if (latest !== newest) chosen = newest = latest;
    if (chosen) runner.follow(chosen);
    fill(list, ...runner.runs.map(row));
    const text = runner.output.get(chosen) ?? "";
    if (!chosen)
      return fill(
        output,
        empty("Run times this version, and checks it against the program as written."),
      );
    if (text === output.textContent) return;
    const isAtEnd = output.scrollTop + output.clientHeight >= output.scrollHeight - 20;
    fill(output, text);
    if (isAtEnd) output.scrollTop = output.scrollHeight;
  }

  session.on(["runs"], show);
  return h("div", { class: "runs" }, list, output);
}
