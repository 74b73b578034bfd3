import type { ProfileEntry } from "../api";
import { button, download, empty, fill, h } from "../dom";
import type { Runner } from "../runner";
import { operations, type Session } from "../session";
import { amount, bytes, duration, percent } from "../units";
import { roofline, scaling } from "./charts";

export function profilePanel(session: Session, runner: Runner): HTMLElement {
  const element = h("div", { class: "scrolls profile" });

  session.on(["runs", "view"], () => {
    const { profile } = runner;
    if (!profile || !session.view)
      return fill(element, empty("This version has not been profiled."));
    const nodes = new Map([...operations(session.view.graph)].map((node) => [node.place, node]));
    const pick = ({ place }: ProfileEntry) =>
      session.selectNode(nodes.get(place) ?? null, "profile");
    const row = (entry: ProfileEntry) => {
      const { place, seconds } = entry;
      const figures = [
        duration(seconds),
        percent(seconds / profile.seconds),
        amount(entry.calls),
        entry.bytes ? `${bytes(entry.bytes / seconds)}/s` : "",
        ...entry.counts.map(amount),
      ];
      const label = `${nodes.get(place)?.line ?? ""}: ${nodes.get(place)?.text ?? place}`;
      return h(
        "tr",
        {},
        h(
          "th",
          {},
          button(label, () => pick(entry), { class: "step", title: place, "data-key": place }),
        ),
        ...figures.map((figure) => h("td", {}, figure)),
      );
    };
    const entries = profile.entries
      .filter(({ calls }) => calls > 0)
      .sort((a, b) => b.seconds - a.seconds);
    const headings = ["Operation", "Time", "Share", "Calls", "Moves", ...profile.counters];
    const note = profile.note.replace(/^n/, "N");
    fill(
      element,
      h("div", { class: "charts" }, roofline(profile, pick), scaling(profile)),
      h(
        "table",
        {},
        h("thead", {}, h("tr", {}, ...headings.map((heading) => h("th", {}, heading)))),
        h("tbody", {}, ...entries.map(row)),
      ),
      h(
        "p",
        { class: "quiet" },
        note && `${note}. `,
        button("Save Chrome trace", () =>
          download(`${session.view?.name}.trace.json`, profile.trace),
        ),
      ),
    );
  });
  return element;
}
