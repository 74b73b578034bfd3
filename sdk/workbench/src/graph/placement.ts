// Placing the nodes of one region. ELK does it well, in a worker; a quick layering stands in until
// it has answered, and for regions that would take it seconds.

import ELK, { type ElkNode } from "elkjs/lib/elk-api.js";
import workerUrl from "elkjs/lib/elk-worker.min.js?url";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

/** An acyclic graph. */
export interface Problem {
  nodes: Size[];
  edges: { from: number; to: number; label: Size | null }[];
}

export interface Placement extends Size {
  nodes: Point[];
  edges: { points: Point[]; label: Point }[];
}

export const mostForElk = 400;
const mostRemembered = 2000;
const gap = { x: 22, y: 46 };

const remembered = new Map<string, Placement>();
let elk: InstanceType<typeof ELK> | undefined;

export function recall(problem: Problem): Placement | undefined {
  return remembered.get(JSON.stringify(problem));
}

export async function placeWell(problem: Problem): Promise<void> {
  if (recall(problem)) return;
  elk ??= new ELK({ workerUrl });
  const placed = await elk
    .layout({
      id: "region",
      layoutOptions: {
        "elk.algorithm": "layered",
        "elk.direction": "DOWN",
        "elk.edgeRouting": "POLYLINE",
        "elk.padding": "[top=0,left=0,bottom=0,right=0]",
        "elk.separateConnectedComponents": "false",
        "elk.spacing.nodeNode": String(gap.x),
        "elk.layered.spacing.nodeNodeBetweenLayers": "14",
        "elk.layered.thoroughness": "3",
        "elk.layered.nodePlacement.bk.fixedAlignment": "BALANCED",
      },
      children: problem.nodes.map((size, k) => ({ id: `n${k}`, ...size })),
      edges: problem.edges.map(({ from, to, label }, k) => ({
        id: `e${k}`,
        sources: [`n${from}`],
        targets: [`n${to}`],
        labels: label
          ? [{ text: "-", ...label, layoutOptions: { "elk.edgeLabels.inline": "true" } }]
          : [],
      })),
    })
    .catch(() => null);
  if (remembered.size >= mostRemembered) remembered.clear();
  remembered.set(JSON.stringify(problem), placed ? fromElk(placed) : placeQuickly(problem));
}

function fromElk(placed: ElkNode): Placement {
  return {
    width: placed.width ?? 0,
    height: placed.height ?? 0,
    nodes: (placed.children ?? []).map(({ x = 0, y = 0 }) => ({ x, y })),
    edges: (placed.edges ?? []).map(({ sections, labels }) => {
      const { startPoint, bendPoints = [], endPoint } = sections![0]!;
      const { x = 0, y = 0, width = 0, height = 0 } = labels?.[0] ?? {};
      return {
        points: [startPoint, ...bendPoints, endPoint],
        label: { x: x + width / 2, y: y + height / 2 },
      };
    }),
  };
}

/** Each node lies below all that lead to it, and a source just above its first user. */
function layersOf({ nodes, edges }: Problem, before: number[][]): number[][] {
  const after = nodes.map((): number[] => []);
  for (const { from, to } of edges) after[from]!.push(to);
  const waiting = before.map(({ length }) => length);
  const order = nodes.flatMap((_, k) => (waiting[k] === 0 ? [k] : []));
  const depth = nodes.map(() => 0);
  for (const node of order) {
    for (const next of after[node]!) {
      depth[next] = Math.max(depth[next]!, depth[node]! + 1);
      if (--waiting[next]! === 0) order.push(next);
    }
  }
  const layers: number[][] = [];
  for (const node of order) {
    const users = before[node]!.length === 0 ? after[node]! : [];
    const first = users.reduce((least, user) => Math.min(least, depth[user]! - 1), Infinity);
    (layers[users.length > 0 ? first : depth[node]!] ??= []).push(node);
  }
  return layers.filter(Boolean);
}

export function placeQuickly(problem: Problem): Placement {
  const { nodes, edges } = problem;
  const before = nodes.map((): number[] => []);
  for (const { from, to } of edges) before[to]!.push(from);
  const places = nodes.map(() => ({ x: 0, y: 0 }));
  const centre = (node: number) => places[node]!.x + nodes[node]!.width / 2;
  const widthOf = (layer: number[]) =>
    layer.reduce((sum, node) => sum + nodes[node]!.width + gap.x, -gap.x);

  const layers = layersOf(problem, before);
  const width = layers.reduce((most, layer) => Math.max(most, widthOf(layer)), 0);
  let y = 0;
  for (const layer of layers) {
    const pull = (node: number) =>
      before[node]!.reduce((sum, from) => sum + centre(from), 0) / before[node]!.length || width;
    let x = (width - widthOf(layer)) / 2;
    for (const node of layer.toSorted((a, b) => pull(a) - pull(b))) {
      places[node] = { x, y };
      x += nodes[node]!.width + gap.x;
    }
    y += layer.reduce((most, node) => Math.max(most, nodes[node]!.height), 0) + gap.y;
  }
  const routes = edges.map(({ from, to }) => {
    const start = { x: centre(from), y: places[from]!.y + nodes[from]!.height };
    const end = { x: centre(to), y: places[to]!.y };
    return { points: [start, end], label: { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 } };
  });
  return { width, height: Math.max(y - gap.y, 0), nodes: places, edges: routes };
}
