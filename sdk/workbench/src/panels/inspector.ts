// The selected node. Changing a property takes a step, so it is in the history and in recipes.

import type { GraphNode } from "../api";
import { fill, h, type Child } from "../dom";
import type { Session } from "../session";

/** Each choice has the step that leads to it. */
function chooser(
  session: Session,
  name: string,
  current: string,
  steps: Record<string, string>,
): Child[] {
  const options = [...new Set([current, ...Object.keys(steps)])];
  const choose = async () => {
    await session.attempt("Applying", () => session.take([steps[select.value]!]));
    select.value = current;
  };
  const select = h(
    "select",
    { "aria-label": name, "data-key": name, onchange: choose },
    ...options.map((option) => h("option", {}, option)),
  );
  return [h("dt", {}, name), h("dd", {}, select)];
}

function propertiesOf(session: Session, node: GraphNode): Child[] {
  const at = (step: string) => `${step} at ${node.place}`;
  if (node.library) {
    const prefix = node.library + ".";
    const offered = (session.matches?.matches ?? []).filter(
      ({ name, places }) => name.startsWith(prefix) && places[0] === node.place,
    );
    const steps = Object.fromEntries(offered.map(({ name }) => [name, at(name)]));
    const chosen = node.attributes?.implementation;
    return chooser(
      session,
      "Expansion",
      chosen ? prefix + chosen.replace(prefix, "") : "automatic",
      steps,
    );
  }
  if (node.schedule === undefined) return [];
  if (node.kind === "loop")
    return chooser(session, "Kind", "loop", { map: at("LoopToMap"), reduce: at("LoopToReduce") });
  const schedules = Object.fromEntries(
    ["Default", "Sequential"].map((name) => [name, at(`SetSchedule(schedule=${name})`)]),
  );
  return [
    ...chooser(session, "Kind", node.kind, { loop: at("MapToForLoop") }),
    ...chooser(session, "Schedule", node.schedule.replace(/^s/, "S") || "Default", schedules),
  ];
}

export function inspector(session: Session): HTMLElement {
  const element = h("div", { class: "inspector" });
  session.on(["selection", "matches"], () => {
    const [node] = session.selection.nodes;
    if (!node) return fill(element);
    const fact = (name: string, value?: string) =>
      value ? [h("dt", {}, name), h("dd", { title: value }, value)] : [];
    fill(
      element,
      h("code", {}, node.text),
      h(
        "dl",
        {},
        ...fact("Type", node.type),
        ...fact("Role", node.type && node.kind),
        ...fact("Source", node.line ? `${node.file}:${node.line}` : ""),
        ...fact("Place", node.place),
        ...propertiesOf(session, node),
      ),
    );
  });
  return element;
}
