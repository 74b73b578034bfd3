// What the panels share: the document, the version that is on view, and the selection.

import {
  api,
  failureOf,
  Refused,
  type Failure,
  type GraphNode,
  type Matches,
  type Source,
  type View,
} from "./api";
import { load, setAside, stampOf, type WorkDocument } from "./documents";
import { History } from "./history";
import { carriedOver, nothing, ofLine, ofNode, type Selection } from "./selection";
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

const typingPause = 350;

export class Session {
  history: History;
  view: View | null = null;
  /**
   * The version that the view is of. It lags behind the document's current one while that compiles,
   * and stays behind if the source has an error or a step no longer applies.
   */
  shown = 0;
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
  private isMoving = false;
  /** The versions that Undo has left, since the user last went elsewhere. */
  private undone: number[] = [];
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

  /** Where Undo leads. */
  get earlier(): number | null {
    return this.history.before(this.position);
  }

  /** Where Redo leads: back to where Undo came from. */
  get later(): number | null {
    return this.undone.at(-1) ?? this.history.after(this.position);
  }

  /** Undo and Redo count from the version that is on its way, or else from the one on view. */
  private get position(): number {
    return this.isMoving || !this.view ? this.document.current : this.shown;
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
    this.shown = document.current;
    this.undone = [];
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

  /** False if the name is taken. */
  async rename(name: string): Promise<boolean> {
    await this.flush();
    if (!(await api.rename(this.document.name, name))) return false;
    this.store.close();
    this.store = new Store(Object.assign(this.document, { name }));
    this.save();
    this.tell("name");
    return true;
  }

  /** Deletes the document, and opens what `next` gives once it has gone. */
  async discard(next: () => Promise<WorkDocument>): Promise<void> {
    await this.flush();
    await api.delete(this.document.name);
    const document = await next();
    this.store.close();
    await this.open(document);
  }

  private async flush(): Promise<void> {
    if (await this.store.save()) return;
    await this.reconcile(this.store);
    throw new Error("Another tab has changed this document, so nothing was done.");
  }

  /** After the server has been away. */
  recover(): Promise<void> {
    for (const store of this.behind) this.save(store);
    if (this.store.isBehind) this.save();
    return this.refresh();
  }

  edit(change: Partial<Source>): void {
    Object.assign(this.source, change, { graph: undefined, parts: undefined });
    this.save();
    ++this.turn;
    clearTimeout(this.typing);
    this.typing = setTimeout(() => void this.refresh(), typingPause);
  }

  goTo(version: number | null, undone: number[] = []): void {
    if (version === null) return;
    this.undone = undone;
    this.history.visit((this.document.current = version));
    this.isMoving = true;
    this.save();
    this.tell("history");
    void this.refresh();
  }

  undo(): void {
    this.goTo(this.earlier, [...this.undone, this.position]);
  }

  redo(): void {
    this.goTo(this.later, this.undone.slice(0, -1));
  }

  refresh(): Promise<void> {
    return this.attempt("Compiling", async () => {
      const turn = ++this.turn;
      if (this.source.parts) return this.tell("view");
      try {
        const view = await api.view(this.source, this.steps);
        if (turn === this.turn) await this.adopt(view);
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        if (turn !== this.turn) return;
        this.failure = error.failure;
        this.isMoving = false;
        this.tell("view", "history");
      }
    });
  }

  /** Throws Refused, and changes nothing, unless every step applies. */
  async take(steps: string[], group?: string, base = this.shown): Promise<void> {
    const turn = ++this.turn;
    const view = await api.view(this.source, [...this.history.steps(base), ...steps]);
    if (view.refusal) throw new Refused(view.refusal);
    if (turn !== this.turn) return;
    this.history.visit((this.document.current = this.history.extend(base, steps, group)));
    this.undone = [];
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
    this.selection = ofNode(node, from);
    this.tell("selection");
  }

  selectLine(key: string, from: Selection["from"]): void {
    this.selection = ofLine(key, this.view?.graph, from);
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
    this.selection = carriedOver(this.selection, view.graph);
    this.shown = this.history.path(this.document.current)[view.taken - 1] ?? 0;
    this.isMoving = false;
    this.view = view;
    this.matches = this.failure = null;
    this.preview = [];
    this.tell("view", "history", "matches", "selection");
    return this.findMatches();
  }
}
