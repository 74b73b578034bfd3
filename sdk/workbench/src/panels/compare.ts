// Two versions side by side: their times, their graphs, and how their code differs.

import { diffLines } from "diff";

import { api, Refused, type View } from "../api";
import type { Measurement } from "../documents";
import { dialog, h, Tabs } from "../dom";
import { Canvas } from "../graph/canvas";
import type { Runner } from "../runner";
import { operations } from "../selection";
import type { Session } from "../session";
import { duration, plural, times } from "../units";
import { ownCode } from "./code";

function graphOf(view: View, other: View): HTMLElement {
  const shared = new Set([...operations(other.graph)].map(({ text }) => text));
  const canvas = new Canvas();
  canvas.marks.classes = ({ place, text }) =>
    place === undefined || shared.has(text) ? "" : "affected";
  void canvas.show(view.graph);
  return canvas.element;
}

function differences(before: string, after: string): HTMLElement {
  const parts = diffLines(before, after, { timeout: 2000 });
  const shown = parts?.map(({ added, removed, value }) =>
    h(added ? "ins" : removed ? "del" : "span", {}, value),
  );
  return h(
    "pre",
    { class: "diff scrolls" },
    ...(shown ?? [h("del", {}, before), h("ins", {}, after)]),
  );
}

export async function compare(session: Session, runner: Runner, other: number): Promise<void> {
  const { history, source, shown } = session;
  const view = async (version: number) => {
    const found = await api.view(source, history.steps(version));
    if (found.refusal) throw new Refused(found.refusal);
    return found;
  };
  const [before, after] = await Promise.all([view(other), view(shown)]);
  const pair = runner.comparable(shown, other);
  const [now, then] = pair ?? [shown, other].map((version) => runner.measurement(version));
  const verdict = pair
    ? ` · ${times(pair[1].seconds / pair[0].seconds)} as fast`
    : " · nothing to compare until both have run under the same conditions";
  const heading = (name: string, version: number, run?: Measurement, remark = "") =>
    h(
      "p",
      {},
      h("strong", {}, name),
      ` ${plural(history.path(version).length, "step")} · `,
      run ? duration(run.seconds) : "not run yet",
      remark,
      h("br"),
      h("small", {}, run?.check ? `wrong result: ${run.check}` : run?.conditions),
    );
  dialog(
    "Compare versions",
    "compare",
    h(
      "div",
      { class: "pair" },
      heading("Other", other, then),
      heading("Current", shown, now, verdict),
    ),
    new Tabs("", {
      Graphs: h("div", { class: "pair" }, graphOf(before, after), graphOf(after, before)),
      "Generated code": differences(ownCode(before.code), ownCode(after.code)),
      "Graph as text": differences(before.text, after.text),
    }).element,
  );
}
