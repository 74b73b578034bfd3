// The generated code and the graph's text. Comments in the code name the source line of what follows.

import { cpp } from "@codemirror/lang-cpp";
import { EditorState } from "@codemirror/state";
import { lineNumbers } from "@codemirror/view";

import { Tabs } from "../dom";
import { Editor } from "../editor";
import type { Session } from "../session";

const readOnly = [lineNumbers(), EditorState.readOnly.of(true)];

/** Without the prelude, which every program shares. */
export function ownCode(code: string): string {
  const start = code.search(/^namespace triode::kernel::(program|device)\b/m);
  return code.slice(Math.max(start, 0));
}

/** For each line, the key of the source line that it comes from. A comment holds until its block ends. */
function originsOf(code: string): string[] {
  const open: { depth: number; key: string }[] = [];
  return code.split("\n").map((line) => {
    const depth = line.search(/\S|$/);
    while (open.length > 0 && open.at(-1)!.depth > depth) open.pop();
    const key = /^\s*\/\/ (\S+:\d+)$/.exec(line)?.[1];
    if (key) open.push({ depth, key });
    return open.at(-1)?.key ?? "";
  });
}

export function codePanel(session: Session): HTMLElement {
  let origins: string[] = [];
  const code = new Editor("Generated code", (line) =>
    session.selectLine(origins[line - 1] ?? "", "code"),
  );
  const text = new Editor("Graph as text", () => undefined);
  text.load("", readOnly);

  session.on(["view"], () => {
    const graph = session.view?.text ?? "";
    if (graph !== text.view.state.doc.toString()) text.load(graph, readOnly);
    const own = ownCode(session.view?.code ?? "");
    if (own === code.view.state.doc.toString()) return;
    origins = originsOf(own);
    code.load(own, [readOnly, cpp()]);
    code.scrollTo(1);
  });
  session.on(["selection"], () => {
    const lines = origins.flatMap((key, k) => (session.selection.lines.has(key) ? [k + 1] : []));
    code.mark(lines);
    if (session.selection.from !== "code") code.scrollTo(lines[0]);
  });
  return new Tabs("code", { "Generated code": code.element, "Graph as text": text.element })
    .element;
}
