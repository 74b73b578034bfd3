// Making, renaming, reverting and deleting a document. None of it touches the user's files.

import { api, failureOf, type Source } from "./api";
import { documentFor, load, titleOf, type WorkDocument } from "./documents";
import { button, dialog, fill, h } from "./dom";
import { examples, openExample, sourceOf } from "./files";
import type { Session } from "./session";

const template = `import numpy as np


def kernel(x):
    return np.sqrt(x * x + 1.0)


def inputs():
    return np.linspace(-3.0, 3.0, 1_000_000)
`;

/** It stays open, with the reason, if `act` throws. */
function question(
  title: string,
  text: string,
  initial: string | null,
  act: (answer: string) => Promise<unknown>,
): void {
  const input = h("input", {
    "aria-label": "Name",
    value: initial ?? "",
    hidden: initial === null,
  });
  const problem = h("pre", { class: "problem", role: "alert" });
  const submit = (event: Event) => {
    event.preventDefault();
    act(input.value.trim()).then(
      () => asked.close(),
      (error) => fill(problem, failureOf(error).error),
    );
  };
  const asked = dialog(
    title,
    "question",
    h(
      "form",
      { onsubmit: submit },
      h("p", {}, text),
      input,
      h("button", { class: "primary" }, title.split(" ")[0]),
      problem,
    ),
  );
  input.select();
}

/** Other names stand for the paths of files and for the examples. */
function checked(name: string): string {
  if (/^[^/:\\-][^/:\\]*$/.test(name)) return name;
  throw new Error("A name must not be empty, start with - or hold any of / \\ :");
}

const taken = (name: string) => new Error(`There is a document called ${name} already.`);

export function showNew(session: Session): void {
  question(
    "Create a document",
    "It starts with a small function.",
    "untitled.py",
    async (given) => {
      const name = checked(given).replace(/(\.py)?$/i, (ending) => ending || ".py");
      if (await load(name)) throw taken(name);
      void session.open(await documentFor(name, sourceOf(name, template)));
    },
  );
}

async function originalOf({ original, source }: WorkDocument): Promise<Source> {
  const opened = typeof original === "object" ? original : undefined;
  if (opened?.graph ?? opened?.parts) return structuredClone(opened);
  const example = examples.find(({ name }) => original === `example:${name}`);
  const { name, files } = opened ?? example ?? (await api.reread(original as string));
  return { ...source, name, files: { ...files } };
}

async function latestOther(): Promise<WorkDocument> {
  const [latest] = (await api.start()).documents;
  return (latest && (await load(latest.name))) ?? openExample(examples[0]!);
}

export function showDocument(session: Session): void {
  const { document } = session;
  const title = titleOf(document.name);
  const rename = () =>
    question("Rename the document", "Its source files keep their names.", title, async (name) => {
      if (name !== title && !(await session.rename(checked(name)))) throw taken(name);
    });
  const revert = () =>
    question(
      "Revert to the file",
      `Your edits to the text of ${title} will be lost. The history stays.`,
      null,
      async () => {
        document.source = await originalOf(document);
        void session.open(document);
      },
    );
  const discard = () =>
    question(
      "Delete the document",
      `The edits, the history and the times of ${title} will be lost. No file of yours is deleted.`,
      null,
      () => session.discard(latestOther),
    );
  const choice = (label: string, action: () => void, disabled = false) =>
    button(label, () => (menu.close(), action()), { disabled });
  const menu = dialog(
    title,
    "question",
    h("p", { class: "quiet" }, typeof document.original === "string" && document.original),
    h(
      "div",
      { class: "choices" },
      choice("Rename…", rename),
      choice("Revert…", revert, !document.original),
      choice("Delete…", discard),
    ),
  );
}
