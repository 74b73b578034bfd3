// What is selected in the source and in the graph, and what that becomes when the graph changes.

import type { GraphNode, Region, SourceLine } from "./api";

export interface Selection {
  nodes: GraphNode[];
  /** As lineKey() writes them. */
  lines: Set<string>;
  /** Whether a line was picked, rather than a node. */
  isLine: boolean;
  from: "source" | "graph" | "code" | "profile" | null;
}

export const nothing: Selection = { nodes: [], lines: new Set(), isLine: false, from: null };

/** As the comments in generated code have it. */
export function lineKey(file: string, line: number): string {
  const name = new TextEncoder().encode(file.slice(file.lastIndexOf("/") + 1));
  return `${String.fromCharCode(...name).replace(/[^A-Za-z0-9.-]/g, "_")}:${line}`;
}

/** "7" in the main file, and "helper.py:7" in another. */
export function lineLabel({ file, line }: Partial<SourceLine>, main: string): string {
  return !line ? "" : file === main ? String(line) : `${file}:${line}`;
}

export function* operations(region: Region): Generator<GraphNode> {
  for (const node of region.nodes) {
    if (node.place !== undefined) yield node;
    for (const inner of node.regions ?? []) yield* operations(inner);
  }
}

function ownLines({ file, line, fused = [] }: GraphNode): string[] {
  const all = file && line ? [{ file, line }, ...fused] : fused;
  return all.map((one) => lineKey(one.file, one.line));
}

function linesOf(node: GraphNode): Set<string> {
  return new Set([...operations({ nodes: [node], edges: [] })].flatMap(ownLines));
}

export function ofNode(node: GraphNode | null | undefined, from: Selection["from"]): Selection {
  return node ? { nodes: [node], lines: linesOf(node), isLine: false, from } : nothing;
}

export function ofLine(key: string, graph: Region | undefined, from: Selection["from"]): Selection {
  const nodes = [...(graph ? operations(graph) : [])].filter((one) => ownLines(one).includes(key));
  return nodes.length > 0 || from === "profile"
    ? { nodes, lines: new Set([key]), isLine: true, from }
    : nothing;
}

/** Of a map or a loop. */
const indicesOf = ({ schedule, text }: GraphNode) =>
  schedule === undefined ? [] : [...text.matchAll(/[(,] ?(\S+) in /g)].map(([, name]) => name!);

const labelOf = ({ place }: GraphNode) => place?.slice(place.lastIndexOf("/") + 1);

/**
 * A step may give a node's place to another, as an interchange or a tiling does. So a loop is known
 * by its index, and any node by its label or else by the lines that it does the work of. If that
 * leaves a doubt, nothing is selected.
 */
function successorOf(node: GraphNode, graph: Region): GraphNode | undefined {
  const [index] = indicesOf(node);
  const lines = linesOf(node);
  const alike = [...operations(graph)].filter((other) =>
    index ? indicesOf(other).includes(index) : other.kind === node.kind,
  );
  const tests: ((other: GraphNode) => boolean)[] = [
    (other) => other.place === node.place,
    (other) => labelOf(other) === labelOf(node) && other.line === node.line,
    (other) => [...linesOf(other)].some((key) => lines.has(key)),
  ];
  return tests.map((test) => alike.filter(test)).find((found) => found.length === 1)?.[0];
}

export function carriedOver({ nodes, lines, isLine }: Selection, graph: Region): Selection {
  if (isLine) return ofLine([...lines][0]!, graph, null);
  return nodes[0]?.place === undefined ? nothing : ofNode(successorOf(nodes[0], graph), null);
}
