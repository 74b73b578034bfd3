// The client's runs, kept in step with the server's queue.

import { api, type Profile, type Run, type Task } from "./api";
import type { Measurement } from "./documents";
import type { Session } from "./session";

export const isActive = (run: Run): boolean => run.ended === null;

export class Runner {
  /** The newest first. */
  runs: Run[] = [];
  /** Everybody's tickets that are running or waiting, in order. */
  queue: number[] = [];
  readonly output = new Map<number, string>();

  constructor(private readonly session: Session) {
    session.on(["document"], () => this.record());
  }

  async submit(task: Task, where: string): Promise<number> {
    const { document, source, stamp, shown, history } = this.session;
    const about = { document: document.name, stamp, version: shown, where };
    const ticket = await api.submit(task, source, history.steps(shown), about);
    await this.refresh();
    return ticket;
  }

  async refresh(): Promise<void> {
    const [runs, queue] = await Promise.all([api.runs(), api.queue()]);
    this.runs = runs;
    this.queue = [...new Set(queue.map(({ ticket }) => ticket))];
    this.record();
    for (const run of runs.filter(isActive)) this.follow(run.ticket);
    this.session.tell("runs");
  }

  /** Fetches a run's output, to its end. */
  follow(ticket: number): void {
    if (this.output.has(ticket)) return;
    this.output.set(ticket, "");
    // If the server goes away, refresh() starts again once it is back.
    this.listen(ticket).catch(() => this.output.delete(ticket));
  }

  /** Of a version of the source as it is now. */
  measurement(version: number): Measurement | undefined {
    const found = this.session.document.measurements[version];
    return found?.stamp === this.session.stamp ? found : undefined;
  }

  /** Of the version on view. */
  get profile(): Profile | undefined {
    const { document, stamp, shown } = this.session;
    return this.runs.find(
      ({ options: { about }, result }) =>
        result?.profile &&
        about.document === document.name &&
        about.stamp === stamp &&
        about.version === shown,
    )?.result?.profile;
  }

  private async listen(ticket: number): Promise<void> {
    for (let position = 0; ;) {
      const news = await api.follow(ticket, position);
      position = news.next;
      this.output.set(ticket, this.output.get(ticket) + news.output);
      const known = this.runs.find((run) => run.ticket === ticket);
      if (news.state !== known?.state || news.state === "pending") await this.refresh();
      else if (news.output) this.session.tell("runs");
      if (!isActive(news)) return;
    }
  }

  /** Takes the times and the tuned steps of runs that have ended into the document. */
  private record(): void {
    const { session } = this;
    const { document } = session;
    for (const { ticket, options, result } of this.runs.toReversed()) {
      const { version, stamp, where } = options.about;
      if (
        !result ||
        options.about.document !== document.name ||
        version >= document.versions.length
      )
        continue;
      if (result.seconds !== undefined && ticket > (document.measurements[version]?.ticket ?? 0)) {
        document.measurements[version] = {
          ticket,
          stamp,
          where,
          seconds: result.seconds,
          check: result.check ?? "",
        };
        session.save();
      }
      if (result.steps && ticket > document.tuned) {
        document.tuned = ticket;
        const tuned = session.history.extend(version, result.steps, "tune");
        session.goTo(document.current === version ? tuned : document.current);
      }
    }
  }
}
