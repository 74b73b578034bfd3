// From nested regions to boxes and lines. Each region is placed on its own, from the inside out, so
// folding one or transforming it leaves the insides of the others as they were.

import type { GraphEdge, GraphNode, Region } from "../api";
import { bytes } from "../units";
import {
  mostForElk,
  placeQuickly,
  placeWell,
  recall,
  type Point,
  type Problem,
  type Size,
} from "./placement";

export interface Box extends Point, Size {
  node: GraphNode;
  title: string;
  /** A glimpse of a folded body, or a library node's operands. */
  detail: string;
  open: boolean;
}

export interface Link {
  points: Point[];
  order: boolean;
  label: string;
  /** The label in full. */
  hint: string;
  at: Point;
}

/** A box comes before those inside it. */
export interface Layout extends Size {
  boxes: Box[];
  links: Link[];
  /** The regions that ELK could place next. */
  pending: Problem[];
}

export interface Options {
  isOpen: (node: GraphNode) => boolean;
  showBytes: boolean;
}

export const header = 26;
const letter = { title: 7.25, small: 6.05 };
const padding = 12;
const mostWithSharedInputs = 16;

function shortened(text: string, most: number): string {
  return text.length > most ? text.slice(0, most - 1) + "…" : text;
}

function glimpse(node: GraphNode): string {
  const inside = (node.regions?.[0]?.nodes ?? []).filter(({ place }) => place !== undefined);
  const last = inside.at(-1);
  if (!last) return "";
  return (
    (inside.length > 1 ? "… " : "") +
    (last.regions ? glimpse(last).replace(/^(… )?/, inside.length > 1 ? "" : "… ") : last.text)
  );
}

function boxFor(node: GraphNode, open: boolean): Box {
  const schedule = node.schedule ? ` ${node.schedule}` : "";
  const title = shortened(node.library ?? node.text + schedule, open ? 72 : 50);
  const detail = open
    ? ""
    : shortened(node.library ? (node.attributes?.implementation ?? "") : glimpse(node), 56);
  const width = Math.max(
    title.length * letter.title + (node.regions ? 16 : 0),
    detail.length * letter.small,
  );
  const height = node.place === undefined ? 22 : header + (detail ? 15 : 0);
  return { node, title, detail, open, x: 0, y: 0, width: Math.ceil(width) + 20, height };
}

/** Without the symbols that come from outside, and the ordering edges that others imply. */
function essentials({ nodes, edges }: Region): Region {
  const defined = new Set(edges.map(({ to }) => to));
  const kept = nodes.flatMap((node, k) => (node.kind !== "symbol" || defined.has(k) ? [k] : []));
  const position = new Map(kept.map((old, k) => [old, k]));

  const writer = new Map(edges.filter(({ order }) => !order).map(({ from, to }) => [to, from]));
  const into = nodes.map((): GraphEdge[] => []);
  for (const edge of edges) into[edge.to]!.push(edge);
  const earlier: bigint[] = [];
  const implied = new Set<GraphEdge>();
  for (let op = 0; nodes[op]?.place !== undefined; ++op) {
    let reach = 0n;
    for (const edge of into[op]!.toSorted((a, b) => b.from - a.from)) {
      const from = edge.order ? edge.from : writer.get(edge.from);
      if (from === undefined) continue;
      if (edge.order && (reach >> BigInt(from)) & 1n) implied.add(edge);
      reach |= (earlier[from] ?? 0n) | (1n << BigInt(from));
    }
    earlier.push(reach);
  }
  return {
    nodes: kept.map((k) => nodes[k]!),
    edges: edges
      .filter((edge) => position.has(edge.from) && !implied.has(edge))
      .map((edge) => ({ ...edge, from: position.get(edge.from)!, to: position.get(edge.to)! })),
  };
}

/** In a large region each reader gets its own copy of an input, in place of a long edge to it. */
function withInputsRepeated(region: Region): Region {
  if (region.nodes.length <= mostWithSharedInputs) return region;
  const nodes = [...region.nodes];
  const written = new Set(region.edges.map(({ to }) => to));
  const seen = new Set<number>();
  const edges = region.edges.map((edge) => {
    const isInput = nodes[edge.from]!.place === undefined && !written.has(edge.from);
    const from = isInput && seen.has(edge.from) ? nodes.push(nodes[edge.from]!) - 1 : edge.from;
    seen.add(edge.from);
    return { ...edge, from };
  });
  return { nodes, edges };
}

function moveInto(whole: Layout, part: Layout, { x, y }: Point): void {
  const moved = (point: Point) => ({ x: point.x + x, y: point.y + y });
  for (const box of part.boxes) whole.boxes.push({ ...box, ...moved(box) });
  for (const link of part.links)
    whole.links.push({ ...link, points: link.points.map(moved), at: moved(link.at) });
}

/** A node, with the arms of an open one side by side beneath its title. */
function layOutNode(node: GraphNode, options: Options): Layout {
  const box = boxFor(node, !!node.regions && options.isOpen(node));
  const arms = box.open ? node.regions!.map((arm) => layOut(arm, options)) : [];
  const inner = arms.reduce((sum, arm) => sum + arm.width + 2 * padding, 0);
  box.width = Math.max(box.width, inner);
  for (const arm of arms) box.height = Math.max(box.height, header + arm.height + 2 * padding);
  const { width, height } = box;
  const whole: Layout = {
    width,
    height,
    boxes: [box],
    links: [],
    pending: arms.flatMap((arm) => arm.pending),
  };
  let x = (width - inner) / 2 + padding;
  for (const arm of arms) {
    moveInto(whole, arm, { x, y: header + padding });
    x += arm.width + 2 * padding;
  }
  return whole;
}

export function layOut(region: Region, options: Options): Layout {
  const { nodes, edges } = withInputsRepeated(essentials(region));
  const parts = nodes.map((node) => layOutNode(node, options));
  const hints = edges.map(
    ({ subset, bytes: count }) =>
      [subset && `[${subset}]`, options.showBytes && subset && count && bytes(count)].filter(
        Boolean,
      ) as string[],
  );
  const labels = hints.map(([subset = "", count]) =>
    count ? `${shortened(subset, 18)} ${count}` : shortened(subset, 26),
  );
  const problem: Problem = {
    nodes: parts.map(({ width, height }) => ({ width, height })),
    edges: edges.map(({ from, to }, k) => ({
      from,
      to,
      label: labels[k] ? { width: Math.ceil(labels[k].length * letter.small), height: 12 } : null,
    })),
  };
  const suitsElk = edges.length > 0 && nodes.length <= mostForElk;
  const known = suitsElk ? recall(problem) : undefined;
  const { width, height, ...placed } = known ?? placeQuickly(problem);
  const pending = parts.flatMap((part) => part.pending);
  if (suitsElk && !known && pending.length === 0) pending.push(problem);

  const links = placed.edges.map(({ points, label }, k) => ({
    points,
    at: label,
    order: !!edges[k]!.order,
    label: labels[k]!,
    hint: hints[k]!.join(" "),
  }));
  const whole: Layout = { width, height, boxes: [], links, pending };
  parts.forEach((part, k) => moveInto(whole, part, placed.nodes[k]!));
  return whole;
}

/** The layout once ELK has placed all that it can, unless it is no longer wanted. */
export async function refine(
  layout: Layout,
  again: () => Layout,
  isWanted: () => boolean,
): Promise<Layout> {
  while (layout.pending.length > 0 && isWanted()) {
    for (const problem of layout.pending) if (isWanted()) await placeWell(problem);
    layout = again();
  }
  return layout;
}
