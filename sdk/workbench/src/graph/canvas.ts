// A graph that can be panned, zoomed, folded and walked through with the keyboard.

import type { GraphNode, Region } from "../api";
import { h, svg } from "../dom";
import { operations } from "../selection";
import { draw, leastScaleForText, type Marks, type Rectangle } from "./drawing";
import { header, layOut, refine, type Box, type Layout } from "./layout";
import { Minimap } from "./minimap";
import type { Point } from "./placement";

/** How long a picture waits for ELK, before a quicker layout is shown meanwhile. */
const patience = 90;
const margin = 20;
const mostOpenNodes = 40;
const leastReadableScale = 0.8;

const holds = (outer: Rectangle, inner: Rectangle) =>
  outer.x <= inner.x &&
  outer.y <= inner.y &&
  inner.x + inner.width <= outer.x + outer.width &&
  inner.y + inner.height <= outer.y + outer.height;

const isInnermost = (node: GraphNode) =>
  node.regions!.every(({ nodes }) => nodes.every(({ regions }) => !regions));

export class Canvas {
  marks: Marks = { classes: () => "", heat: () => undefined };
  showBytes = false;
  /** The node that the arrow keys start from. */
  cursor: GraphNode | null = null;

  private graph: Region = { nodes: [], edges: [] };
  private layout: Layout = { width: 0, height: 0, boxes: [], links: [], pending: [] };
  /** By place. Otherwise what is innermost is folded, and so is what is large. */
  private readonly opened = new Map<string, boolean>();
  private camera = { x: 0, y: 0, scale: 1 };
  /** Until the user moves it, the camera fits each new layout. */
  private steered = false;
  private drawn: (Rectangle & { scale: number }) | null = null;
  private turn = 0;

  private readonly content = svg("g");
  private readonly picture = svg("svg", {}, this.content);
  private readonly minimap = new Minimap((point) => this.centreOn(point));
  readonly element = h(
    "div",
    { class: "canvas", tabindex: 0, role: "application", "aria-label": "Graph" },
    this.picture,
    this.minimap.element,
  );

