// A camera's region: dragged over one of its frames, or typed as percentages.
const still = document.getElementById("still");
const edges = ["left", "top", "right", "bottom"].map((name) => document.querySelector(`[name=${name}]`));

function show() {
  const [x0, y0, x1, y1] = edges.map((input) => input.value);
  Object.assign(still.lastElementChild.style, { left: `${x0}%`, top: `${y0}%`, width: `${x1 - x0}%`, height: `${y1 - y0}%` });
}

function spot({ clientX, clientY }) {
  const { x, y, width, height } = still.getBoundingClientRect();
  return [(clientX - x) / width, (clientY - y) / height].map((share) => Math.min(100, Math.max(0, Math.round(100 * share))));
}

if (still) {
  let from = null;
  still.onpointerdown = (event) => {
    still.setPointerCapture(event.pointerId);
    from = spot(event);
  };
  still.onlostpointercapture = () => (from = null);
  still.onpointermove = (event) => {
    if (!from) return;
    const to = spot(event);
    edges.forEach((input, index) => (input.value = (index < 2 ? Math.min : Math.max)(from[index % 2], to[index % 2])));
    show();
  };
  for (const input of edges) input.oninput = show;
  show();
}
