// The server's routes, and the shapes of what they carry.

export interface Source {
  name: string;
  files: Record<string, string>;
  entry: string;
  arguments: string;
  data?: string;
  /** The arguments by which the function's gradient is taken, with commas between them. */
  grad?: string;
  /** The digest of the graph that Python has read from these files. An edit drops it. */
  graph?: string;
  /** Likewise, what Python has found of a function that it could not compile whole. */
  parts?: Part[];
  /** If the graph is one such part, the name of the function's own document. */
  whole?: string;
}

/** Some lines that have run in one way. They are compiled if there is a graph. */
export interface Part {
  function: string;
  file: string;
  lines: number[];
  seconds: number;
  reasons: string[];
  graph?: string;
  data?: string;
}

export interface SourceLine {
  file: string;
  line: number;
}

export interface Remark {
  message: string;
  location: { file: string; line: number; column: number; length: number } | null;
}

export interface Failure {
  error: string;
  traceback: string;
  remarks: Remark[];
  /** The Arguments field is at fault, or CPython could run what the compiler has refused. */
  remedy?: "arguments" | "python";
}

/** An operation, which has a place, or one version of some data, which has a type. */
export interface GraphNode {
  kind: string;
  text: string;
  place?: string;
  file?: string;
  line?: number;
  /** The other lines whose work has become part of its own. */
  fused?: SourceLine[];
  schedule?: string;
  library?: string;
  attributes?: Record<string, string>;
  regions?: Region[];
  type?: string;
}

export interface GraphEdge {
  from: number;
  to: number;
  /** It carries no data. */
  order?: boolean;
  subset?: string;
  bytes?: number;
}

/** The operations come first, in program order. */
export interface Region {
  nodes: GraphNode[];
  edges: GraphEdge[];
}

export interface View {
  name: string;
  arguments: string;
  graph: Region;
  text: string;
  code: string;
  /** How many of the steps apply, and why the next does not. */
  taken: number;
  refusal?: Failure;
}

export interface Match {
  name: string;
  at: string;
  places: string[];
  refusal?: string;
  /** How a legal step would depart from NumPy's answer in a strict program. */
  departure?: string;
}

export interface Parameter {
  name: string;
  type: string;
  help: string;
  default: string;
}

export interface Matches {
  matches: Match[];
  transformations: Record<string, { help: string; plugin: string; parameters: Parameter[] }>;
  problems: string[];
}

export interface ProfileEntry {
  /** Empty if the version on view has no such node. */
  place: string;
  label: string;
  runs: number;
  seconds: number;
  operations: number | null;
  bytes: number | null;
  counts: number[];
}

/** Its times are those of one call, as the mean of `calls`. */
export interface Profile {
  conditions: string;
  calls: number;
  seconds: number;
  fastest: number;
  slowest: number;
  /** The longest first. An estimate is a share of a loop that several lines have become. */
  lines: (SourceLine & { seconds: number; estimate: boolean })[];
  entries: ProfileEntry[];
  ranks: { seconds: number; communicating: number }[];
  counters: string[];
  note: string;
  /** The name of a result file. */
  trace: string;
  /** Only a profile on this machine's cores has these two. */
  scaling?: { cores: number; seconds: number }[];
  peaks?: { bytes: number; operations: number };
}

/** What a run has returned and written. */
export interface Outputs {
  file: string;
  items: { name: string; dtype: string; shape: number[]; value?: string }[];
}

/** One slice of an array. Null stands for what is not finite. */
export interface Drawing {
  least: number | null;
  most: number | null;
  not_finite: number;
  slice: number;
  slices: number;
  /** Each point has the least and the greatest of its elements. */
  series?: [number | null, number | null][][];
  image?: { width: number; height: number; pixels: (number | null)[] };
}

export type Task = "time" | "profile" | "tune" | "parts";

/** The file that the server was started with. */
export interface Given {
  path: string;
  source: Source;
}

/** What a run was made of. `stamp` stands for the source as it was, and `steps` for the version. */
export interface About {
  document: string;
  stamp: string;
  version: number;
  steps?: string;
  where: string;
}

