// The transformations that match the selection, each with a form made from its parameters.

import { failureOf, type Match, type Matches, type Parameter } from "../api";
import { empty, fill, h } from "../dom";
import { lineLabel, operations } from "../selection";
import type { Session } from "../session";
import { inspector } from "./inspector";

const mostListed = 50;

function field({ name, type, help, default: value }: Parameter): HTMLElement {
  const input =
    type === "bool"
      ? h("input", { name, type: "checkbox", checked: value === "true" })
      : h("input", { name, type: type === "int" ? "number" : "text", value });
  return h("label", { class: "field" }, h("code", {}, name), input, h("small", {}, help));
}

function stepFrom(form: HTMLFormElement, match: Match, parameters: Parameter[]): string {
  const changed = parameters.flatMap(({ name, type, default: usual }) => {
    const input = form.elements.namedItem(name) as HTMLInputElement;
    let value = type === "bool" ? String(input.checked) : input.value.trim();
    if (type.endsWith("list") && !value.startsWith("[")) value = `[${value}]`;
    return value === usual || value === "" ? [] : [`${name}=${value}`];
  });
  return `${match.name}${changed.length > 0 ? `(${changed.join(", ")})` : ""} at ${match.at}`;
}

type Transformation = Matches["transformations"][string];

/** A match that is refused with the defaults may be legal with other parameters. */
function form(
  session: Session,
  { help, parameters }: Transformation,
  matches: Match[],
  describe: (match: Match) => string,
): HTMLElement {
  const refusal = h("pre", { class: "problem", role: "alert" });
  const element = h(
    "form",
    { onsubmit: (event: Event) => event.preventDefault() },
    h("p", { class: "quiet" }, help),
    ...parameters.map(field),
  );
  const apply = (match: Match) =>
    session.attempt("Applying", () =>
      session
        .take([stepFrom(element, match, parameters)])
        .catch((error) => fill(refusal, failureOf(error).error)),
    );
  const row = (match: Match) =>
    h(
      "li",
      { ...previewing(session, match.places), class: match.refusal ? "refused" : "" },
      h("code", { title: match.at }, describe(match)),
      (!match.refusal || parameters.length > 0) &&
        h(
          "button",
          { class: match.refusal ? "" : "primary", onclick: () => apply(match) },
          "Apply",
        ),
      match.refusal && h("small", {}, match.refusal),
      match.departure && h("small", {}, `Not strict: ${match.departure}`),
    );
  const rest = matches.length - mostListed;
  element.append(
    refusal,
    h("ul", {}, ...matches.slice(0, mostListed).map(row)),
    rest > 0 ? empty(`And ${rest} more. Select a node to see its own.`) : "",
  );
  return element;
}

function previewing(session: Session, places: string[]) {
  const [show, hide] = [() => session.showPreview(places), () => session.showPreview([])];
  return { onmouseenter: show, onfocusin: show, onmouseleave: hide, onfocusout: hide };
}

export function matchesPanel(session: Session): HTMLElement {
  const list = h("div", { class: "matches" });
  const filter = h("input", {
    type: "search",
    id: "filter",
    placeholder: "Filter transformations  t",
    "aria-label": "Filter transformations",
    oninput: show,
  });
  let opened = "";

  function group(name: string, matches: Match[], describe: (match: Match) => string): HTMLElement {
    // The toggle event comes later, when the session may have dropped these matches.
    const transformation = session.matches!.transformations[name]!;
    const legal = matches.filter(({ refusal }) => !refusal);
    const refused = matches.filter(({ refusal }) => refusal);
    const places = (legal.length > 0 ? legal : matches)
      .slice(0, mostListed)
      .flatMap((match) => match.places);
    const summary = h(
      "summary",
      { ...previewing(session, places), "data-key": name },
      name,
      h("span", { class: "count" }, String(legal.length || "refused")),
    );
    const element = h(
      "details",
      {
        name: "match",
        class: legal.length > 0 ? "" : "refused",
        "data-name": name,
        open: name === opened,
      },
      summary,
    );
    const unfold = () => {
      if (element.open) opened = name;
      else if (opened === name) opened = "";
      if (element.open && element.children.length === 1)
        element.append(form(session, transformation, [...legal, ...refused], describe));
    };
    element.addEventListener("toggle", unfold);
    return element;
  }

  function show(): void {
    const { matches, view, selection } = session;
    list.ariaBusy = String(!matches);
    if (!matches || !view)
      return fill(
        list,
        empty(
          session.source.parts || session.failure?.remedy === "python"
            ? "Open a compiled part to transform it."
            : session.failure
              ? "Nothing matches until the source compiles."
              : "Looking for matches…",
        ),
      );
    const nodes = new Map([...operations(view.graph)].map((node) => [node.place, node]));
    const describe = ({ places: [place] }: Match) =>
      `${lineLabel(nodes.get(place) ?? {}, session.source.name)}: ${nodes.get(place)?.text ?? place}`;
    const selected = new Set(selection.nodes.flatMap(({ place }) => place ?? []));
    const groups = new Map<string, Match[]>();
    for (const match of matches.matches) {
      if (!match.name.toLowerCase().includes(filter.value.toLowerCase())) continue;
      if (selected.size > 0 && !match.places.some((place) => selected.has(place))) continue;
      if (!groups.get(match.name)?.push(match)) groups.set(match.name, [match]);
    }
    // Those for a GPU come after the others, and those that are refused last.
    const rank = ([name, found]: [string, Match[]]) =>
      found.every(({ refusal }) => refusal)
        ? 2
        : Number(matches.transformations[name]?.plugin === "offload");
    const sorted = [...groups].sort((a, b) => rank(a) - rank(b) || a[0].localeCompare(b[0]));
    fill(
      list,
      h("h3", {}, selected.size > 0 ? "For the selection" : "For the whole program"),
      ...sorted.map(([name, found]) => group(name, found, describe)),
      groups.size === 0 && empty("No transformation matches."),
      ...matches.problems.map((problem) => h("pre", { class: "problem" }, problem)),
    );
  }

  session.on(["matches", "selection", "view"], show);
  return h("div", { class: "scrolls" }, inspector(session), filter, list);
}
