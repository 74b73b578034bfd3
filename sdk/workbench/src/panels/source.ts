// The source, its arguments, and what is wrong with them.

import { python } from "@codemirror/lang-python";
import { indentUnit } from "@codemirror/language";
import { lintGutter, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { basicSetup } from "codemirror";

import type { Remark } from "../api";
import { fill, h } from "../dom";
import { Editor } from "../editor";
import type { Runner } from "../runner";
import { lineKey, operations, type Session } from "../session";

/** The compiler counts columns in bytes. */
function diagnosticOf({ message, location }: Remark, first: boolean, doc: Text): Diagnostic {
  const line = doc.line(Math.min(Math.max(location!.line, 1), doc.lines));
  const encoded = new TextEncoder().encode(line.text);
  const offset = (bytes: number) =>
    line.from + new TextDecoder().decode(encoded.slice(0, bytes)).length;
  const start = Math.max(location!.column - 1, 0);
  return {
    from: offset(start),
    to: offset(start + Math.max(location!.length, 1)),
    message,
    severity: first ? "error" : "info",
  };
}

/** An operation's time goes to the line of its last tasklet, which is where the work is written. */
function heatOf(session: Session, runner: Runner, file: string): Map<number, number> {
  const heat = new Map<number, number>();
  const { profile } = runner;
  if (!profile || !session.view) return heat;
  const timed = new Map(profile.entries.map((entry) => [entry.place, entry]));
  for (const node of operations(session.view.graph)) {
    const entry = timed.get(node.place!);
    if (!entry?.calls) continue;
    const own = [...operations({ nodes: [node], edges: [] })].findLast((one) => one.file === file);
    if (own?.line) heat.set(own.line, (heat.get(own.line) ?? 0) + entry.seconds / profile.seconds);
  }
  return heat;
}

export function sourcePanel(session: Session, runner: Runner): HTMLElement {
  let file = "";
  const editor = new Editor("Source", (line) => session.selectLine(lineKey(file, line), "source"));
  const files = h("select", { "aria-label": "File", onchange: () => load(files.value) });
  const entry = h("input", {
    "aria-label": "Function",
    title: "The function to compile",
    oninput: () => session.edit({ entry: entry.value.trim() }),
  });
  const given = h("input", {
    id: "arguments",
    oninput: () => session.edit({ arguments: given.value }),
  });
  const grad = h("input", {
    id: "grad",
    placeholder: "none",
    title: "Open the gradient by these arguments, as in x, y",
    oninput: () => session.edit({ grad: grad.value.trim() }),
  });
  const problem = h("pre", { class: "problem", role: "alert" });

  const typing = EditorView.updateListener.of(({ docChanged, state }) => {
    if (docChanged)
      session.edit({ files: { ...session.source.files, [file]: state.doc.toString() } });
  });

  function load(name: string): void {
    files.value = file = name;
    editor.load(session.source.files[name] ?? "", [
      basicSetup,
      lintGutter(),
      EditorView.lineWrapping,
      indentUnit.of("    "),
      typing,
      /\.py$/i.test(name) ? python() : [],
    ]);
    diagnose();
    mark();
  }

  function diagnose(): void {
    const { state } = editor.view;
    const remarks = session.failure?.remarks ?? [];
    const here = remarks.filter(({ location }) => location?.file === file);
    editor.view.dispatch(
      setDiagnostics(
        state,
        here.map((remark) => diagnosticOf(remark, remark === remarks[0], state.doc)),
      ),
    );
    const where = remarks[0]?.location;
    const lacksTypes = session.failure?.error.includes("missing a required argument");
    const hint = "\nGive their types under Arguments, or define inputs() to return them.";
    fill(
      problem,
      where && `${where.file}:${where.line}: `,
      session.failure?.error,
      lacksTypes && hint,
    );
    entry.placeholder = session.view?.name ?? "function";
    given.title = given.placeholder =
      session.view?.arguments ?? "u = float64[512, 512], steps = 20";
  }

  function selectedLines(): number[] {
    const prefix = lineKey(file, 0).slice(0, -1);
    return [...session.selection.lines]
      .filter((key) => key.startsWith(prefix))
      .map((key) => Number(key.slice(prefix.length)));
  }

  function mark(): void {
    editor.mark(selectedLines(), heatOf(session, runner, file));
  }

  session.on(["document"], () => {
    fill(files, ...Object.keys(session.source.files).map((name) => h("option", {}, name)));
    entry.value = session.source.entry;
    given.value = session.source.arguments;
    grad.value = session.source.grad ?? "";
    load(session.source.name);
  });
  session.on(["view"], diagnose);
  session.on(["selection", "runs"], mark);
  session.on(["selection"], () => {
    if (session.selection.from && session.selection.from !== "source")
      editor.scrollTo(selectedLines()[0]);
  });

  return h(
    "section",
    { class: "pane source" },
    h("div", { class: "bar" }, files, h("span", { class: "spacer" }), entry),
    editor.element,
    problem,
    h("div", { class: "bar foot" }, h("label", { for: "arguments" }, "Arguments"), given),
    h("div", { class: "bar foot" }, h("label", { for: "grad" }, "Gradient by"), grad),
  );
}
