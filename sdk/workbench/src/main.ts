import { api, failureOf } from "./api";
import { documentFor, load, titleOf, type WorkDocument } from "./documents";
import { button, fill, h, splitter, Tabs } from "./dom";
import { examples, openExample } from "./files";
import { codePanel } from "./panels/code";
import { graphPanel } from "./panels/graph";
import { matchesPanel } from "./panels/matches";
import { profilePanel } from "./panels/profile";
import { resultsPanel } from "./panels/results";
import { runsPanel } from "./panels/runs";
import { applyTheme } from "./panels/settings";
import { sourcePanel } from "./panels/source";
import { versionsPanel } from "./panels/versions";
import { isActive, Runner } from "./runner";
import { Session } from "./session";
import { conflictNotice, deliverDrafts } from "./store";
import { toolbar } from "./toolbar";

const watchInterval = 2000;

/** What this tab had open; else the server's file, the latest work, or an example. */
async function firstDocument(own: string): Promise<WorkDocument> {
  const { given, documents } = await api.start();
  // A page of format 1 put the file's bare name in its address.
  const mine = own && own !== given?.path ? await load(own) : null;
  if (given && (!mine || (mine.revision === "" && own === given.source.name)))
    return documentFor(given.path, given.source);
  const latest = mine ?? (documents[0] && (await load(documents[0].name)));
  return latest ?? openExample(examples[0]!);
}

function notice(session: Session): HTMLElement {
  const element = h("div", { class: "notice", role: "alert" });
  const dismiss = () => {
    session.notice = "";
    session.warn("");
  };
  session.on(["status"], () => {
    const text = [session.warning, session.notice.trimEnd()].filter(Boolean).join("\n");
    fill(element, ...(text ? [h("pre", {}, text), button("Dismiss", dismiss)] : []));
  });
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
      if (plugins !== known || session.isUnstored)
        await Promise.all([session.recover(), runner.refresh()]);
      known = plugins;
    } catch (error) {
      known = "";
      session.notify(failureOf(error).error);
    }
  }
}

async function start(): Promise<void> {
  const own = decodeURIComponent(location.hash.slice(1));
  const [copies] = await Promise.all([deliverDrafts(), applyTheme()]);
  const first = copies.get(own) ?? (await firstDocument(own));
  const session = new Session(first);
  const runner = new Runner(session);
  const side = new Tabs("side", {
    Transform: matchesPanel(session),
    History: versionsPanel(session, runner),
  });
  const dock = new Tabs("dock", {
    Runs: runsPanel(session, runner),
    Results: resultsPanel(session, runner),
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
  session.warn([...copies].map(([name, copy]) => conflictNotice(name, copy)).join("\n"));
  session.on(["name"], () => {
    document.title = `${titleOf(session.document.name)} · Triode`;
    history.replaceState(null, "", "#" + encodeURIComponent(session.document.name));
  });
  await Promise.all([session.open(first), runner.refresh()]);
  await watch(session, runner);
}

start().catch((error) =>
  fill(document.body, h("pre", { class: "problem", role: "alert" }, failureOf(error).error)),
);
