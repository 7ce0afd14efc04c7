// The box editor: joins the canvas, the panel, the queue and the keys.
import { Canvas } from "./canvas.js";
import { Outbox } from "./outbox.js";
import { Panel } from "./panel.js";
import { newId } from "./photo.js";
import { Queue } from "./queue.js";

const REFRESH_MS = 3000;
const IDLE_MS = 5 * 60_000; // after this, claims are left to expire
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SAVE_STATES = { saving: "Saving…", saved: "Saved", offline: "No connection. Edits are kept on this device.", "signed-out": "Not saved yet" };

const $ = (id) => document.getElementById(id);
const { herd, user, trait, batch, photo: askedFor } = $("editor").dataset;
const traitInputs = [...document.querySelectorAll("[name=trait]")];

let selectedId;
let areBoxesHidden = false;
let isChangingPhoto = false;
let lastUsed = Date.now();

const selected = () => queue.current?.boxes.find((box) => box.id === selectedId);
const outbox = new Outbox(user, {
  onState(state) {
    $("saved").textContent = SAVE_STATES[state];
    if (state !== "saving") $("signed-out").hidden = state !== "signed-out";
  },
  async onRefusal(photoId, message) {
    complain(`That was not saved. ${message}`);
    await outbox.flush();
    await queue.reload(photoId);
    render();
  },
});
const queue = new Queue({ herd, trait, batch: batch || undefined }, (id, body) => outbox.add(id, body), showProgress);
const panel = new Panel(herd, { onEdit: edit, onSelect: select, onError: complain });
const canvas = new Canvas($("stage"), {
  onDraw(box) {
    selectedId = newId();
    canvas.isDrawing = areBoxesHidden = false;
    edit([{ id: selectedId, trait: traitInputs.find((input) => input.checked).value, box, deleted: false }]);
  },
  onMove: (id, box) => edit(box ? [{ id, box }] : []),
  onSelect: select,
});

function edit(changes, photo = queue.current) {
  photo.edit(changes);
  render();
}

function select(id) {
  selectedId = id;
  canvas.select(id);
  panel.render(queue.current, selected());
}

function render() {
  const photo = queue.current;
  if (!photo) return;
  const { finished_at, sent_back } = photo.labeling(trait);
  panel.render(photo, selected());
  canvas.render(areBoxesHidden ? [] : photo.boxes, selectedId, panel.captionOf);
  $("state").textContent = finished_at ? "This photo is finished." : sent_back ? `Sent back: ${sent_back}` : "";
  $("draw").ariaPressed = canvas.isDrawing;
}

function complain(message) {
  $("problem").textContent = message;
  $("problem").hidden = !message;
}

function showProgress({ finished, open, until_training, has_detector, has_plateaued, training }) {
  let outlook = `${until_training} more until ${has_detector ? "the detector learns again" : "a detector trains"}.`;
  if (has_plateaued) outlook = "More labels have stopped helping.";
  if (["queued", "running"].includes(training?.state)) outlook = "A detector is training.";
  $("progress").textContent = `${finished} finished, ${open} to go. ${outlook}`;
}

async function go(direction) {
  if (isChangingPhoto) return;
  isChangingPhoto = true;
  try {
    const wasAtEnd = !$("done").hidden;
    const hasMoved = wasAtEnd && direction < 0 ? Boolean(queue.current) : await queue.step(direction);
    if (direction > 0 || hasMoved) $("workspace").hidden = !($("done").hidden = hasMoved);
    if (!hasMoved) return;
    selectedId = undefined;
    canvas.show(queue.current);
    render();
    $("stage").dataset.photo = queue.current.id;
    $("stage").focus({ preventScroll: true });
    const address = new URL(location);
    address.searchParams.set("photo", queue.current.id);
    history.replaceState(null, "", address);
  } catch (error) {
    complain(error.message);
  } finally {
    isChangingPhoto = false;
  }
}

function pickTrait(input) {
  input.checked = true;
  const box = selected();
  if (!box || box.trait === input.value) return;
  selectedId = newId();
  edit([{ id: box.id, deleted: true }, { id: selectedId, trait: input.value, box: box.box, deleted: false }]);
}

