// The graph of the version on view, marked with the selection, a preview and the profile.

import type { GraphNode, Region } from "../api";
import { load } from "../documents";
import { button, empty, fill, h } from "../dom";
import { Canvas } from "../graph/canvas";
import type { Runner } from "../runner";
import type { Session } from "../session";
import { partsOf } from "./parts";

function* allNodes(region: Region): Generator<GraphNode> {
  for (const node of region.nodes) {
    if (node.kind !== "symbol") yield node;
    for (const inner of node.regions ?? []) yield* allNodes(inner);
  }
}

/** A folded node stands for all that is inside it. */
function standsFor({ place }: GraphNode, open: boolean, other: string | undefined): boolean {
  return place !== undefined && (other === place || (!open && !!other?.startsWith(place + "/")));
}

function searchBox(session: Session, canvas: Canvas, found: Set<GraphNode>): HTMLElement[] {
  const count = h("span", { class: "quiet" });
  let position = -1;
  const search = () => {
    const wanted = input.value.toLowerCase();
    found.clear();
    for (const node of wanted && session.view ? allNodes(session.view.graph) : []) {
      if (node.text.toLowerCase().includes(wanted)) found.add(node);
    }
    position = -1;
    count.textContent = wanted && `${found.size} found`;
    canvas.redraw();
  };
  const next = ({ key }: KeyboardEvent) => {
    if (key !== "Enter" || found.size === 0) return;
    const node = [...found][(position = (position + 1) % found.size)]!;
    count.textContent = `${position + 1} of ${found.size}`;
    session.selectNode(node);
    void canvas.reveal(node, true);
  };
  const input = h("input", {
    type: "search",
    id: "search",
    placeholder: "Search  /",
    "aria-label": "Search the graph",
    oninput: search,
    onkeydown: next,
  });
  session.on(["view"], search);
  return [input, count];
}

export function graphPanel(session: Session, runner: Runner): HTMLElement {
  const canvas = new Canvas((node) => session.selectNode(node));
  const found = new Set<GraphNode>();
  const banner = h("div", { class: "banner", role: "alert" });
  const placeholder = h("div", { class: "placeholder" });
  const split = h("div", { class: "split", hidden: true });
  const openWhole = async () => {
    const whole = await load(session.source.whole!);
    if (!whole) throw new Error(`${session.source.whole} has been renamed or deleted.`);
    await session.open(whole);
  };
  const back = button("All parts", () => session.attempt("Opening", openWhole), { hidden: true });
  let profile = runner.profile;
  let graph: Region | undefined = { nodes: [], edges: [] };

  canvas.marks = {
    classes: (node, open) =>
      [
        session.selection.nodes.some((one) => one === node || standsFor(node, open, one.place)) &&
          "selected",
        session.preview.some((place) => standsFor(node, open, place)) && "affected",
        found.has(node) && "found",
      ]
        .filter(Boolean)
        .join(" "),
    heat: (node, open) => {
      const entries = profile?.entries.filter(
        ({ place, runs }) => runs > 0 && standsFor(node, open, place),
      );
      if (profile && entries?.length)
        return entries.reduce((sum, { seconds }) => sum + seconds, 0) / profile.seconds;
    },
  };

  session.on(["document"], () => canvas.reset());
  session.on(["view", "runs"], () => {
    const { view, failure } = session;
    const stopped =
      view?.refusal &&
      `Step ${view.taken + 1} no longer applies, so this is the version before it: ${view.refusal.error}`;
    const parts = partsOf(session, runner);
    fill(split, parts);
    split.hidden = !parts;
    back.hidden = !session.source.whole;
    const cause =
      failure?.remedy === "python"
        ? "The function cannot be compiled whole; Run finds its parts."
        : "The source has an error.";
    fill(banner, failure && view ? `${cause} This is the last version that compiled.` : stopped);
    fill(
      placeholder,
      !view && empty(failure ? "The graph appears once the source compiles." : "Compiling…"),
    );
    if (graph === view?.graph && profile === runner.profile) return;
    [graph, profile] = [view?.graph, runner.profile];
    canvas.showBytes = !!profile;
    void canvas.show(graph ?? { nodes: [], edges: [] });
  });
  session.on(["selection"], () => {
    const {
      nodes: [first = null],
      from,
    } = session.selection;
    canvas.cursor = first;
    canvas.redraw();
    if (first && from && from !== "graph") void canvas.reveal(first, false);
  });
  session.on(["preview"], () => canvas.redraw());

  const bar = h(
    "div",
    { class: "bar" },
    back,
    ...searchBox(session, canvas, found),
    h("span", { class: "spacer" }),
    button("Fold all", () => canvas.foldAll(false)),
    button("Unfold all", () => canvas.foldAll(true)),
    button("−", () => canvas.zoom(0.8), { "aria-label": "Zoom out" }),
    button("+", () => canvas.zoom(1.25), { "aria-label": "Zoom in" }),
    button("Fit", () => canvas.fit()),
  );
  return h("section", { class: "pane graph" }, bar, banner, canvas.element, placeholder, split);
}
