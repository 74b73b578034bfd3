import { api, failureOf } from "./api";
import { documentFor, isUnstored, load, type WorkDocument } from "./documents";
import { button, fill, h, splitter, Tabs } from "./dom";
import { examples } from "./files";
import { codePanel } from "./panels/code";
import { graphPanel } from "./panels/graph";
import { matchesPanel } from "./panels/matches";
import { profilePanel } from "./panels/profile";
import { runsPanel } from "./panels/runs";
import { applyTheme } from "./panels/settings";
import { sourcePanel } from "./panels/source";
import { versionsPanel } from "./panels/versions";
import { isActive, Runner } from "./runner";
import { Session } from "./session";
import { toolbar } from "./toolbar";

const watchInterval = 2000;

/** What this tab had open; else the server's file, the latest work, or an example. */
async function firstDocument(): Promise<WorkDocument> {
  const { given, documents } = await api.start();
  const own = decodeURIComponent(location.hash.slice(1));
  if (given && (!own || own === given.name)) return documentFor(given);
  const name = own || documents[0]?.name;
  return (name && (await load(name))) || documentFor(given ?? examples[0]!);
}

function notice(session: Session): HTMLElement {
  const element = h("div", { class: "notice", role: "alert" });
  session.on(["status"], () =>
    fill(
      element,
      ...(session.notice
        ? [h("pre", {}, session.notice.trimEnd()), button("Dismiss", () => session.notify(""))]
        : []),
    ),
  );
  return element;
}

/** Notices a plugin that has been built, and a server that has gone or come back. */
async function watch(session: Session, runner: Runner): Promise<never> {
  let known = await api.plugins();
  for (;;) {
    await new Promise((done) => setTimeout(done, watchInterval));
    if (document.hidden) continue;
    try {
      // Asking for the plugins makes a worker scan their folders, which would disturb a timing.
      if (known && runner.runs.some(isActive)) {
        await runner.refresh();
        continue;
      }
      const plugins = await api.plugins();
      if (plugins !== known || isUnstored(session.document))
        await Promise.all([session.recover(), runner.refresh()]);
      known = plugins;
    } catch (error) {
      known = "";
      session.notify(failureOf(error).error);
    }
  }
}

async function start(): Promise<void> {
  const [first] = await Promise.all([firstDocument(), applyTheme()]);
  const session = new Session(first);
  const runner = new Runner(session);
  const side = new Tabs("side", {
    Transform: matchesPanel(session),
    History: versionsPanel(session, runner),
  });
  const dock = new Tabs("dock", {
    Runs: runsPanel(session, runner),
    Profile: profilePanel(session, runner),
  });
  fill(
    document.body,
    toolbar(session, runner, side, dock),
    h(
      "main",
      {},
      h(
        "div",
        { class: "column left" },
        sourcePanel(session, runner),
        splitter("--code", "y", -1),
        codePanel(session),
      ),
      splitter("--left", "x", 1),
      h(
        "div",
        { class: "column middle" },
        graphPanel(session, runner),
        splitter("--dock", "y", -1),
        dock.element,
      ),
      splitter("--side", "x", -1),
      side.element,
    ),
    notice(session),
  );
  session.on(["document"], () => {
    document.title = `${session.document.name} · Triode`;
    history.replaceState(null, "", "#" + encodeURIComponent(session.document.name));
  });
  await Promise.all([session.open(first), runner.refresh()]);
  await watch(session, runner);
}

start().catch((error) =>
  fill(document.body, h("pre", { class: "problem", role: "alert" }, failureOf(error).error)),
);
