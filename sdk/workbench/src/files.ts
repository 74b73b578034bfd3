// Opening and saving: examples, earlier work, and the user's own files.

import fdtd from "../../examples/fdtd/fdtd.py?raw";
import { api, type Source } from "./api";
import { documentFor, load, titleOf, type WorkDocument } from "./documents";
import { dialog, download, h } from "./dom";
import type { Session } from "./session";

const texts = import.meta.glob<string>("../examples/*.py", {
  query: "?raw",
  import: "default",
  eager: true,
});

export function sourceOf(name: string, text: string, given = ""): Source {
  return { name, files: { [name]: text }, entry: "", arguments: given };
}

const fields = ["ex", "ey", "ez", "hx", "hy", "hz", "eps", "sigma"].map(
  (name) => `${name} = float64[96, 96, 96]`,
);

export const examples: Source[] = [
  ...Object.entries(texts).map(([path, text]) =>
    sourceOf(path.slice(path.lastIndexOf("/") + 1), text),
  ),
  sourceOf("fdtd.py", fdtd, [...fields, "steps = 10"].join(", ")),
].sort((a, b) => Number(b.name === "heat.py") - Number(a.name === "heat.py"));

export function openExample(source: Source): Promise<WorkDocument> {
  return documentFor(`example:${source.name}`, source);
}

function card(name: string, description: string, choose: () => void): HTMLElement {
  return h(
    "button",
    { class: "card", onclick: choose },
    h("strong", {}, name),
    h("span", {}, description),
  );
}

export async function showGallery(session: Session): Promise<void> {
  const others = (await api.start()).documents.filter(
    ({ name }) => !examples.some((one) => `example:${one.name}` === name),
  );
  const open = (find: () => ReturnType<typeof load>) => () => {
    gallery.close();
    void session.attempt("Opening", async () => session.open((await find()) ?? session.document));
  };
  const summary = ({ name, files }: Source) => /"""(.*?)("""|\n)/.exec(files[name]!)?.[1] ?? "";
  const gallery = dialog(
    "Examples",
    "gallery",
    h(
      "div",
      { class: "cards" },
      ...examples.map((source) =>
        card(
          source.name,
          summary(source),
          open(() => openExample(source)),
        ),
      ),
    ),
    others.length > 0 && h("h3", {}, "Your earlier work"),
    h(
      "div",
      { class: "cards" },
      ...others.map(({ name }) =>
        card(
          titleOf(name),
          name.startsWith("/") ? name : "",
          open(() => load(name)),
        ),
      ),
    ),
  );
}

/** A recipe is applied to the program as written, which is where it starts. */
export async function openFile(session: Session, file: File): Promise<void> {
  const isPacked = /\.sdfgz$/i.test(file.name);
  const stream = isPacked
    ? file.stream().pipeThrough(new DecompressionStream("gzip"))
    : file.stream();
  // Python may declare an encoding, which the server reads as the compiler does.
  const text = /\.py$/i.test(file.name)
    ? await api.decode(file.name, new Uint8Array(await file.arrayBuffer()))
    : (await new Response(stream).text()).replace(/\r\n?/g, "\n");
  if (/\.(py|tir|sdfgz?)$/i.test(file.name)) {
    const name = isPacked ? file.name.slice(0, -1) : file.name;
    return session.open(await documentFor(name, sourceOf(name, text)));
  }
  await session.take(await api.recipe(file.name, text), file.name, 0);
}

const formats = {
  recipe: "The steps that lead to this version",
  tir: "This version's graph",
  sdfg: "The same, for DaCe",
  cpp: "Its C++",
  cu: "Its CUDA",
  svg: "Its picture, drawn by Graphviz",
};

export function showSaving(session: Session): void {
  const { source, history, shown } = session;
  const stem = source.name.replace(/\.[^.]*$/, "");
  const save = (name: string, text: () => Promise<string>) => () => {
    choices.close();
    void session.attempt("Saving", async () => download(name, await text()));
  };
  const sources = Object.entries(source.files).map(([name, text]) =>
    card(
      name,
      "The source as it is now",
      save(name, async () => text),
    ),
  );
  const made = Object.entries(formats).map(([extension, description]) =>
    card(
      `${stem}.${extension}`,
      description,
      save(`${stem}.${extension}`, () => api.save(source, history.steps(shown), extension)),
    ),
  );
  const choices = dialog("Save", "gallery", h("div", { class: "cards" }, ...sources, ...made));
}
