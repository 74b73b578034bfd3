// The history, as a list that is indented where it forks.

import { button, empty, fill, h } from "../dom";
import type { Runner } from "../runner";
import type { Session } from "../session";
import { duration, plural, times } from "../units";
import { compare } from "./compare";

export function versionsPanel(session: Session, runner: Runner): HTMLElement {
  const element = h("div", { class: "scrolls versions" });
  /** The first versions of the groups whose steps are listed. */
  const unfolded = new Set<number>();

  function timeOf(version: number): HTMLElement | undefined {
    const own = runner.measurement(version);
    if (!own) return;
    if (own.check) return h("span", { class: "time wrong", title: own.check }, "wrong result");
    const title = `Run ${own.ticket}${own.conditions && `: ${own.conditions}`}`;
    const first = own.conditions ? runner.measurement(0, own.conditions) : undefined;
    const remark =
      first && !first.check
        ? h(
            "span",
            { title: `Against run ${first.ticket}` },
            ` · ${times(first.seconds / own.seconds)}`,
          )
        : h(
            "span",
            { class: "quiet", title: '"As written" has not run under the same conditions' },
            " · nothing to compare",
          );
    return h("span", { class: "time", title }, duration(own.seconds), version !== 0 && remark);
  }

  function row(version: number, label: string, fold?: HTMLElement): HTMLElement {
    const isCurrent = version === session.shown;
    const title = session.history.at(version).step;
    return h(
      "li",
      { "aria-current": isCurrent && "true" },
      fold,
      button(label, () => session.goTo(version), {
        class: "step",
        title,
        "data-key": `${version} ${label}`,
      }),
      timeOf(version),
      button("⇄", () => session.attempt("Comparing", () => compare(session, runner, version)), {
        "aria-label": `Compare with ${label}`,
        title: "Compare with the current version",
        disabled: isCurrent,
      }),
    );
  }

  const nameOf = (version: number) =>
    session.history.at(version).step.split(" at ")[0] || "As written";

  function rowsOf(stretch: number[]): HTMLElement[] {
    const [first, last] = [stretch[0]!, stretch.at(-1)!];
    if (first === last) return [row(first, nameOf(first))];
    const open = unfolded.has(first) || stretch.slice(0, -1).includes(session.shown);
    const toggle = () => {
      if (!unfolded.delete(first)) unfolded.add(first);
      show();
    };
    const fold = button(open ? "▾" : "▸", toggle, {
      "aria-label": "Show its steps",
      "aria-expanded": String(open),
      "data-key": `fold ${first}`,
    });
    const head = row(
      last,
      `${session.history.at(first).group} · ${plural(stretch.length, "step")}`,
      fold,
    );
    return open
      ? [
          head,
          h("ol", { class: "steps" }, ...stretch.map((version) => row(version, nameOf(version)))),
        ]
      : [head];
  }

  function branch(first: number): HTMLElement {
    const list = h("ol");
    for (let next = [first]; ;) {
      const stretch = session.history.stretch(next[0]!);
      list.append(...rowsOf(stretch));
      next = session.history.children(stretch.at(-1)!);
      if (next.length === 1) continue;
      list.append(...next.map(branch));
      return list;
    }
  }

  function show(): void {
    fill(
      element,
      branch(0),
      session.history.versions.length === 1 &&
        empty("Each step that you apply appears here. Go back to one and apply another to branch."),
    );
  }

  session.on(["history", "runs"], show);
  return element;
}
