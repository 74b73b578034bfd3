// Making elements. Strings only ever become text nodes and attributes, so none is read as markup.

export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number | boolean | undefined | ((event: never) => void)>;

function furnish<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice("on".length), value as EventListener);
    } else if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, ...children);
  return element;
}

export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  return furnish(document.createElement(tag), attributes, children);
}

export function svg<K extends keyof SVGElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[K] {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** If the element with the focus has a `data-key`, its successor with that key gets the focus. */
export function fill(element: Element, ...children: Child[]): void {
  const focused = document.activeElement;
  const key = focused && element.contains(focused) ? focused.getAttribute("data-key") : null;
  element.replaceChildren(
    ...(children.filter((child) => typeof child === "string" || !!child) as (Node | string)[]),
  );
  if (key) element.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`)?.focus();
}

export function button(
  label: string,
  action: () => unknown,
  attributes: Attributes = {},
): HTMLButtonElement {
  return h("button", { type: "button", onclick: () => action(), ...attributes }, label);
}

export function empty(text: string): HTMLElement {
  return h("p", { class: "empty" }, text);
}

export function dialog(title: string, kind: string, ...children: Child[]): HTMLDialogElement {
  const element: HTMLDialogElement = h(
    "dialog",
    { class: kind, "aria-label": title, onclose: () => element.remove() },
    h(
      "header",
      {},
      h("h2", {}, title),
      button("Close", () => element.close()),
    ),
    h("div", { class: "content" }, ...children),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

export class Tabs {
  readonly element: HTMLElement;
  private readonly buttons: HTMLButtonElement[];

  constructor(
    kind: string,
    private readonly pages: Record<string, HTMLElement>,
  ) {
    const names = Object.keys(pages);
    this.buttons = names.map((name) => button(name, () => this.show(name), { role: "tab" }));
    const bar = h("div", { class: "bar", role: "tablist" }, ...this.buttons);
    for (const page of Object.values(pages)) page.setAttribute("role", "tabpanel");
    this.element = h("section", { class: `pane ${kind}` }, bar, ...Object.values(pages));
    this.show(names[0]!);
  }

  show(name: string): void {
    for (const [own, page] of Object.entries(this.pages)) page.hidden = own !== name;
    for (const tab of this.buttons) tab.ariaSelected = String(tab.textContent === name);
  }
}

/** Dragging it, or its arrow keys, change a CSS variable. `sign` is how that follows the pointer. */
export function splitter(variable: string, axis: "x" | "y", sign: 1 | -1): HTMLElement {
  const root = document.documentElement;
  const grow = (pixels: number) => {
    const neighbour = sign > 0 ? element.previousElementSibling : element.nextElementSibling;
    const size = neighbour!.getBoundingClientRect()[axis === "x" ? "width" : "height"];
    root.style.setProperty(variable, `${Math.max(36, size + sign * pixels)}px`);
  };
  const element = h("div", {
    class: `splitter ${axis}`,
    role: "separator",
    tabindex: 0,
    "aria-label": "Resize",
    onpointerdown: (event: PointerEvent) => element.setPointerCapture(event.pointerId),
    onpointermove: (event: PointerEvent) => {
      if (element.hasPointerCapture(event.pointerId))
        grow(axis === "x" ? event.movementX : event.movementY);
    },
    onkeydown: (event: KeyboardEvent) => {
      if (event.key.startsWith("Arrow")) grow(/Left|Up/.test(event.key) ? -24 : 24);
    },
  });
  return element;
}

export function download(name: string, contents: string | Blob): void {
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
