import type { Profile, ProfileEntry } from "../api";
import { svg, type Child } from "../dom";
import { amount, bytes, duration, plural, times } from "../units";

const plot = { left: 44, right: 250, top: 20, bottom: 118 };

interface Axis {
  name: string;
  ticks: number[];
  label: (value: number) => string;
  /** From 0 to 1. */
  position: (value: number) => number;
}

function logarithmic(name: string, values: number[], label: Axis["label"]): Axis {
  const low = Math.floor(Math.log10(Math.min(...values)));
  const high = Math.max(Math.ceil(Math.log10(Math.max(...values))), low + 1);
  const step = Math.ceil((high - low) / 4);
  const ticks = Array.from(
    { length: Math.floor((high - low) / step) + 1 },
    (_, k) => 10 ** (low + k * step),
  );
  return { name, ticks, label, position: (value) => (Math.log10(value) - low) / (high - low) };
}

type Project = (x: number, y: number) => { cx: number; cy: number };

function chart(
  title: string,
  across: Axis,
  up: Axis,
  content: (at: Project) => Child[],
): SVGElement {
  const x = (value: number) => plot.left + across.position(value) * (plot.right - plot.left);
  const y = (value: number) => plot.bottom - up.position(value) * (plot.bottom - plot.top);
  return svg(
    "svg",
    { class: "chart", viewBox: "0 0 262 148", role: "img", "aria-label": title },
    svg("text", { class: "title", x: 0, y: 10 }, `${title}: ${up.name}`),
    ...up.ticks.flatMap((tick) => [
      svg("path", { class: "grid", d: `M${plot.left} ${y(tick)}H${plot.right}` }),
      svg("text", { x: plot.left - 5, y: y(tick) + 3, "text-anchor": "end" }, up.label(tick)),
    ]),
    ...across.ticks.map((tick) =>
      svg("text", { x: x(tick), y: plot.bottom + 13, "text-anchor": "middle" }, across.label(tick)),
    ),
    svg("text", { x: (plot.left + plot.right) / 2, y: 144, "text-anchor": "middle" }, across.name),
    ...content((a, b) => ({ cx: x(a), cy: y(b) })),
  );
}

function line(kind: string, points: ReturnType<Project>[], hint: string): SVGElement {
  return svg(
    "path",
    { class: kind, d: "M" + points.map(({ cx, cy }) => `${cx} ${cy}`).join("L") },
    svg("title", {}, hint),
  );
}

export function roofline(
  { entries, seconds }: Profile,
  peaks: NonNullable<Profile["peaks"]>,
  pick: (entry: ProfileEntry) => void,
): SVGElement {
  const points = entries.flatMap((entry) =>
    entry.operations && entry.bytes && entry.seconds > seconds / 200
      ? [
          {
            entry,
            intensity: entry.operations / entry.bytes,
            rate: entry.operations / entry.seconds,
          },
        ]
      : [],
  );
  const ridge = peaks.operations / peaks.bytes;
  const across = logarithmic(
    "operations a byte",
    [ridge / 10, ridge * 2, ...points.map(({ intensity }) => intensity)],
    String,
  );
  const [least, most] = [across.ticks[0]!, Math.max(across.ticks.at(-1)!, ridge * 2)];
  const up = logarithmic(
    "operations a second",
    [least * peaks.bytes, peaks.operations, ...points.map(({ rate }) => rate)],
    amount,
  );
  const roof = `This machine: ${bytes(peaks.bytes)}/s and ${amount(peaks.operations)}op/s`;
  return chart("Roofline", across, up, (at) => [
    line(
      "bound",
      [at(least, least * peaks.bytes), at(ridge, peaks.operations), at(most, peaks.operations)],
      roof,
    ),
    ...points.map(({ entry, intensity, rate }) =>
      svg(
        "circle",
        {
          ...at(intensity, rate),
          r: 3 + (4 * entry.seconds) / seconds,
          onclick: () => pick(entry),
        },
        svg("title", {}, `${entry.label}: ${amount(rate)}op/s`),
      ),
    ),
  ]);
}

export function scaling(runs: NonNullable<Profile["scaling"]>): SVGElement {
  const gain = (seconds: number) => runs[0]!.seconds / seconds;
  const cores = runs.at(-1)!.cores;
  const top = Math.ceil(Math.max(cores, ...runs.map(({ seconds }) => gain(seconds))));
  const across: Axis = {
    name: "cores",
    ticks: runs.map((run) => run.cores),
    label: String,
    position: (value) => value / (1.1 * cores),
  };
  const up: Axis = {
    name: "speed-up",
    ticks: [0, top / 2, top],
    label: times,
    position: (value) => value / top,
  };
  return chart("Scaling", across, up, (at) => [
    line("bound", [at(0, 0), at(cores, cores)], "Perfect scaling"),
    line(
      "measured",
      runs.map((run) => at(run.cores, gain(run.seconds))),
      "",
    ),
    ...runs.map((run) =>
      svg(
        "circle",
        { ...at(run.cores, gain(run.seconds)), r: 4 },
        svg("title", {}, `${plural(run.cores, "core")}: ${duration(run.seconds)}`),
      ),
    ),
  ]);
}
