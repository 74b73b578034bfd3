// What the panels share: the document, the version that is on view, and the selection.

import {
  api,
  failureOf,
  Refused,
  type Failure,
  type GraphNode,
  type Matches,
  type Region,
  type Source,
  type View,
} from "./api";
import { load, setAside, stampOf, type WorkDocument } from "./documents";
import { History } from "./history";
import { conflictNotice, Store } from "./store";

type Topic =
  | "document"
  | "name"
  | "history"
  | "view"
  | "matches"
  | "selection"
  | "preview"
  | "status"
  | "runs";

export interface Selection {
  nodes: GraphNode[];
  /** As lineKey() writes them. */
  lines: Set<string>;
  from: "source" | "graph" | "code" | "profile" | null;
}

const typingPause = 350;
const nothing: Selection = { nodes: [], lines: new Set(), from: null };

/** As the comments in generated code have it. */
export function lineKey(file: string, line: number): string {
  const name = new TextEncoder().encode(file.slice(file.lastIndexOf("/") + 1));
  return `${String.fromCharCode(...name).replace(/[^A-Za-z0-9.-]/g, "_")}:${line}`;
}

export function* operations(region: Region): Generator<GraphNode> {
  for (const node of region.nodes) {
    if (node.place !== undefined) yield node;
    for (const inner of node.regions ?? []) yield* operations(inner);
  }
}

export function linesOf(node: GraphNode): Set<string> {
  const within = [...operations({ nodes: [node], edges: [] })];
  return new Set(within.flatMap(({ file, line }) => (file && line ? [lineKey(file, line)] : [])));
}

export class Session {
  history: History;
  view: View | null = null;
  matches: Matches | null = null;
  /** Why the source cannot be read. The view is then of the last one that could. */
  failure: Failure | null = null;
  /** Something else that went wrong, until the next action. */
  notice = "";
  /** News of the user's work, which stays until it is dismissed. */
  warning = "";
  activities: string[] = [];
  selection = nothing;
  /** The places that a transformation under the pointer would affect. */
  preview: string[] = [];

  private readonly listeners: [Topic[], () => void][] = [];
  /** Counts requests for a view, so that a late reply is dropped. */
  private turn = 0;
  private typing?: number;
  private store: Store;
  private readonly reconciling = new WeakSet<Store>();
  /** The stores of documents that are not open, and that the server does not have whole yet. */
  private readonly behind = new Set<Store>();

  constructor(public document: WorkDocument) {
    this.history = new History(document.versions);
    this.store = new Store(document);
  }

  get isUnstored(): boolean {
    return this.store.isBehind || this.behind.size > 0;
  }

  get source(): Source {
    return this.document.source;
  }

  get steps(): string[] {
    return this.history.steps(this.document.current);
  }

  get stamp(): string {
    return stampOf(this.source);
  }

  /** The version that the view is of: an earlier one, if a step no longer applies. */
  get shown(): number {
    const { current } = this.document;
    return this.view?.refusal ? (this.history.path(current)[this.view.taken - 1] ?? 0) : current;
  }

  on(topics: Topic[], listener: () => void): void {
    this.listeners.push([topics, listener]);
  }

  tell(...changed: Topic[]): void {
    for (const [topics, listener] of this.listeners) {
      if (topics.some((topic) => changed.includes(topic))) listener();
    }
  }

  /** Shows `activity` while it lasts, and whatever goes wrong afterwards. */
  async attempt(activity: string, work: () => Promise<unknown>): Promise<void> {
    this.activities.push(activity);
    this.notify("");
    try {
      await work();
    } catch (error) {
      this.notice = failureOf(error).traceback;
    }
    this.activities.splice(this.activities.indexOf(activity), 1);
    this.tell("status");
  }

  notify(notice: string): void {
    this.notice = notice;
    this.tell("status");
  }

  warn(warning: string): void {
    this.warning = warning;
    this.tell("status");
  }