/** By screen pixels, so that zooming in makes it finer. */
function nudge([right, down], { shiftKey, altKey }) {
  const { width, height } = queue.current;
  const step = (shiftKey ? 10 : 1) / canvas.stage.scaleX();
  const [dx, dy] = [(right * step) / width, (down * step) / height];
  const [x0, y0, x1, y1] = selected().box;
  const box = altKey ? [x0, y0, x1 + dx, y1 + dy] : [x0 + dx, y0 + dy, x1 + dx, y1 + dy];
  if (box.every((edge) => edge >= 0 && edge <= 1) && box[2] > box[0] && box[3] > box[1]) edit([{ id: selectedId, box }]);
}

function cycle(direction) {
  const { boxes } = queue.current;
  const index = selected() ? boxes.indexOf(selected()) + direction : Math.min(direction, 0);
  select(boxes.at(index % boxes.length).id);
}

const actions = {
  previous: () => go(-1),
  next: () => go(1),
  accept() {
    if (isChangingPhoto) return;
    queue.current.finish(trait);
    go(1);
  },
  nothing() {
    if (isChangingPhoto) return;
    edit(queue.current.boxes.filter((box) => box.trait === trait).map(({ id }) => ({ id, deleted: true })));
    actions.accept();
  },
  draw: () => (canvas.isDrawing = !canvas.isDrawing),
  remove: () => selected() && edit([{ id: selectedId, deleted: true }]),
  undo: () => queue.current.undo(),
  redo: () => queue.current.redo(),
  hide: () => (areBoxesHidden = !areBoxesHidden),
  fit: () => canvas.fit(),
  closer: () => canvas.zoom(1.4),
  farther: () => canvas.zoom(1 / 1.4),
  name: () => $("name").focus(),
  help: () => $("help").showModal(),
  escape() {
    if (!selected() && !canvas.isDrawing) $("accept").focus(); // the way out for the Tab key
    canvas.isDrawing = false;
    selectedId = undefined;
  },
};
const KEYS = {
  ...{ a: "previous", ArrowLeft: "previous", d: "next", ArrowRight: "next", Enter: "accept", 0: "nothing" },
  ...{ n: "draw", r: "draw", Delete: "remove", Backspace: "remove", Escape: "escape", t: "name" },
  ...{ h: "hide", f: "fit", "+": "closer", "=": "closer", "-": "farther", "?": "help" },
};

function act(name) {
  if (!$("done").hidden && name !== "previous") return;
  complain("");
  actions[name]();
  render();
}

addEventListener("keydown", (event) => {
  const { target, shiftKey } = event;
  if (!queue.current || canvas.isBusy || target.closest("input:not([type=radio]), select, dialog")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const isOnPhoto = target === $("stage") || target === document.body;
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return;
    act(key === "y" || shiftKey ? "redo" : "undo");
  } else if (key === " " && isOnPhoto) canvas.isSpaceHeld = true;
  else if (key === "Tab" && isOnPhoto && queue.current.boxes.length) cycle(shiftKey ? -1 : 1);
  else if (key in ARROWS && selected()) nudge(ARROWS[key], event);
  else if (traitInputs[key - 1]) pickTrait(traitInputs[key - 1]);
  else if (key in KEYS && !event.altKey && (key !== "Enter" || (isOnPhoto && !event.repeat))) act(KEYS[key]);
  else return;
  event.preventDefault();
});
for (const type of ["keyup", "blur"]) addEventListener(type, () => (canvas.isSpaceHeld = false));
for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => (lastUsed = Date.now()));
for (const input of traitInputs) input.addEventListener("click", () => pickTrait(input));
for (const button of document.querySelectorAll("[data-action]")) {
  button.addEventListener("click", (event) => {
    // After a click, though not a key press, Enter must accept the photo and not press this again.
    if (event.detail) $("stage").focus({ preventScroll: true });
    act(button.dataset.action);
  });
}

async function keepFresh() {
  if (!document.hidden && !canvas.isBusy && Date.now() - lastUsed < IDLE_MS) {
    await queue.refill();
    if ((await queue.refresh()) && !canvas.isBusy) render();
  }
}

await outbox.flush();
if (askedFor) await queue.open(askedFor).catch((error) => complain(error.message));
await go(1);
setInterval(() => keepFresh().catch(() => {}), REFRESH_MS);
