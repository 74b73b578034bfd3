// The SVG for the part of a layout that is in sight. From afar it is a few paths, whatever its size.

import type { GraphNode } from "../api";
import { svg } from "../dom";
import { percent } from "../units";
import { header, type Box, type Layout, type Link } from "./layout";
import type { Point, Size } from "./placement";

export type Rectangle = Point & Size;

export interface Marks {
  /** Classes for a node. */
  classes: (node: GraphNode, open: boolean) => string;
  /** Its share of the time, if there is a profile. */
  heat: (node: GraphNode, open: boolean) => number | undefined;
}

const mostInDetail = 700;
export const leastScaleForText = 0.3;

export function meet(a: Rectangle, b: Rectangle): boolean {
  return (
    a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height
  );
}

function extentOf({ points }: Link): Rectangle {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

const pathOf = ({ points }: Link) => "M" + points.map(({ x, y }) => `${x | 0} ${y | 0}`).join("L");
const outlineOf = ({ x, y, width, height }: Box) =>
  `M${x | 0} ${y | 0}h${width | 0}v${height | 0}h${-width | 0}z`;

function arrowOf({ points }: Link): string {
  const [from, tip] = points.slice(-2) as [Point, Point];
  const angle = Math.atan2(tip.y - from.y, tip.x - from.x);
  const barb = (turn: number) =>
    `L${tip.x - 7 * Math.cos(angle + turn)} ${tip.y - 7 * Math.sin(angle + turn)}`;
  return `M${tip.x} ${tip.y}${barb(0.4)}${barb(-0.4)}z`;
}

function drawBox(
  { node, title, detail, open, x, y, width, height }: Box,
  marks: Marks,
): SVGElement {
  const isData = node.place === undefined;
  const heat = marks.heat(node, open);
  return svg(
    "g",
    {
      class: `node ${node.kind} ${open ? "open" : ""} ${marks.classes(node, open)}`,
      transform: `translate(${x} ${y})`,
      "data-place": node.place,
    },
    svg("title", {}, isData ? `${node.text}: ${node.type}` : node.text),
    svg("rect", { width, height, rx: isData ? 11 : 5 }),
    heat !== undefined &&
      svg("rect", {
        class: "heat",
        width,
        height: open ? header : height,
        rx: 5,
        opacity: 0.1 + 0.5 * heat,
      }),
    node.regions && svg("text", { class: "fold", x: 8, y: 17 }, open ? "▾" : "▸"),
    svg("text", { x: node.regions ? 24 : 10, y: isData ? 15 : 17 }, title),
    detail && svg("text", { class: "small", x: 10, y: 33 }, detail),
    heat !== undefined && svg("text", { class: "share", x: width, y: -4 }, percent(heat)),
  );
}

export function draw(layout: Layout, sight: Rectangle, scale: number, marks: Marks): SVGElement[] {
  const boxes = layout.boxes.filter((box) => meet(box, sight));
  const links = layout.links.filter((link) => meet(extentOf(link), sight));
  const lines = (kind: string, chosen: Link[], path = pathOf) =>
    svg("path", { class: kind, d: chosen.map(path).join("") });
  const flows = links.filter(({ order }) => !order);

  if (boxes.length > mostInDetail || scale < leastScaleForText) {
    const kinds = new Map<string, string>();
    for (const box of boxes) {
      const kind = `node ${box.node.kind} ${box.open ? "open" : ""} ${marks.classes(box.node, box.open)}`;
      kinds.set(kind, (kinds.get(kind) ?? "") + outlineOf(box));
    }
    return [
      lines("link", flows.length > 4 * mostInDetail ? [] : flows),
      ...[...kinds].map(([kind, d]) => svg("g", { class: kind }, svg("path", { d }))),
    ];
  }
  const labelled = links.filter(
    ({ label, at }) => label && meet({ ...at, width: 0, height: 0 }, sight),
  );
  return [
    ...boxes.filter(({ open }) => open).map((box) => drawBox(box, marks)),
    lines(
      "link order",
      links.filter(({ order }) => order),
    ),
    lines("link", flows),
    lines("arrow", links, arrowOf),
    ...labelled.map(({ label, hint, at }) =>
      svg("text", { class: "memlet", x: at.x, y: at.y + 3 }, label, svg("title", {}, hint)),
    ),
    ...boxes.filter(({ open }) => !open).map((box) => drawBox(box, marks)),
  ];
}