  open(document: WorkDocument): Promise<void> {
    if (document !== this.document) {
      if (this.store.isBehind) this.behind.add(this.store);
      this.store = new Store((this.document = document));
    }
    this.history = new History(document.versions);
    this.view = this.matches = this.failure = null;
    this.selection = nothing;
    this.save();
    this.tell("document", "name", "history", "view", "matches", "selection");
    return this.refresh();
  }

  save(store = this.store): void {
    store
      .save()
      .then((stored) => (stored ? void this.behind.delete(store) : this.reconcile(store)))
      .catch((error) => this.notify(failureOf(error).error));
  }

  /** After the server has been away. */
  recover(): Promise<void> {
    for (const store of this.behind) this.save(store);
    if (this.store.isBehind) this.save();
    return this.refresh();
  }

  edit(change: Partial<Source>): void {
    Object.assign(this.source, change);
    this.save();
    ++this.turn;
    clearTimeout(this.typing);
    this.typing = setTimeout(() => void this.refresh(), typingPause);
  }

  goTo(version: number | null): void {
    if (version === null) return;
    this.document.current = version;
    this.save();
    this.tell("history");
    void this.refresh();
  }

  refresh(): Promise<void> {
    return this.attempt("Compiling", async () => {
      const turn = ++this.turn;
      try {
        const view = await api.view(this.source, this.steps);
        if (turn === this.turn) await this.adopt(view);
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        if (turn !== this.turn) return;
        this.failure = error.failure;
        this.tell("view");
      }
    });
  }

  /** Throws Refused, and changes nothing, unless every step applies. */
  async take(steps: string[], group?: string, base = this.shown): Promise<void> {
    const turn = ++this.turn;
    const view = await api.view(this.source, [...this.history.steps(base), ...steps]);
    if (view.refusal) throw new Refused(view.refusal);
    if (turn !== this.turn) return;
    this.document.current = this.history.extend(base, steps, group);
    this.save();
    await this.adopt(view);
  }

  async findMatches(): Promise<void> {
    const { view } = this;
    const matches = await api.matches(this.source, this.history.steps(this.shown));
    if (view !== this.view) return;
    this.matches = matches;
    this.tell("matches");
  }

  selectNode(node: GraphNode | null, from: Selection["from"] = "graph"): void {
    this.selection = node ? { nodes: [node], lines: linesOf(node), from } : nothing;
    this.tell("selection");
  }

  selectLine(key: string, from: "source" | "code"): void {
    const all = this.view ? [...operations(this.view.graph)] : [];
    const nodes = all.filter(({ file, line }) => file && line && lineKey(file, line) === key);
    this.selection = nodes.length > 0 ? { nodes, lines: new Set([key]), from } : nothing;
    this.tell("selection");
  }

  showPreview(places: string[]): void {
    this.preview = places;
    this.tell("preview");
  }

  /** Another tab has stored the document. This one follows it, unless it has work of its own. */
  private async reconcile(store: Store): Promise<void> {
    const { document } = store;
    if (this.reconciling.has(store)) return;
    this.reconciling.add(store);
    try {
      const theirs = await load(document.name);
      const { name } = document;
      const copy = store.hasNewWork ? await setAside(structuredClone(document), "conflict") : null;
      store.close();
      this.behind.delete(store);
      if (copy) this.warn(conflictNotice(name, copy));
      if (store !== this.store) return;
      if (!copy) {
        this.warn(`${name} was changed in another tab, and this one now shows that.`);
        return await this.open(theirs!);
      }
      // The editor stays as it is, with whatever has been typed meanwhile.
      this.store = new Store(
        Object.assign(document, { name: copy.name, id: copy.id, revision: copy.revision }),
      );
      this.save();
      this.tell("name");
    } catch (error) {
      this.reconciling.delete(store);
      throw error;
    }
  }

  private adopt(view: View): Promise<void> {
    const places = new Set(this.selection.nodes.map(({ place }) => place));
    const nodes = [...operations(view.graph)].filter(({ place }) => places.has(place));
    this.selection = nodes.length > 0 ? { ...this.selection, nodes, from: null } : nothing;
    this.view = view;
    this.matches = this.failure = null;
    this.preview = [];
    this.tell("view", "history", "matches", "selection");
    return this.findMatches();
  }
}
