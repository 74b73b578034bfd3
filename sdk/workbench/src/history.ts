// The tree of versions. A version is its parent and one step, so the tree outlasts edits of the source.

export interface Version {
  parent: number | null;
  step: string;
  /** The strategy or the recipe that it came from, with others. */
  group?: string;
  /** The child that was last on the way to the version on view. */
  next?: number;
}

export class History {
  /** A version's number is its position. The first is the program as it was read. */
  constructor(readonly versions: Version[]) {}

  at(version: number): Version {
    return this.versions[version]!;
  }

  children(version: number): number[] {
    return this.versions.flatMap(({ parent }, child) => (parent === version ? [child] : []));
  }

  /** The versions from the first step to this one. */
  path(version: number): number[] {
    const found = [];
    for (let at = version; at !== 0; at = this.at(at).parent!) found.push(at);
    return found.reverse();
  }

  steps(version: number): string[] {
    return this.path(version).map((at) => this.at(at).step);
  }

  /** Steps that have been taken from here before are followed, and not added again. */
  extend(version: number, steps: string[], group?: string): number {
    return steps.reduce((parent, step) => {
      const known = this.children(parent).find((child) => this.at(child).step === step);
      return known ?? this.versions.push({ parent, step, group }) - 1;
    }, version);
  }

  /** This version, and those that follow in its group until the tree forks. */
  stretch(version: number): number[] {
    const found = [version];
    for (const { group } = this.at(version); group !== undefined;) {
      const [next, fork] = this.children(found.at(-1)!);
      if (next === undefined || fork !== undefined || this.at(next).group !== group) break;
      found.push(next);
    }
    return found;
  }

  /** A group is undone whole from its end, and otherwise step by step. */
  before(version: number): number | null {
    const { parent, group } = this.at(version);
    if (group === undefined || this.stretch(version).length > 1) return parent;
    let at = parent!;
    while (this.at(at).group === group && this.children(at).length === 1) at = this.at(at).parent!;
    return at;
  }

  /** Notes the way to a version, for after(). */
  visit(version: number): void {
    for (const at of this.path(version)) this.at(this.at(at).parent!).next = at;
  }

  /** Along the branch that was last visited, and to the end of a group. */
  after(version: number): number | null {
    const next = this.at(version).next ?? this.children(version).at(-1);
    return next === undefined ? null : this.stretch(next).at(-1)!;
  }

  /** How many steps the user took on the way to a version before Auto or Tune took any. */
  ownSteps(version: number): number {
    const path = this.path(version);
    const first = path.findIndex((at) => ["auto", "tune"].includes(this.at(at).group ?? ""));
    return first < 0 ? path.length : first;
  }
}
