// An array as a line or as an image.

import type { Drawing } from "../api";
import { h, svg } from "../dom";

const plot = { left: 62, right: 390, top: 10, bottom: 242 };

type Colour = [number, number, number];

/** Lightness rises evenly along the first. The second is for values on both sides of zero. */
const rising: Colour[] = [
  [40, 16, 84],
  [52, 86, 150],
  [30, 148, 140],
  [118, 204, 92],
  [250, 234, 70],
];
const diverging: Colour[] = [
  [30, 70, 160],
  [130, 175, 220],
  [246, 246, 246],
  [236, 150, 120],
  [170, 25, 40],
];
const notFinite: Colour = [255, 0, 255];

export const figure = (value: number): string => String(Number(value.toPrecision(4)));

function colourAt(stops: Colour[], fraction: number): number[] {
  const position = Math.min(Math.max(fraction, 0), 1) * (stops.length - 1);
  const below = Math.min(Math.floor(position), stops.length - 2);
  const [from, to] = [stops[below]!, stops[below + 1]!];
  return from.map((value, k) => value + (position - below) * (to[k]! - value));
}

export function image({ image: given, least, most }: Drawing, name: string): HTMLElement {
  const { width, height, pixels } = given!;
  const reach = Math.max(-(least ?? 0), most ?? 0);
  const hasBothSigns = Math.min(-(least ?? 0), most ?? 0) > reach / 20;
  const [low, high] = hasBothSigns ? [-reach, reach] : [least ?? 0, most ?? 0];
  const stops = hasBothSigns ? diverging : rising;
  const canvas = h("canvas", { width, height, role: "img", "aria-label": `Image of ${name}` });
  const colours = pixels.flatMap((value) => [
    ...(value === null ? notFinite : colourAt(stops, (value - low) / (high - low || 1))),
    255,
  ]);
  canvas.getContext("2d")!.putImageData(new ImageData(new Uint8ClampedArray(colours), width), 0, 0);
  const gradient = stops.map((stop) => `rgb(${stop.join(" ")})`).join(", ");
  return h(
    "div",
    { class: "image" },
    canvas,
    h("div", { class: "scale", style: `background: linear-gradient(to top, ${gradient})` }),
    h("div", { class: "ends" }, h("span", {}, figure(high)), h("span", {}, figure(low))),
  );
}

/** `length` is the number of elements along the line. */
export function lines({ series, least, most }: Drawing, name: string, length: number): SVGElement {
  const [low, high] = [least ?? 0, most ?? 0];
  const y = (value: number) =>
    plot.bottom - (high > low ? (value - low) / (high - low) : 0.5) * (plot.bottom - plot.top);
  const paths = series!.map((points, k) => {
    const step = (plot.right - plot.left) / Math.max(points.length - 1, 1);
    const pieces = points.map(([first, last], at) => {
      if (first === null || last === null) return "";
      const isJoined = at > 0 && points[at - 1]![0] !== null;
      return `${isJoined ? "L" : "M"}${plot.left + at * step} ${y(first)}V${y(last)}`;
    });
    return svg("path", { class: `series s${k}`, d: pieces.join("") });
  });
  const label = (x: number, at: number, anchor: string, text: string) =>
    svg("text", { x, y: at, "text-anchor": anchor }, text);
  return svg(
    "svg",
    { class: "chart line", viewBox: "0 0 400 260", role: "img", "aria-label": `Line of ${name}` },
    svg("path", { d: `M${plot.left} ${plot.top}V${plot.bottom}H${plot.right}` }),
    label(plot.left - 5, plot.top + 4, "end", figure(high)),
    label(plot.left - 5, plot.bottom, "end", figure(low)),
    label(plot.left, plot.bottom + 14, "start", "0"),
    label(plot.right, plot.bottom + 14, "end", String(length - 1)),
    ...paths,
  );
}
