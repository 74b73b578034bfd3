// Documents: a source with its history. The server keeps them, and the browser holds each change
// until the server has it.

import { api, type Source } from "./api";
import type { Version } from "./history";

export interface Measurement {
  ticket: number;
  stamp: string;
  where: string;
  seconds: number;
  check: string;
}

export interface WorkDocument {
  format: 1;
  name: string;
  /** The stamp of the source as it was opened. */
  origin: string;
  source: Source;
  versions: Version[];
  current: number;
  measurements: Record<number, Measurement>;
  /** The last search whose steps are in the history. */
  tuned: number;
}

/** FNV-1a, twice over. It tells versions of one text apart, and guards nothing. */
export function stampOf(source: Source): string {
  const text = JSON.stringify([
    source.name,
    Object.entries(source.files).sort(),
    source.entry,
    source.arguments,
    source.data,
  ]);
  const hash = (state: number) => {
    for (let k = 0; k < text.length; ++k) state = Math.imul(state ^ text.charCodeAt(k), 16777619);
    return (state >>> 0).toString(16);
  };
  return hash(2166136261) + hash(text.length);
}

const draftKey = (name: string) => `triode draft ${name}`;
let writing: Promise<unknown> = Promise.resolve();

/** Writes go in order. One that fails stays a draft, for the next to take along. */
export function store(document: WorkDocument): Promise<unknown> {
  const key = draftKey(document.name);
  const draft = JSON.stringify(document);
  try {
    localStorage.setItem(key, draft);
  } catch {
    // It is too large for the browser, and so depends on the server alone.
    localStorage.removeItem(key);
  }
  return (writing = writing
    .catch(() => undefined)
    .then(async () => {
      await api.store(document.name, JSON.parse(draft));
      if (localStorage.getItem(key) === draft) localStorage.removeItem(key);
    }));
}

export function isUnstored(document: WorkDocument): boolean {
  return localStorage.getItem(draftKey(document.name)) !== null;
}

export async function load(name: string): Promise<WorkDocument | null> {
  const draft = localStorage.getItem(draftKey(name));
  const found = (draft === null ? await api.load(name) : JSON.parse(draft)) as WorkDocument | null;
  if (found && found.format !== 1) throw new Error(`${name} was stored by a later Triode.`);
  return found;
}

/**
 * The work on this source so far. If the file has changed since, its history is kept for the new
 * text, and edits that were made here move to a document of another name.
 */
export async function documentFor(source: Source): Promise<WorkDocument> {
  const origin = stampOf(source);
  const known = await load(source.name);
  if (known?.origin === origin) return known;
  if (known && ![known.origin, origin].includes(stampOf(known.source))) {
    await store({ ...known, name: `${known.name} (${new Date().toLocaleString()})` });
  }
  const fresh = { versions: [{ parent: null, step: "" }], current: 0, measurements: {}, tuned: 0 };
  return {
    ...fresh,
    ...known,
    format: 1,
    name: source.name,
    origin,
    source: structuredClone(source),
  };
}