  constructor(private readonly select: (node: GraphNode | null) => void = () => undefined) {
    this.listenToPointer();
    this.element.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => (this.steered ? this.move() : this.fit(leastReadableScale))).observe(
      this.element,
    );
  }

  async show(graph: Region = this.graph): Promise<void> {
    this.graph = graph;
    const turn = ++this.turn;
    this.element.ariaBusy = "true";
    const again = () =>
      layOut(graph, { isOpen: (node) => this.isOpen(node), showBytes: this.showBytes });
    const draft = again();
    const refined = refine(draft, again, () => turn === this.turn);
    const first = await Promise.race([
      refined,
      new Promise<Layout>((done) => setTimeout(done, patience, draft)),
    ]);
    if (turn === this.turn) this.adopt(first);
    const last = await refined;
    if (turn !== this.turn) return;
    if (last !== first) this.adopt(last);
    this.element.ariaBusy = "false";
  }

  reset(): void {
    this.opened.clear();
    this.steered = false;
  }

  redraw(): void {
    this.drawn = null;
    this.move();
  }

  foldAll(open: boolean): void {
    for (const { place, regions } of operations(this.graph))
      if (regions) this.opened.set(place!, open);
    this.steered = false;
    void this.show();
  }

  /** If it does not fit at `least`, its first operation is shown. */
  fit(least = 0): void {
    const { clientWidth: width, clientHeight: height } = this.element;
    const fitting = Math.min(
      (width - 2 * margin) / this.layout.width,
      (height - 2 * margin) / this.layout.height,
    );
    const scale = Math.min(Math.max(fitting || 1, least, 1e-4), 1);
    const first = this.layout.boxes.find(({ node }) => node.place !== undefined);
    const middle =
      first && this.layout.width * scale > width
        ? first.x + first.width / 2
        : this.layout.width / 2;
    const spare = width - this.layout.width * scale;
    const x = Math.min(
      Math.max(width / 2 - middle * scale, Math.min(spare - margin, spare / 2)),
      Math.max(margin, spare / 2),
    );
    this.camera = {
      scale,
      x,
      y: Math.max(
        (height - this.layout.height * scale) / 2,
        Math.min(margin, height / 3 - (first?.y ?? 0) * scale),
      ),
    };
    this.redraw();
  }

  zoom(
    factor: number,
    about: Point = { x: this.element.clientWidth / 2, y: this.element.clientHeight / 2 },
  ): void {
    const { x, y, scale } = this.camera;
    factor = Math.min(Math.max(scale * factor, 1e-4), 3) / scale;
    this.steer({
      x: about.x - (about.x - x) * factor,
      y: about.y - (about.y - y) * factor,
      scale: scale * factor,
    });
  }

  /** Brings a node into sight. Unless it must be that `very` node, an innermost nest around it will do. */
  async reveal(node: GraphNode, very: boolean): Promise<void> {
    const around = this.around(node);
    const folded = around.filter((outer) => !this.isOpen(outer) && (very || !isInnermost(outer)));
    for (const { place } of folded) this.opened.set(place!, true);
    if (folded.length > 0) await this.show();
    const box = this.layout.boxes.findLast(
      (found) => found.node === node || around.includes(found.node),
    );
    if (!box) return;
    const title = { ...box, width: Math.min(box.width, 300), height: header };
    if (this.camera.scale < leastScaleForText) this.camera.scale = leastReadableScale;
    else if (holds(this.sight, title)) return;
    this.centreOn({ x: title.x + title.width / 2, y: title.y + header });
  }

  private around(node: GraphNode): GraphNode[] {
    const within = (region: Region): GraphNode[] | undefined => {
      if (region.nodes.includes(node)) return [];
      for (const outer of region.nodes) {
        const found = outer.regions?.map(within).find(Boolean);
        if (found) return [outer, ...found];
      }
    };
    return within(this.graph) ?? [];
  }

  private isOpen(node: GraphNode): boolean {
    const isSmall = node.regions!.every(({ nodes }) => nodes.length <= mostOpenNodes);
    return this.opened.get(node.place!) ?? (isSmall && !isInnermost(node));
  }

  private toggle(node: GraphNode | null | undefined): void {
    if (!node?.regions) return;
    this.opened.set(node.place!, !this.isOpen(node));
    this.cursor = node;
    void this.show();
  }

  private get sight(): Rectangle {
    const { x, y, scale } = this.camera;
    return {
      x: -x / scale,
      y: -y / scale,
      width: this.element.clientWidth / scale,
      height: this.element.clientHeight / scale,
    };
  }

  /** The node under the cursor stays where it is on the screen. */
  private adopt(layout: Layout): void {
    const place = this.cursor?.place;
    const [old, now] = [this.layout, layout].map(({ boxes }) =>
      boxes.find(({ node }) => place && node.place === place),
    );
    this.layout = layout;
    this.minimap.draw(layout);
    if (this.steered && old && now) {
      this.camera.x += (old.x - now.x) * this.camera.scale;
      this.camera.y += (old.y - now.y) * this.camera.scale;
    }
    const { x, y, width, height } = this.sight;
    const isLost = x > layout.width || y > layout.height || x + width < 0 || y + height < 0;
    if (this.steered && !isLost) this.redraw();
    else this.fit(leastReadableScale);
    performance.mark("graph drawn");
  }

  private steer(camera: Partial<typeof this.camera>): void {
    Object.assign(this.camera, camera);
    this.steered = true;
    this.move();
  }

  private centreOn({ x, y }: Point): void {
    const { scale } = this.camera;
    this.steer({
      x: this.element.clientWidth / 2 - x * scale,
      y: this.element.clientHeight / 2 - y * scale,
    });
  }

  /** More is drawn than is in sight, so most moves change nothing but the transform. */
  private move(): void {
    const {
      camera: { x, y, scale },
      sight,
      drawn,
    } = this;
    this.content.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.minimap.show(sight);
    if (drawn && holds(drawn, sight) && Math.abs(Math.log(scale / drawn.scale)) < 0.3) return;
    const { width, height } = sight;
    this.drawn = {
      x: sight.x - width / 2,
      y: sight.y - height / 2,
      width: 2 * width,
      height: 2 * height,
      scale,
    };
    this.content.replaceChildren(...draw(this.layout, this.drawn, scale, this.marks));
  }

  private pointIn(event: MouseEvent): Point {
    const { left, top } = this.picture.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  private boxAt(event: MouseEvent): { box?: Box; onFold: boolean } {
    const [point, { x, y, scale }] = [this.pointIn(event), this.camera];
    const at = { x: (point.x - x) / scale, y: (point.y - y) / scale, width: 0, height: 0 };
    const box = this.layout.boxes.findLast((found) => holds(found, at));
    return { box, onFold: !!box?.node.regions && holds({ ...box, width: 22, height: header }, at) };
  }

  private listenToPointer(): void {
    const { picture } = this;
    let travelled = 0;
    picture.addEventListener("pointerdown", (event) => {
      travelled = 0;
      picture.setPointerCapture(event.pointerId);
    });
    picture.addEventListener("pointermove", ({ pointerId, movementX, movementY }) => {
      if (!picture.hasPointerCapture(pointerId)) return;
      travelled += Math.hypot(movementX, movementY);
      this.steer({ x: this.camera.x + movementX, y: this.camera.y + movementY });
    });
    picture.addEventListener("click", (event) => {
      if (travelled > 4) return;
      const { box, onFold } = this.boxAt(event);
      if (onFold || event.detail === 2) this.toggle(box?.node);
      else this.select(box?.node ?? null);
    });
    const turn = (event: WheelEvent) => {
      event.preventDefault();
      if (event.ctrlKey || event.metaKey)
        this.zoom(Math.exp(-event.deltaY / 300), this.pointIn(event));
      else this.steer({ x: this.camera.x - event.deltaX, y: this.camera.y - event.deltaY });
    };
    picture.addEventListener("wheel", turn, { passive: false });
  }

  private step(by: number): void {
    const nodes = this.layout.boxes
      .map(({ node }) => node)
      .filter(({ place }) => place !== undefined);
    const next = nodes.at((nodes.indexOf(this.cursor!) + by) % nodes.length);
    if (!next) return;
    this.select(next);
    void this.reveal(next, false);
  }

  private press(event: KeyboardEvent): void {
    const pan = (x: number, y: number) => () =>
      this.steer({ x: this.camera.x + x, y: this.camera.y + y });
    const actions: Record<string, () => void> = {
      ArrowDown: event.shiftKey ? pan(0, -80) : () => this.step(1),
      ArrowUp: event.shiftKey ? pan(0, 80) : () => this.step(-1),
      ArrowLeft: pan(80, 0),
      ArrowRight: pan(-80, 0),
      Enter: () => this.toggle(this.cursor),
      Escape: () => this.select(null),
      "+": () => this.zoom(1.25),
      "=": () => this.zoom(1.25),
      "-": () => this.zoom(0.8),
      "0": () => this.fit(),
    };
    const action = event.ctrlKey || event.metaKey ? undefined : actions[event.key];
    if (action) event.preventDefault();
    action?.();
  }
}
