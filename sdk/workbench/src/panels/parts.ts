// A function that cannot be compiled whole: its obstacles and, once Python has run it, its parts.

import type { Part } from "../api";
import { documentFor } from "../documents";
import { button, h, type Child } from "../dom";
import type { Runner } from "../runner";
import { lineKey } from "../selection";
import type { Session } from "../session";
import { duration, percent } from "../units";

function linesIn({ file, lines }: Part): string {
  const [first, last] = [lines[0], lines.at(-1)];
  return `${file}:${first}${last === first ? "" : `-${last}`}`;
}

/** Each has a document, and so a history, of its own. */
async function openPart(session: Session, part: Part): Promise<void> {
  const { name, source } = session.document;
  const { graph, data } = part;
  const own = { ...source, entry: "", arguments: "", parts: undefined, graph, data, whole: name };
  const title = linesIn(part).replace(/^.*\//, "");
  await session.open(await documentFor(`${name} · ${title}`, own));
}

function partList(session: Session, parts: Part[]): Child[] {
  const total = parts.reduce((sum, { seconds }) => sum + seconds, 0);
  const row = (part: Part) =>
    h(
      "li",
      { class: part.graph ? "compiled" : "interpreted" },
      button(
        `${linesIn(part)} in ${part.function}`,
        () => session.selectLine(lineKey(part.file, part.lines[0] ?? 0), "profile"),
        { class: "step" },
      ),
      h(
        "span",
        {},
        part.graph ? "compiled" : "CPython",
        part.seconds > 0 && `, ${duration(part.seconds)}, ${percent(part.seconds / total)}`,
      ),
      part.graph &&
        button("Open its graph", () => session.attempt("Opening", () => openPart(session, part))),
      ...part.reasons.map((reason) => h("small", {}, reason)),
    );
  return [h("h3", {}, "Its parts, in one call"), h("ol", {}, ...parts.map(row))];
}

function obstacleList(session: Session, runner: Runner): Child[] {
  const find = () => session.attempt("Queueing", () => runner.submit("parts", "local"));
  const rows = session.failure!.remarks.map(({ message, location }) =>
    h(
      "li",
      { class: "interpreted" },
      location &&
        button(
          `${location.file}:${location.line}`,
          () => session.selectLine(lineKey(location.file, location.line), "profile"),
          { class: "step" },
        ),
      h("small", {}, message),
    ),
  );
  return [
    h("h3", {}, "Its obstacles"),
    h("ol", {}, ...rows),
    h(
      "p",
      {},
      button("Find its parts", find, { class: "primary" }),
      " This imports the file in Python, and calls the function once.",
    ),
  ];
}

/** Nothing for any other function, or while a line is being typed and the last graph is on view. */
export function partsOf(session: Session, runner: Runner): HTMLElement | undefined {
  const { parts } = runner;
  if (!parts && (session.failure?.remedy !== "python" || session.view)) return;
  return h(
    "div",
    { class: "scrolls parts" },
    h(
      "p",
      {},
      "The function cannot be compiled whole. Under ",
      h("code", {}, "triode.jit"),
      " the lines with obstacles run in CPython, and the lines between them are compiled.",
    ),
    ...(parts ? partList(session, parts) : obstacleList(session, runner)),
  );
}
