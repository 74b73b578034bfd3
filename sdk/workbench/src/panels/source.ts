// The source, its arguments, and what is wrong with them.

import { python } from "@codemirror/lang-python";
import { indentUnit } from "@codemirror/language";
import { lintGutter, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { EditorState, type Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { basicSetup } from "codemirror";

import type { Remark } from "../api";
import { fill, h } from "../dom";
import { Editor, type Note } from "../editor";
import type { Runner } from "../runner";
import { lineKey } from "../selection";
import type { Session } from "../session";
import { percent } from "../units";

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

/** What stands beside each line of a file: its share of the profile, or that it runs in CPython. */
function notesOn(runner: Runner, file: string): Map<number, Note> {
  const { profile, parts = [] } = runner;
  const notes = new Map<number, Note>();
  for (const { file: own, line, seconds, estimate } of profile?.lines ?? []) {
    const heat = seconds / profile!.seconds;
    if (own === file && heat >= 0.005)
      notes.set(line, { heat, text: `${estimate ? "~" : ""}${percent(heat)}` });
  }
  for (const part of parts.filter((one) => one.file === file && !one.graph))
    for (const line of part.lines) notes.set(line, { heat: 0, text: "CPython" });
  return notes;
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
      EditorState.readOnly.of(!!session.source.whole),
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
    const { error, remedy } = session.failure ?? {};
    const where = remedy !== "arguments" && remarks[0]?.location;
    const lacksTypes = error?.includes("missing a required argument");
    given.ariaInvalid = String(remedy === "arguments");
    const hint = "\nGive their types under Arguments, or define inputs() to return them.";
    fill(problem, where && `${where.file}:${where.line}: `, error, lacksTypes && hint);
    entry.placeholder = session.view?.name ?? "function";
    given.title = given.placeholder =
      session.view?.arguments ?? "u = float64[512, 512], steps = 20";
  }

  function selectedLines(name = file): number[] {
    const prefix = lineKey(name, 0).slice(0, -1);
    return [...session.selection.lines]
      .filter((key) => key.startsWith(prefix))
      .map((key) => Number(key.slice(prefix.length)));
  }

  function mark(): void {
    editor.mark(selectedLines(), notesOn(runner, file));
    const { profile } = runner;
    for (const option of files.options) {
      const own = profile?.lines.filter((line) => line.file === option.value) ?? [];
      const seconds = own.reduce((sum, line) => sum + line.seconds, 0);
      option.textContent = `${option.value}${seconds ? ` · ${percent(seconds / profile!.seconds)}` : ""}`;
    }
  }

  session.on(["document"], () => {
    fill(
      files,
      ...Object.keys(session.source.files).map((name) => h("option", { value: name }, name)),
    );
    for (const field of [entry, given, grad]) field.disabled = !!session.source.whole;
    entry.value = session.source.entry;
    given.value = session.source.arguments;
    grad.value = session.source.grad ?? "";
    load(session.source.name);
  });
  session.on(["view"], diagnose);
  session.on(["selection", "runs", "view"], mark);
  session.on(["selection"], () => {
    if (!session.selection.from || session.selection.from === "source") return;
    const names = [file, ...Object.keys(session.source.files)];
    const holder = names.find((name) => selectedLines(name).length > 0);
    if (holder && holder !== file) load(holder);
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
