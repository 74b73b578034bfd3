// Documents: a source with its history.
//
// Until it is renamed, a document's name is its file's full path, "example:" and an example's name,
// or the bare name of a file that was opened in the browser, which tells no path.

import { api, type Source } from "./api";
import type { Version } from "./history";

export interface Measurement {
  ticket: number;
  version: number;
  stamp: string;
  /** Empty if they were not recorded. It is then compared with no other. */
  conditions: string;
  seconds: number;
  check: string;
}

export interface WorkDocument {
  format: 3;
  name: string;
  /** What its runs call it. It outlasts a change of name. */
  id: string;
  /** Stands for its source and history as they were last stored. Format 1 had none. */
  revision: string;
  /** The stamp of the source as it was opened. */
  origin: string;
  /** What it can be reverted to: a file's path, an example's name, or the source as it was opened. */
  original?: string | Source;
  source: Source;
  versions: Version[];
  current: number;
  /** The latest of each version under each set of conditions. */
  measurements: Measurement[];
  /** The last search whose steps are in the history. */
  tuned: number;
}

/** FNV-1a, twice over. It tells versions of one text apart, and guards nothing. */
export function digestOf(value: unknown): string {
  const text = JSON.stringify(value);
  const hash = (state: number) => {
    for (let k = 0; k < text.length; ++k) state = Math.imul(state ^ text.charCodeAt(k), 16777619);
    return (state >>> 0).toString(16);
  };
  return hash(2166136261) + hash(text.length);
}

export function stampOf(source: Source): string {
  const files = Object.entries(source.files).sort();
  const grad = source.grad ? [source.grad] : [];
  const captured = source.graph || source.parts ? [source.graph, source.parts] : [];
  const { name, entry, arguments: given, data } = source;
  return digestOf([name, files, entry, given, data, ...grad, ...captured]);
}

/** Of the user's work alone. Which version is on view, and the times of runs, can be had again. */
export function revisionOf({ source, versions }: WorkDocument): string {
  return digestOf([stampOf(source), versions.map(({ parent, step }) => [parent, step])]);
}

/** The last part of a path. */
export function titleOf(name: string): string {
  return name.replace(/^example:|^\/.*\//, "");
}

const hasFile = (name: string) => /^(example:|\/)/.test(name);

/**
 * Before format 3, the function was the file's last even if another called it. Steps that were taken
 * for that one need its name.
 */
function withEntryOfFormat2({ source, versions }: WorkDocument): Source {
  const text = source.files[source.name] ?? "";
  const functions = [...text.matchAll(/^def (\w+)/gm)].filter(
    ([, name]) => name !== "inputs" && name !== "main",
  );
  const last = functions.at(-1);
  const isChosen = source.entry || functions.some(([, name]) => name === "kernel");
  if (isChosen || !last || versions.length === 1) return source;
  const isCalled = new RegExp(`\\b${last[1]}\\b`).test(text.slice(functions[0]!.index, last.index));
  return isCalled ? { ...source, entry: last[1]! } : source;
}

/** A document of any format, as it was stored under this name. */
export function upgraded(stored: unknown, name: string): WorkDocument {
  const { format } = stored as { format: number };
  if (format > 3) throw new Error(`${name} was stored by a later Triode.`);
  const found = stored as WorkDocument;
  if (format === 3) return { ...found, name };
  return {
    ...found,
    ...(format === 1 && { id: found.name, revision: "" }),
    format: 3,
    name,
    original: hasFile(name) ? name.replace(/( \((earlier|conflict) \w+\))+$/, "") : undefined,
    source: withEntryOfFormat2(found),
    measurements: Object.entries(found.measurements).map(([version, one]) => ({
      ...one,
      version: Number(version),
      conditions: "",
    })),
  };
}

export async function load(name: string): Promise<WorkDocument | null> {
  const stored = await api.load(name);
  return stored === null ? null : upgraded(stored, name);
}

/** Stores it under a name of its own, beside the document that it was a state of. */
export async function setAside(document: WorkDocument, reason: string): Promise<WorkDocument> {
  const revision = revisionOf(document);
  const name = `${document.name} (${reason} ${revision.slice(0, 6)})`;
  const copy = { ...document, name, id: name, revision };
  return (await api.store(name, copy, [revision])) ? copy : setAside(copy, reason);
}

/** Whether the document's text is that of `source`, now or when it was opened. */
function comesFrom(document: WorkDocument, source: Source): boolean {
  const text = stampOf({ ...source, files: document.source.files });
  return [document.origin, text].includes(stampOf(source));
}

/** Format 1 knew a file by its bare name. Such a document goes to the file that has its text. */
async function claimEarlier(name: string, source: Source): Promise<WorkDocument | null> {
  const earlier = name === source.name ? null : await load(source.name);
  if (earlier?.revision !== "" || !comesFrom(earlier, source)) return null;
  await api.rename(source.name, name);
  return load(name);
}

/**
 * The work on this source so far. If the file has changed since, the history and the fields are kept
 * for the new text, and what would be lost with the old text stays as a document of another name.
 */
export async function documentFor(name: string, source: Source): Promise<WorkDocument> {
  const origin = stampOf(source);
  const known = (await load(name)) ?? (await claimEarlier(name, source));
  const isCaptured = !!(source.graph ?? source.parts);
  const original = hasFile(name) && !isCaptured ? name : structuredClone(source);
  if (known?.origin === origin) return { ...known, original };
  const fresh = { format: 3, name, origin, original, source: structuredClone(source) } as const;
  if (!known) {
    // A document that was deleted or renamed may have had this name, and its runs are not this one's.
    const id = `${name} #${Math.random().toString(36).slice(2, 8)}`;
    const versions = [{ parent: null, step: "" }];
    return { ...fresh, id, revision: "", versions, current: 0, measurements: [], tuned: 0 };
  }
  const { entry, arguments: given, data } = known.source;
  const asOpened = { ...known.source, arguments: source.arguments, data };
  const isUnedited = [entry, source.entry].some((one) =>
    [known.source.grad, ""].some(
      (grad) => stampOf({ ...asOpened, entry: one, grad }) === known.origin,
    ),
  );
  // Without a path, this may be another file altogether.
  const mayBeAnother = name === source.name;
  if ((mayBeAnother || !isUnedited) && !comesFrom(known, source)) await setAside(known, "earlier");
  if (!isCaptured) Object.assign(fresh.source, { entry: source.entry || entry, arguments: given });
  return { ...known, ...fresh };
}
