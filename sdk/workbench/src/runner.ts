// The client's runs, kept in step with the server's queue.

import { api, type About, type Part, type Profile, type Run, type Task } from "./api";
import { digestOf, type Measurement } from "./documents";
import type { Session } from "./session";

/** Of a run's output. A page cannot lay out megabytes of text. */
const mostShown = 1 << 16;
const leftOut = "[earlier output is not shown]\n";
const outputPause = 100;

export const isActive = (run: Run): boolean => run.ended === null;

export class Runner {
  /** The newest first. */
  runs: Run[] = [];
  /** Everybody's tickets that are running or waiting, in order. */
  queue: number[] = [];
  readonly output = new Map<number, string>();
  /** The runs that this page has seen before their end. */
  private readonly watched = new Set<number>();

  constructor(private readonly session: Session) {
    session.on(["document", "view"], () => this.record());
  }

  async submit(task: Task, where: string): Promise<number> {
    const { document, source, stamp, shown, history } = this.session;
    const steps = history.steps(shown);
    const about = { document: document.id, stamp, version: shown, steps: digestOf(steps), where };
    const ticket = await api.submit(task, source, steps, history.ownSteps(shown), about);
    this.watched.add(ticket);
    await this.refresh();
    return ticket;
  }

  async refresh(): Promise<void> {
    const [runs, queue] = await Promise.all([api.runs(), api.queue()]);
    this.runs = runs;
    this.queue = [...new Set(queue.map(({ ticket }) => ticket))];
    this.record();
    for (const { ticket } of runs.filter(isActive)) {
      this.watched.add(ticket);
      this.follow(ticket);
    }
    this.session.tell("runs");
  }

  /** Fetches a run's output, to its end. */
  follow(ticket: number): void {
    if (this.output.has(ticket)) return;
    this.output.set(ticket, "");
    // If the server goes away, refresh() starts again once it is back.
    this.listen(ticket).catch(() => this.output.delete(ticket));
  }

  /** Of a version of the source as it is now: the latest, or the latest under these conditions. */
  measurement(version: number, conditions?: string): Measurement | undefined {
    const { document, stamp } = this.session;
    return document.measurements.findLast(
      (one) =>
        one.version === version &&
        one.stamp === stamp &&
        (conditions === undefined || one.conditions === conditions),
    );
  }

  /** The latest times of two versions that gave right results under the same conditions. */
  comparable(version: number, other: number): [Measurement, Measurement] | undefined {
    const { document, stamp } = this.session;
    for (const own of document.measurements.toReversed()) {
      if (own.version !== version || own.stamp !== stamp || own.check || !own.conditions) continue;
      const theirs = this.measurement(other, own.conditions);
      if (theirs && !theirs.check) return [own, theirs];
    }
  }

  /** Of the version on view. One from before profiles had lines is passed over. */
  get profile(): Profile | undefined {
    return this.latest(({ result, options }) => {
      return !!result?.profile?.lines && options.about.version === this.session.shown;
    })?.result?.profile;
  }

  /** Of a function that cannot be compiled whole, once Python has run it. */
  get parts(): Part[] | undefined {
    const { source, failure } = this.session;
    if (source.parts || failure?.remedy !== "python") return source.parts;
    return this.latest(({ result }) => !!result?.parts)?.result?.parts;
  }

  /** Among the runs of the source as it is now. */
  latest(test: (run: Run) => boolean): Run | undefined {
    const { stamp } = this.session;
    return this.runs.find(
      (run) => test(run) && run.options.about.stamp === stamp && this.concerns(run.options.about),
    );
  }

  private async listen(ticket: number): Promise<void> {
    for (let position = 0; ;) {
      const news = await api.follow(ticket, position);
      position = news.next;
      const text = news.partial ? news.output : this.output.get(ticket) + news.output;
      const isCut = news.partial || text.length > mostShown + leftOut.length;
      this.output.set(ticket, isCut ? leftOut + text.slice(-mostShown) : text);
      const known = this.runs.find((run) => run.ticket === ticket);
      if (news.state !== known?.state || news.state === "pending") await this.refresh();
      else if (news.output) this.session.tell("runs");
      if (!isActive(news)) return;
      if (isCut) await new Promise((done) => setTimeout(done, outputPause));
    }
  }

  /** Another tab may have run a version of the same number, with other steps. */
  private concerns({ document, version, steps }: About): boolean {
    const { document: own, history } = this.session;
    if (document !== own.id || version >= own.versions.length) return false;
    return steps === undefined || steps === digestOf(history.steps(version));
  }

  /** Takes the times and the tuned steps of runs that have ended into the document. */
  private record(): void {
    const { session } = this;
    const { document } = session;
    for (const { ticket, options, result } of this.runs.toReversed()) {
      const { version, stamp } = options.about;
      if (!result || !this.concerns(options.about)) continue;
      const { seconds, conditions = "", check = "" } = result;
      const isRival = (one: Measurement) =>
        one.version === version && one.conditions === conditions;
      if (seconds !== undefined && ticket > (document.measurements.find(isRival)?.ticket ?? 0)) {
        document.measurements = [
          ...document.measurements.filter((one) => !isRival(one)),
          { ticket, version, stamp, conditions, seconds, check },
        ];
        session.save();
      }
      if (!result.steps || ticket <= document.tuned) continue;
      if (stamp !== session.stamp) {
        if (!this.watched.delete(ticket)) continue;
        session.warn(
          `The source was edited while Tune ${ticket} ran, so its steps were not applied. ` +
            "They will be if the text is changed back.",
        );
      } else {
        document.tuned = ticket;
        const tuned = session.history.extend(version, result.steps, "tune");
        session.goTo(document.current === version ? tuned : document.current);
      }
    }
  }
}