export interface Run {
  ticket: number;
  state: "pending" | "running" | "done" | "failed" | "cancelled" | "interrupted";
  options: { task: Task; about: About };
  ended: number | null;
  result: {
    seconds?: number;
    /** Empty if the results agree with the untransformed program's. */
    check?: string;
    /** All that the time depends on, but for the source and the version. */
    conditions?: string;
    outputs?: Outputs;
    profile?: Profile;
    parts?: Part[];
    steps?: string[];
    error?: string;
  } | null;
}

export type Setting = string | number | boolean;

export interface SettingsTree {
  [key: string]: {
    value: Setting | SettingsTree;
    meta: { type: string; title: string; description: string; choices?: string[] };
  };
}

export class Refused extends Error {
  constructor(readonly failure: Failure) {
    super(failure.error);
  }
}

export function failureOf(error: unknown): Failure {
  if (error instanceof Refused) return error.failure;
  const message = error instanceof Error ? error.message : String(error);
  return { error: message, traceback: message, remarks: [] };
}

async function send(path: string, request: object): Promise<Response> {
  const body = JSON.stringify({ client_id: "workbench", ...request });
  const response = await fetch(path, { method: "POST", body }).catch(() => {
    throw new Error("The server cannot be reached. Your work is kept until it is back.");
  });
  if (!response.ok) throw new Refused((await response.json()) as Failure);
  return response;
}

async function post<T>(path: string, request: object = {}): Promise<T> {
  return (await (await send(path, request)).json()) as T;
}

async function ask<T>(task: string, request: object = {}): Promise<T> {
  const reply = await post<T | Failure>(`/workbench/ask/${task}`, request);
  if ((reply as Failure).traceback !== undefined) throw new Refused(reply as Failure);
  return reply as T;
}

const diode = "/dace/api/v1.0";

export const api = {
  start: () => post<{ given: Given | null; documents: { name: string }[] }>("/workbench/start"),
  load: (name: string) => post<unknown>("/workbench/load", { name }),
  /** False if what the server has is none of the revisions in `bases`. */
  store: (name: string, document: unknown, bases: string[]) =>
    post<boolean>("/workbench/store", { name, document, bases }),
  /** False if the new name is taken. */
  rename: (name: string, to: string) => post<boolean>("/workbench/rename", { name, to }),
  delete: (name: string) => post<null>("/workbench/delete", { name }),
  reread: (path: string) => ask<Pick<Source, "name" | "files">>("reread", { path }),

  view: (source: Source, steps: string[]) => ask<View>("view", { source, steps }),
  matches: (source: Source, steps: string[]) => ask<Matches>("matches", { source, steps }),
  auto: (source: Source, steps: string[]) => ask<string[]>("auto", { source, steps }),
  save: (source: Source, steps: string[], extension: string) =>
    ask<string>("save", { source, steps, extension }),
  recipe: (name: string, text: string) => ask<string[]>("recipe", { name, text }),
  decode: (name: string, bytes: Uint8Array) => ask<string>("decode", { name, bytes: [...bytes] }),
  plugins: () => ask<string>("plugins"),

  /** The first steps are the user's `own`, and the optimiser's begin after them. */
  submit: (task: Task, source: Source, steps: string[], own: number, about: About) =>
    post<number>(`/workbench/submit/${task}`, { source, steps, own, where: about.where, about }),
  result: async (file: string) => (await send("/workbench/result", { file })).blob(),
  draw: (file: string, name: string, slice?: number) => ask<Drawing>("draw", { file, name, slice }),
  follow: (ticket: number, from: number) =>
    post<Run & { output: string; next: number; partial: boolean }>("/workbench/follow", {
      ticket,
      from,
    }),
  runs: async () => (await post<{ runs: Run[] }>(`${diode}/dispatcher/history/`)).runs,
  queue: async () =>
    (await post<{ elements: { ticket: number }[] }>(`${diode}/dispatcher/list/`)).elements,
  cancel: (ticket: number) => post<unknown>(`${diode}/dispatcher/cancel/`, { ticket }),

  settings: () => post<SettingsTree>(`${diode}/preferences/get`),
  set: (key: string, value: Setting) => post<unknown>(`${diode}/preferences/set`, { [key]: value }),
};
