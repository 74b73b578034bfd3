// CodeMirror, with lines that can be marked as selected or hot.

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorState, StateEffect, StateField, type Extension } from "@codemirror/state";
import { Decoration, EditorView, type DecorationSet } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import { h } from "./dom";

/** It stands at the end of a line, which is coloured by the heat, from 0 to 1. */
export interface Note {
  text: string;
  heat: number;
}

const setMarks = StateEffect.define<DecorationSet>();

const marks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, { effects, changes }) =>
    effects.find((effect) => effect.is(setMarks))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: [tags.number, tags.bool, tags.string], color: "var(--literal)" },
  { tag: [tags.comment, tags.meta], color: "var(--quiet)" },
  { tag: [tags.typeName, tags.function(tags.definition(tags.variableName))], color: "var(--name)" },
]);

export class Editor {
  readonly element = h("div", { class: "editor" });
  readonly view = new EditorView({ parent: this.element });

  /** `pick` hears of the line that the user has moved to. */
  constructor(
    private readonly label: string,
    private readonly pick: (line: number) => void,
  ) {}

  load(doc: string, extensions: Extension): void {
    const listener = EditorView.updateListener.of(({ transactions, state }) => {
      if (transactions.some((one) => one.isUserEvent("select")))
        this.pick(state.doc.lineAt(state.selection.main.head).number);
    });
    const named = EditorView.contentAttributes.of({ "aria-label": this.label });
    this.view.setState(
      EditorState.create({
        doc,
        extensions: [marks, syntaxHighlighting(colours), listener, named, extensions],
      }),
    );
  }

  mark(selected: number[], notes: Map<number, Note> = new Map()): void {
    const { doc } = this.view.state;
    const at = (line: number, attributes: Record<string, string>) =>
      line <= doc.lines ? [Decoration.line({ attributes }).range(doc.line(line).from)] : [];
    const ranges = [
      ...selected.flatMap((line) => at(line, { class: "picked" })),
      ...[...notes].flatMap(([line, { text, heat }]) =>
        at(line, { class: "hot", style: `--heat: ${heat}`, "data-share": text }),
      ),
    ];
    this.view.dispatch({ effects: setMarks.of(Decoration.set(ranges, true)) });
  }

  scrollTo(line: number | undefined): void {
    const { doc } = this.view.state;
    if (!line || line > doc.lines) return;
    this.view.dispatch({
      effects: EditorView.scrollIntoView(doc.line(line).from, { y: "center" }),
    });
  }
}
