// Draws a photo and its boxes, and turns mouse and touch into boxes. Corners in and out are fractions of the photo.
import "../vendor/konva.js";

export const COLORS = { muzzle: "#f4c542", face: "#5cc8ff", body: "#ff8ad4" };
const SMALLEST_DRAG = 6; // screen pixels; less is a click
const MOST_ZOOM = 30;
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

export class Canvas {
  #pointers = new Map();
  #draft;
  #isPanning = false;
  #hasLarge = false;
  isSpaceHeld = false;

  constructor(container, { onDraw, onMove, onSelect }) {
    Object.assign(this, { container, onDraw, onMove, onSelect });
    this.stage = new Konva.Stage({ container });
    this.picture = new Konva.Image({ listening: false });
    this.shapes = new Konva.Layer();
    this.handles = new Konva.Transformer({
      rotateEnabled: false,
      keepRatio: false,
      flipEnabled: false,
      ignoreStroke: true,
      borderEnabled: false,
      anchorSize: matchMedia("(hover: none)").matches ? 20 : 11,
      anchorCornerRadius: 10,
      anchorStroke: "#14352a",
    });
    this.boxes = new Konva.Group();
    this.stage.add(new Konva.Layer({ listening: false }).add(this.picture), this.shapes.add(this.boxes, this.handles));

    container.addEventListener("pointerdown", (event) => this.#press(event));
    addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => this.#lift(event));
    // Else a quick stroke counts as a fling, and the browser swallows the next tap to stop it.
    for (const type of ["touchmove", "contextmenu"]) container.addEventListener(type, (event) => event.preventDefault());
    container.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), this.#place(event));
    });
    new ResizeObserver(() => this.photo && this.fit()).observe(container);
  }

  get isBusy() {
    return this.#pointers.size > 0;
  }

  /** While set, a drag draws even when it starts on a box. */
  set isDrawing(isOn) {
    this.shapes.listening(!isOn).draw();
    this.container.classList.toggle("drawing", isOn);
  }

  get isDrawing() {
    return !this.shapes.listening();
  }

  show(photo) {
    this.photo = photo;
    this.#hasLarge = false;
    this.picture.setAttrs({ image: photo.image.naturalWidth ? photo.image : undefined, width: photo.width, height: photo.height });
    this.fit();
  }

  fit() {
    const size = { width: this.container.clientWidth, height: this.container.clientHeight };
    const { width, height } = this.photo;
    const scale = (this.fitted = Math.min((size.width - 24) / width, (size.height - 24) / height));
    const position = { x: (size.width - width * scale) / 2, y: (size.height - height * scale) / 2 };
    this.stage.setAttrs({ ...size, ...position, scaleX: scale, scaleY: scale });
    this.#keepCaptionsLegible();
  }

  zoom(factor, around = { x: this.stage.width() / 2, y: this.stage.height() / 2 }) {
    const scale = clamp(this.stage.scaleX() * factor, this.fitted / 2, this.fitted * MOST_ZOOM);
    const fixed = this.#inPhoto(around);
    this.stage.setAttrs({ scaleX: scale, scaleY: scale, x: around.x - fixed.x * scale, y: around.y - fixed.y * scale });
    this.#keepCaptionsLegible();
    if (scale > this.fitted * 1.3) this.#loadLarge();
  }

  render(boxes, selectedId, captionOf) {
    this.handles.nodes([]);
    this.boxes.destroyChildren();
    const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
    // Small boxes go on top, so that one inside another can be picked.
    for (const box of [...boxes].sort((first, second) => area(second) - area(first))) this.#addBox(box, captionOf(box));
    this.select(selectedId);
    this.#keepCaptionsLegible();
    this.shapes.draw();
  }

  select(id) {
    this.handles.nodes(this.boxes.find(".box").filter((rect) => rect.id() === id));
  }

  #addBox({ id, trait, box: [x0, y0, x1, y1], is_proposal }, text) {
    const { width, height } = this.photo;
    const corner = { x: x0 * width, y: y0 * height };
    const rect = this.#rect(COLORS[trait], { ...corner, width: (x1 - x0) * width, height: (y1 - y0) * height });
    rect.setAttrs({ id, name: "box", draggable: true, dash: is_proposal ? [8, 5] : undefined });
    const caption = new Konva.Label({ ...corner, listening: false, offsetY: 18 });
    caption.add(new Konva.Tag({ fill: COLORS[trait] }), new Konva.Text({ text, padding: 3, fontSize: 12, fontStyle: "bold" }));
    rect.on("pointerdown", () => this.onSelect(id));
    rect.on("dragmove", () =>
      rect.position({ x: clamp(rect.x(), 0, width - rect.width()), y: clamp(rect.y(), 0, height - rect.height()) }),
    );
    rect.on("dragmove transform", () => caption.position(rect.position()));
    // After Konva has finished with the shape, which the change replaces.
    rect.on("dragend transformend", () => {
      const corners = this.#pointers.size > 1 ? undefined : this.#cornersOf(rect);
      queueMicrotask(() => this.onMove(id, corners));
    });
    this.boxes.add(rect, caption);
  }

  #rect(stroke, geometry) {
    return new Konva.Rect({ ...geometry, stroke, strokeWidth: 2.5, strokeScaleEnabled: false, fill: "#ffffff0a" });
  }

  /** Undefined for a box too small to be meant. */
  #cornersOf(rect) {
    const { width, height } = this.photo;
    const span = (start, length, whole) => [start, start + length].map((edge) => clamp(edge / whole, 0, 1)).sort((a, b) => a - b);
    const [x0, x1] = span(rect.x(), rect.width() * rect.scaleX(), width);
    const [y0, y1] = span(rect.y(), rect.height() * rect.scaleY(), height);
    const shortest = Math.min((x1 - x0) * width, (y1 - y0) * height) * this.stage.scaleX();
    return shortest >= SMALLEST_DRAG ? [x0, y0, x1, y1] : undefined;
  }

  #press(event) {
    const place = this.#place(event);
    this.container.focus({ preventScroll: true });
    this.#pointers.set(event.pointerId, place);
    this.#isPanning = this.#pointers.size > 1 || event.button > 0 || this.isSpaceHeld;
    if (this.#isPanning) {
      event.preventDefault(); // keeps Konva from dragging a box as well
      this.#dropDraft();
      for (const rect of this.boxes.find(".box")) rect.stopDrag();
      if (this.handles.isTransforming()) this.handles.stopTransform();
    } else if (!this.stage.getIntersection(place)) {
      this.#draft = this.#rect("#fff", { ...this.#inPhoto(place), listening: false });
      this.shapes.add(this.#draft);
    }
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const now = this.#place(event);
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.#pointers.set(event.pointerId, now);
    if (other) {
      // Pinch: the other finger stays on its spot of the photo, and this one follows.
      const gap = (place) => Math.hypot(place.x - other.x, place.y - other.y) || 1;
      this.stage.move({ x: (now.x - before.x) / 2, y: (now.y - before.y) / 2 });
      this.zoom(gap(now) / gap(before), { x: (now.x + other.x) / 2, y: (now.y + other.y) / 2 });
    } else if (this.#isPanning) {
      this.stage.move({ x: now.x - before.x, y: now.y - before.y });
    } else if (this.#draft) {
      const { x, y } = this.#inPhoto(now);
      this.#draft.size({ width: x - this.#draft.x(), height: y - this.#draft.y() });
    }
  }

  #lift(event) {
    if (!this.#pointers.delete(event.pointerId) || !this.#draft) return;
    const corners = event.type === "pointerup" && this.#cornersOf(this.#draft);
    this.#dropDraft();
    if (corners) this.onDraw(corners);
    else this.onSelect(undefined);
  }

  #dropDraft() {
    this.#draft?.destroy();
    this.#draft = undefined;
  }

  #place({ clientX, clientY }) {
    const { left, top } = this.container.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  #inPhoto(place) {
    return this.stage.getAbsoluteTransform().copy().invert().point(place);
  }

  #keepCaptionsLegible() {
    const scale = 1 / this.stage.scaleX();
    for (const caption of this.boxes.find("Label")) caption.scale({ x: scale, y: scale });
    this.handles.forceUpdate();
  }

  /** Photos change quickly because they are small. Detail is fetched for the one that is zoomed into. */
  #loadLarge() {
    const { photo } = this;
    if (this.#hasLarge || photo.width <= photo.image.naturalWidth) return;
    this.#hasLarge = true;
    const image = Object.assign(new Image(), { src: photo.large_url });
    image.decode().then(() => this.photo === photo && this.picture.image(image), () => {});
  }
}
