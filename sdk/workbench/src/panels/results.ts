// What the latest run of this source has returned, and the arguments that it has written.

import { api, failureOf, type Outputs } from "../api";
import { button, download, empty, fill, h } from "../dom";
import type { Runner } from "../runner";
import type { Session } from "../session";
import { plural } from "../units";
import { figure, image, lines } from "./plots";

type Item = Outputs["items"][number];

const titleOf = ({ name }: Item) => name.replace(/^__return_?/, "result ").trim();
const typeOf = ({ dtype, shape }: Item) => `${dtype}[${shape.join(", ")}]`;

/** "[3, 0, :, :]" */
function sliceText(shape: number[], slice: number): string {
  const drawn = shape.flatMap((extent, axis) => (extent > 1 ? [axis] : [])).slice(-2);
  const parts = [];
  for (let axis = shape.length - 1; axis >= 0; --axis) {
    parts.unshift(drawn.includes(axis) ? ":" : slice % shape[axis]!);
    if (!drawn.includes(axis)) slice = Math.floor(slice / shape[axis]!);
  }
  return `[${parts.join(", ")}]`;
}

function drawingOf(file: string, item: Item): HTMLElement {
  const caption = h("span");
  const picture = h("div", { class: "picture" });
  const slider = h("input", {
    type: "range",
    hidden: true,
    "aria-label": "Slice",
    oninput: () => void draw(Number(slider.value)),
  });
  let turn = 0;

  async function draw(slice?: number): Promise<void> {
    const own = ++turn;
    try {
      const found = await api.draw(file, item.name, slice);
      if (own !== turn) return;
      const { least, most, slices, not_finite: odd } = found;
      Object.assign(slider, { hidden: slices < 2, max: slices - 1 });
      slider.value = String(found.slice);
      fill(
        caption,
        `${titleOf(item)}${slices > 1 ? sliceText(item.shape, found.slice) : ""}: `,
        item.dtype.startsWith("complex") && "magnitudes ",
        least !== null && most !== null && `from ${figure(least)} to ${figure(most)}`,
        odd > 0 && ` (${plural(odd, "element")} not finite)`,
      );
      const length = item.shape.find((extent) => extent > 1) ?? 1;
      fill(
        picture,
        found.image && image(found, titleOf(item)),
        found.series && lines(found, titleOf(item), length),
        !found.image && !found.series && empty("It has no elements."),
      );
    } catch (error) {
      fill(picture, h("pre", { class: "problem" }, failureOf(error).error));
    }
  }

  void draw();
  return h("figure", {}, h("figcaption", {}, caption, slider), picture);
}

export function resultsPanel(session: Session, runner: Runner): HTMLElement {
  const element = h("div", { class: "results" });
  let chosen = "";
  let drawn: string | undefined;

  function show(): void {
    const run = runner.latest(({ result }) => !!result?.outputs);
    const outputs = run?.result?.outputs;
    const arrays = outputs?.items.filter(({ value }) => value === undefined) ?? [];
    const current = arrays.find(({ name }) => name === chosen) ?? arrays[0];
    // An array is read only while someone is looking.
    const wanted = `${outputs?.file} ${current?.name} ${element.hidden}`;
    if (drawn === wanted) return;
    drawn = wanted;
    if (!run || !outputs) return fill(element, empty("Run draws the results here."));
    const row = (item: Item) =>
      item.value === undefined
        ? h(
            "li",
            { "aria-current": item === current && "true" },
            button(`${titleOf(item)}: ${typeOf(item)}`, () => ((chosen = item.name), show()), {
              class: "step",
              "data-key": item.name,
            }),
          )
        : h("li", { class: "value", title: item.dtype }, `${titleOf(item)} = ${item.value}`);
    const save = async () => download(`${session.view?.name}.npz`, await api.result(outputs.file));
    fill(
      element,
      h(
        "div",
        { class: "scrolls listed" },
        h("h3", {}, `Run ${run.ticket}${run.result?.check ? ", which is wrong" : ""}`),
        h("ol", {}, ...outputs.items.map(row)),
        outputs.items.length > 0
          ? button("Save as .npz", () => session.attempt("Saving", save))
          : empty("The function returns nothing, and writes no argument."),
      ),
      current && !element.hidden && drawingOf(outputs.file, current),
    );
  }

  new MutationObserver(show).observe(element, { attributeFilter: ["hidden"] });
  session.on(["runs", "view"], show);
  return element;
}
