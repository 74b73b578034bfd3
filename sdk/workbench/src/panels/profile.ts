// The profile of the version on view: its lines, its loops, its ranks, and charts of the machine.

import { api, type Profile, type ProfileEntry } from "../api";
import { button, download, empty, fill, h, type Child } from "../dom";
import type { Runner } from "../runner";
import { lineKey, operations } from "../selection";
import type { Session } from "../session";
import { amount, bytes, duration, percent, plural } from "../units";
import { roofline, scaling } from "./charts";

/** Lines with less of the time are not listed. */
const leastShare = 0.001;

function table(name: string, headings: string[], rows: [Child, ...string[]][]): HTMLElement {
  return h(
    "table",
    { "aria-label": name },
    h("thead", {}, h("tr", {}, ...headings.map((heading) => h("th", {}, heading)))),
    h(
      "tbody",
      {},
      ...rows.map(([first, ...figures]) =>
        h("tr", {}, h("th", {}, first), ...figures.map((figure) => h("td", {}, figure))),
      ),
    ),
  );
}

function linesOf(session: Session, profile: Profile): Child[] {
  const lines = profile.lines.filter(({ seconds }) => seconds >= leastShare * profile.seconds);
  const rows = lines.map(({ file, line, seconds, estimate }): [Child, string, string] => {
    const code = session.source.files[file]?.split("\n")[line - 1]?.trim() ?? "";
    const key = lineKey(file, line);
    const pick = () => session.selectLine(key, "profile");
    return [
      button(`${file}:${line}  ${code}`, pick, { class: "step", title: code, "data-key": key }),
      duration(seconds),
      `${estimate ? "~" : ""}${percent(seconds / profile.seconds)}`,
    ];
  });
  const remark = "~ These lines share a loop. Its time is measured, and divided by estimated cost.";
  return [
    table("Lines", ["Line", "Time", "Share"], rows),
    lines.some(({ estimate }) => estimate) && h("p", { class: "quiet" }, remark),
  ];
}

function loopsOf(profile: Profile, pick: (entry: ProfileEntry) => void): HTMLElement {
  const rows = profile.entries
    .filter(({ runs }) => runs > 0)
    .sort((a, b) => b.seconds - a.seconds)
    .map((entry, k): [Child, ...string[]] => [
      button(entry.label, () => pick(entry), {
        class: "step",
        title: entry.label,
        "data-key": `loop ${k}`,
      }),
      duration(entry.seconds),
      percent(entry.seconds / profile.seconds),
      amount(entry.runs),
      entry.bytes ? `${bytes(entry.bytes / entry.seconds)}/s` : "",
      ...entry.counts.map(amount),
    ]);
  const headings = ["What is timed", "Time", "Share", "Runs", "Moves", ...profile.counters];
  return table("Loops", headings, rows);
}

function ranksOf({ ranks }: Profile): HTMLElement {
  return table(
    "Ranks",
    ["Rank", "Time", "Communicating or waiting"],
    ranks.map(({ seconds, communicating }, rank) => [
      String(rank),
      duration(seconds),
      `${duration(communicating)}, ${percent(communicating / seconds)}`,
    ]),
  );
}

function summaryOf({ seconds, calls, fastest, slowest, conditions }: Profile): string {
  const spread = `the mean of ${plural(calls, "call")} from ${duration(fastest)} to ${duration(slowest)}`;
  return `${duration(seconds)}, ${calls > 1 ? spread : "one call"}; ${conditions}`;
}

export function profilePanel(session: Session, runner: Runner): HTMLElement {
  const element = h("div", { class: "scrolls profile" });

  session.on(["runs", "view"], () => {
    const { profile } = runner;
    const { view } = session;
    if (!profile || !view) return fill(element, empty("This version has not been profiled."));
    const pick = ({ place }: ProfileEntry) =>
      session.selectNode(
        [...operations(view.graph)].find((node) => node.place === place) ?? null,
        "profile",
      );
    const saveTrace = async () =>
      download(`${view.name}.trace.json`, await api.result(profile.trace));
    const note = profile.note.replace(/^n/, "N");
    fill(
      element,
      h("p", { class: "summary" }, summaryOf(profile)),
      ...linesOf(session, profile),
      loopsOf(profile, pick),
      profile.ranks.length > 0 && ranksOf(profile),
      h(
        "div",
        { class: "charts" },
        profile.peaks && roofline(profile, profile.peaks, pick),
        profile.scaling && scaling(profile.scaling),
      ),
      h(
        "p",
        { class: "quiet" },
        note && `${note}. `,
        button("Save Chrome trace", () => session.attempt("Saving", saveTrace)),
      ),
    );
  });
  return element;
}
