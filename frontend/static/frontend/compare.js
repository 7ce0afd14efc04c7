// Two photos side by side. Zooming or dragging either moves both, to the same spot on the animal.
import { call } from "./api.js";

const dialog = document.querySelector("#compare");
const [status, zoom] = ["[role=status]", "[name=zoom]"].map((selector) => dialog.querySelector(selector));
const panes = [...dialog.querySelectorAll("svg")].map((svg) => ({ svg, size: [1, 1], center: [0.5, 0.5] }));
const clamp = (share) => Math.min(1, Math.max(0, share));
let pairs = [];

function element(name, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  return made;
}

/** Where a spot of one pane lies in the other: among the partners of the marks near it. */
function across(from, [x, y]) {
  if (pairs.length < 6) return [x, y];
  const weights = pairs.map((pair) => (Math.hypot(pair[from][0] - x, pair[from][1] - y) + 0.02) ** -4);
  const total = weights.reduce((sum, weight) => sum + weight);
  return [0, 1].map((axis) => pairs.reduce((sum, pair, i) => sum + pair[1 - from][axis] * weights[i], 0) / total);
}

function look(from, center) {
  [panes[from].center, panes[1 - from].center] = [center, across(from, center)];
  for (const { svg, size, center } of panes) {
    const seen = size.map((side) => side / zoom.value);
    const corner = size.map((side, axis) => Math.min(side - seen[axis], Math.max(0, center[axis] * side - seen[axis] / 2)));
    svg.setAttribute("viewBox", [...corner, ...seen].join(" "));
  }
}

async function fill(index, crop, { radius, kind }) {
  const picture = Object.assign(new Image(), { src: `/api/v1/crops/${crop}/${kind === "vein points" ? "tracing" : "picture"}/` });
  await picture.decode();
  const [width, height] = (panes[index].size = [picture.naturalWidth, picture.naturalHeight]);
  const marks = pairs.map((pair) => {
    const stroke = `hsl(${Math.atan2(pair[0][1] - 0.5, pair[0][0] - 0.5)}rad 100% 60%)`;
    return element("circle", { cx: pair[index][0] * width, cy: pair[index][1] * height, r: radius * Math.max(width, height), stroke });
  });
  panes[index].svg.replaceChildren(element("image", { href: picture.src, width, height }), ...marks);
}

async function open({ compare: animal, tag }) {
  dialog.querySelector("h2").textContent = `This photo and ${tag}`;
  status.textContent = "Comparing…";
  for (const { svg } of panes) svg.replaceChildren();
  dialog.showModal();
  try {
    const found = await call(`sightings/${dialog.dataset.sighting}/compare/?animal=${animal}`);
    pairs = found.pairs.map((pair) => [pair.slice(0, 2), pair.slice(2)]);
    await Promise.all([fill(0, found.crop, found), fill(1, found.reference, found)]);
    const chance = found.kind === "regions" ? "Look-alikes share some too." : "Unrelated animals share up to about 5.";
    status.textContent = pairs.length ? `Agreeing ${found.kind}: ${pairs.length}, each in one color on both sides. ${chance}` : `No ${found.kind} agree.`;
    zoom.value = 1;
    look(0, [0.5, 0.5]);
  } catch (error) {
    status.textContent = error.message;
  }
}

for (const button of document.querySelectorAll("[data-compare]")) button.onclick = () => open(button.dataset);
zoom.oninput = () => look(0, panes[0].center);
panes.forEach((pane, index) => {
  const spot = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(pane.svg.getScreenCTM().inverse());
  let held = null;
  pane.svg.onpointerdown = (event) => {
    pane.svg.setPointerCapture(event.pointerId);
    held = spot(event);
  };
  pane.svg.onlostpointercapture = () => (held = null);
  pane.svg.onpointermove = (event) => {
    if (!held) return;
    const { x, y } = spot(event);
    look(index, [held.x - x, held.y - y].map((moved, axis) => clamp(pane.center[axis] + moved / pane.size[axis])));
  };
  pane.svg.onwheel = (event) => {
    event.preventDefault();
    const { x, y } = spot(event);
    const center = Number(zoom.value) === 1 ? [x / pane.size[0], y / pane.size[1]].map(clamp) : pane.center;
    zoom.value = Number(zoom.value) - Math.sign(event.deltaY) / 2;
    look(index, center);
  };
});
