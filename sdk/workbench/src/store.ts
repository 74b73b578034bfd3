// Storing documents. The server keeps them, and the browser holds each change until the server has it.
//
// Several tabs may have one document. The server takes a change only from a tab that has seen what it
// has, so one tab never erases another's work.

import { api } from "./api";
import { revisionOf, setAside, upgraded, type WorkDocument } from "./documents";

interface Draft {
  document: WorkDocument;
  /** The revision that the change was made to, and those that may have reached the server since. */
  bases: string[];
}

const prefix = "triode draft ";
/** Tabs share the browser's storage. */
const tab = Math.random().toString(36).slice(2);

function send({ document, bases }: Draft): Promise<boolean> {
  return api.store(document.name, document, [...bases, document.revision]);
}

/** Of one document, in this tab. */
export class Store {
  private bases: string[];
  private pending: WorkDocument | null = null;
  private writing: Promise<unknown> = Promise.resolve();
  private readonly key: string;
  /** The revision of the work as it was opened or last stored. */
  private settled: string;

  constructor(readonly document: WorkDocument) {
    this.bases = [document.revision];
    this.settled = document.revision || revisionOf(document);
    this.key = `${prefix}${tab} ${document.name}`;
  }

  get isBehind(): boolean {
    return this.pending !== null;
  }

  /** Whether there is text or history that the server lacks. */
  get hasNewWork(): boolean {
    return revisionOf(this.document) !== this.settled;
  }

  /** False if another tab has stored other work. A change that fails waits for the next. */
  save(): Promise<boolean> {
    this.pending = structuredClone({ ...this.document, revision: revisionOf(this.document) });
    this.hold();
    const written = this.writing.catch(() => undefined).then(() => this.write());
    this.writing = written;
    return written;
  }

  /** Once its work is safe elsewhere, or is not wanted. */
  close(): void {
    this.pending = null;
    this.hold();
  }

  private async write(): Promise<boolean> {
    const document = this.pending;
    if (!document) return true;
    this.bases = [...new Set([...this.bases, document.revision])];
    this.hold();
    if (!(await send({ document, bases: this.bases }))) return false;
    this.bases = [(this.settled = this.document.revision = document.revision)];
    if (this.pending === document) this.pending = null;
    this.hold();
    return true;
  }

  private hold(): void {
    localStorage.removeItem(this.key);
    if (!this.pending) return;
    try {
      localStorage.setItem(this.key, JSON.stringify({ document: this.pending, bases: this.bases }));
    } catch {
      // It is too large for the browser, and so depends on the server alone.
    }
  }
}

/**
 * Hands the server the changes that earlier pages still held. Gives the copies that had to be made,
 * by the names of the documents that they conflicted with.
 */
export async function deliverDrafts(): Promise<Map<string, WorkDocument>> {
  const copies = new Map<string, WorkDocument>();
  for (const [key, text] of Object.entries<string>({ ...localStorage })) {
    if (!key.startsWith(prefix)) continue;
    const held = JSON.parse(text) as Partial<Draft>;
    // The page of format 1 held the document alone.
    const stored = held.document ?? (held as WorkDocument);
    const document = upgraded(stored, stored.name);
    const bases = held.bases ?? [""];
    if (!(await send({ document, bases })) && !(held.bases && bases[0] === document.revision))
      copies.set(document.name, await setAside(document, "conflict"));
    if (localStorage.getItem(key) === text) localStorage.removeItem(key);
  }
  return copies;
}

export function conflictNotice(name: string, copy: WorkDocument): string {
  return (
    `${name} was also changed in another tab. Both sides of the conflict are kept: the work from here ` +
    `is now "${copy.name}". Examples lists the two.`
  );
}
