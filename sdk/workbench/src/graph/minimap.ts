import { h } from "../dom";
import type { Rectangle } from "./drawing";
import type { Layout } from "./layout";
import type { Point } from "./placement";

const [width, height] = [112, 84];

/** The whole layout, stretched to fit, with a frame around what is in sight. */
export class Minimap {
  private readonly canvas = h("canvas", { width: 2 * width, height: 2 * height });
  private readonly frame = h("div", { class: "frame" });
  private scale: Point = { x: 1, y: 1 };
  readonly element = h("div", { class: "minimap", "aria-hidden": "true" }, this.canvas, this.frame);

  constructor(centreOn: (point: Point) => void) {
    const follow = (event: PointerEvent) => {
      if (event.type === "pointerdown") this.element.setPointerCapture(event.pointerId);
      if (event.buttons === 1)
        centreOn({ x: event.offsetX / this.scale.x, y: event.offsetY / this.scale.y });
    };
    this.element.addEventListener("pointerdown", follow);
    this.element.addEventListener("pointermove", follow);
  }

  draw(layout: Layout): void {
    const { x: across, y: down } = (this.scale = {
      x: width / (layout.width || 1),
      y: height / (layout.height || 1),
    });
    const context = this.canvas.getContext("2d")!;
    context.clearRect(0, 0, 2 * width, 2 * height);
    for (const box of layout.boxes) {
      context.fillStyle = box.open ? "#8883" : "#888c";
      context.fillRect(
        2 * box.x * across,
        2 * box.y * down,
        Math.max(2 * box.width * across, 1),
        Math.max(2 * box.height * down, 1),
      );
    }
  }

  show(sight: Rectangle): void {
    const { x: across, y: down } = this.scale;
    const [left, top] = [Math.max(sight.x * across, 0), Math.max(sight.y * down, 0)];
    const right = Math.min((sight.x + sight.width) * across, width);
    const bottom = Math.min((sight.y + sight.height) * down, height);
    this.element.hidden = right - left >= width && bottom - top >= height;
    Object.assign(this.frame.style, {
      left: `${left}px`,
      top: `${top}px`,
      width: `${Math.max(right - left, 3)}px`,
      height: `${Math.max(bottom - top, 3)}px`,
    });
  }
}
