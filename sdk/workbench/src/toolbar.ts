// The commands, and their keys.

import { api, type Task } from "./api";
import { titleOf } from "./documents";
import { button, fill, h, type Tabs } from "./dom";
import { openFile, showGallery, showSaving } from "./files";
import { showDocument, showNew } from "./housekeeping";
import { showSettings } from "./panels/settings";
import type { Runner } from "./runner";
import type { Session } from "./session";

export function toolbar(session: Session, runner: Runner, side: Tabs, dock: Tabs): HTMLElement {
  const command = (label: string, activity: string, work: () => Promise<unknown>, title?: string) =>
    button(label, () => session.attempt(activity, work), { title });
  const places = { local: "here", ranks: "on ranks", remote: "remotely" };
  const where = h(
    "select",
    { "aria-label": "Where to run" },
    ...Object.entries(places).map(([value, label]) => h("option", { value }, label)),
  );
  /** A profile that is to be shown when it is there. */
  let awaited = 0;
  const submit = (task: Task) => async () => {
    dock.show("Runs");
    const ticket = await runner.submit(
      task,
      ["time", "profile"].includes(task) ? where.value : "local",
    );
    awaited = task === "profile" ? ticket : 0;
  };
  const optimise = async () => {
    const { document, stamp, shown } = session;
    const steps = await api.auto(session.source, session.history.steps(shown));
    if (document !== session.document || stamp !== session.stamp)
      return session.warn("The source was edited while Auto ran, so its steps were not applied.");
    if (steps.length === 0) return session.notify("auto finds nothing to do in this version.");
    side.show("History");
    await session.take(steps, "auto", shown);
  };
  const picker = h("input", {
    type: "file",
    hidden: true,
    accept: ".py,.tir,.sdfg,.sdfgz,.recipe",
  });
  picker.addEventListener("change", () => {
    const [file] = picker.files ?? [];
    if (file) void session.attempt("Opening", () => openFile(session, file));
    picker.value = "";
  });

  const undo = button("Undo", () => session.undo(), { title: "Ctrl+Z" });
  const redo = button("Redo", () => session.redo(), { title: "Ctrl+Shift+Z" });
  const auto = command("Auto", "Optimising", optimise, "Take the steps that the optimiser would");
  const tune = command(
    "Tune",
    "Queueing",
    submit("tune"),
    "Search for faster steps by timing them",
  );
  const profile = command("Profile", "Queueing", submit("profile"), "Ctrl+Shift+Enter");
  const needsPython = () => session.failure?.remedy === "python";
  const run = command(
    "Run",
    "Queueing",
    () => submit(needsPython() ? "parts" : "time")(),
    "Ctrl+Enter",
  );
  run.className = "primary";
  const name = h("span", { class: "name" });
  const status = h("span", { class: "status", role: "status" });

  session.on(["name"], () => {
    fill(name, titleOf(session.document.name));
    name.title = session.document.name;
  });
  session.on(["status"], () =>
    fill(status, session.activities.length > 0 && `${session.activities.at(-1)}…`),
  );
  session.on(["history", "view"], () => {
    undo.disabled = session.earlier === null;
    redo.disabled = session.later === null;
    for (const needy of [auto, tune, profile, run])
      needy.disabled = !session.view || !!session.failure;
    run.disabled &&= !needsPython();
  });
  session.on(["runs"], () => {
    if (!runner.runs.some(({ ticket, state }) => ticket === awaited && state === "done")) return;
    awaited = 0;
    dock.show("Profile");
  });

  const focus = (selector: string) => document.querySelector<HTMLElement>(selector)?.focus();
  const anywhere: Record<string, () => void> = {
    "Ctrl+enter": () => run.click(),
    "Ctrl+Shift+enter": () => profile.click(),
  };
  const outsideText: Record<string, () => void> = {
    "Ctrl+z": () => undo.click(),
    "Ctrl+Shift+z": () => redo.click(),
    "/": () => focus("#search"),
    g: () => focus(".graph .canvas"),
    t: () => {
      side.show("Transform");
      focus("#filter");
    },
  };
  const press = (event: KeyboardEvent) => {
    const modifiers =
      event.ctrlKey || event.metaKey ? `Ctrl+${event.shiftKey ? "Shift+" : ""}` : "";
    const key = modifiers + event.key.toLowerCase();
    const target = event.target as Element;
    const action =
      anywhere[key] ?? (target.closest("input, select, .editor") ? undefined : outsideText[key]);
    if (!action || target.closest("dialog")) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  };
  addEventListener("keydown", press, { capture: true });

  const group = (...members: HTMLElement[]) => h("div", { class: "group" }, ...members);
  return h(
    "header",
    { class: "toolbar" },
    h("h1", {}, "Triode"),
    group(
      command("Examples", "Opening", () => showGallery(session)),
      button("New", () => showNew(session)),
      button("Open", () => picker.click()),
      button("Save", () => showSaving(session)),
      button("Document", () => showDocument(session), { title: "Rename, revert or delete" }),
      picker,
    ),
    name,
    status,
    group(undo, redo),
    group(auto, tune),
    group(run, where, profile),
    command("Settings", "Opening", () => showSettings(session)),
  );
}
