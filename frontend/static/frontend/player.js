// Draws boxes and names over a video, and keeps its list of passages in step.
import { call } from "./api.js";

const WINDOW = 30; // seconds of tracks fetched at a time
const player = document.getElementById("player");
const [video, overlay] = player.children;
const form = document.getElementById("passages");
const windows = new Map();

function tracksOf(index) {
  if (!windows.has(index)) {
    windows.set(index, []);
    call(`videos/${player.dataset.video}/tracks/?start=${index * WINDOW}&seconds=${WINDOW}`)
      .then((tracks) => windows.set(index, tracks.filter((track) => track.trait === player.dataset.trait)))
      .then(draw, () => setTimeout(() => windows.delete(index), 2000));
  }
  return windows.get(index);
}

function cornersAt(points, time) {
  const next = points.findIndex((point) => point[0] >= time - 0.02);
  if (next < 0 || (next === 0 && points[0][0] > time + 0.02)) return null;
  const [before, after] = [points[Math.max(0, next - 1)], points[next]];
  const share = Math.min(1, (time - before[0]) / (after[0] - before[0] || 1));
  return [1, 2, 3, 4].map((edge) => 100 * (before[edge] + share * (after[edge] - before[edge])));
}

function draw() {
  const time = (form.at.value = video.currentTime);
  const index = Math.floor(time / WINDOW);
  if (!video.paused) tracksOf(index + 1);
  const shown = tracksOf(index).map((track) => [track, cornersAt(track.points, time)]).filter(([, corners]) => corners);
  overlay.replaceChildren(
    ...shown.map(([{ status, animal }, [x0, y0, x1, y1]]) => {
      const box = Object.assign(document.createElement("div"), { className: `box ${status}` });
      box.append(Object.assign(document.createElement("span"), { textContent: animal ?? (status === "new" ? "New" : "Unsure") }));
      Object.assign(box.style, { left: `${x0}%`, top: `${y0}%`, width: `${x1 - x0}%`, height: `${y1 - y0}%` });
      return box;
    }),
  );
  const inView = new Set(shown.map(([track]) => track.sighting_id));
  for (const row of form.querySelectorAll("[data-sighting]")) row.classList.toggle("in-view", inView.has(row.dataset.sighting));
}

function whilePlaying() {
  draw();
  if (!video.paused) requestAnimationFrame(whilePlaying);
}

video.addEventListener("play", whilePlaying);
video.addEventListener("timeupdate", draw);
for (const button of form.querySelectorAll("[data-seek]")) button.onclick = () => (video.currentTime = button.dataset.seek);
if (video.src) video.currentTime = Number(new URLSearchParams(location.search).get("at")) || 0;
draw();
