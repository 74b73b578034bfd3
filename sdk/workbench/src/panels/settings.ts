// The settings, as a form made from the server's schema.

import { api, failureOf, type Setting, type SettingsTree } from "../api";
import { dialog, fill, h } from "../dom";
import type { Session } from "../session";

const keys = [
  ["Ctrl+Enter", "Run"],
  ["Ctrl+Shift+Enter", "Profile"],
  ["Ctrl+Z, Ctrl+Shift+Z", "Undo and redo a step, outside the editor"],
  ["/, t, g", "Search the graph, filter transformations, go to the graph"],
  ["↑ ↓, Enter, Esc", "In the graph: select, fold, deselect"],
  ["← →, Shift+↑ ↓, + − 0", "In the graph: pan, zoom, fit"],
];

export async function applyTheme(): Promise<void> {
  const { workbench } = await api.settings();
  document.documentElement.dataset.theme = String((workbench?.value as SettingsTree).theme?.value);
}

function field(session: Session, key: string, { value, meta }: SettingsTree[string]): HTMLElement {
  const problem = h("small", { class: "wrong", role: "alert" });
  const input = meta.choices
    ? h(
        "select",
        {},
        ...meta.choices.map((choice) => h("option", { selected: choice === value }, choice)),
      )
    : h(
        "input",
        meta.type === "bool"
          ? { type: "checkbox", checked: value === true }
          : { type: meta.type === "int" ? "number" : "text", value: String(value) },
      );
  input.addEventListener("change", async () => {
    const chosen: Setting =
      input instanceof HTMLInputElement && meta.type === "bool" ? input.checked : input.value;
    try {
      await api.set(key, chosen);
      fill(problem);
      await (key.startsWith("compiler/") ? session.refresh() : applyTheme());
    } catch (error) {
      fill(problem, failureOf(error).error);
    }
  });
  return h(
    "label",
    { class: "field" },
    h("span", {}, meta.title),
    input,
    h("small", {}, meta.description),
    problem,
  );
}

function fields(session: Session, tree: SettingsTree, prefix: string): HTMLElement[] {
  return Object.entries(tree).flatMap(([name, item]) =>
    item.meta.type === "dict"
      ? fields(session, item.value as SettingsTree, `${prefix}${name}/`)
      : [field(session, prefix + name, item)],
  );
}

export async function showSettings(session: Session): Promise<void> {
  const groups = Object.entries(await api.settings()).reverse();
  dialog(
    "Settings",
    "settings",
    ...groups.map(([name, item]) =>
      h("section", {}, h("h3", {}, name), ...fields(session, { [name]: item }, "")),
    ),
    h(
      "section",
      {},
      h("h3", {}, "Keys"),
      h("dl", {}, ...keys.flatMap(([key, meaning]) => [h("dt", {}, key), h("dd", {}, meaning)])),
    ),
  );
}
