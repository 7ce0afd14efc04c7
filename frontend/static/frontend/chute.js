// Tag, photo, next. A photo is stored on the phone first, and removed only when HerdID has it.
import { call } from "./api.js";

const RETRY_MS = 5000;
const form = document.querySelector("#chute");
const { herd, batches } = form.dataset;
const byId = (id) => document.getElementById(id);
const rows = new Map();
let [taken, sent, isSending, isSignedOut] = [0, 0, false, false];

const settled = (request, done) =>
  new Promise((resolve, reject) => {
    request[done] = resolve;
    request.onerror = request.onabort = () => reject(request.error);
  });
const opening = indexedDB.open(`chute-${herd}`);
opening.onupgradeneeded = () => opening.result.createObjectStore("photos", { keyPath: "id", autoIncrement: true });
await settled(opening, "onsuccess");

async function stored(method, value) {
  const transaction = opening.result.transaction("photos", "readwrite", { durability: "strict" });
  const request = transaction.objectStore("photos")[method](value);
  await settled(transaction, "oncomplete");
  return request.result;
}

function makeRow(photo) {
  const row = byId("photo-row").content.firstElementChild.cloneNode(true);
  Object.assign(row.querySelector("img"), { src: URL.createObjectURL(photo.file), loading: "lazy" });
  row.querySelector("b").textContent = photo.tag;
  row.querySelector("button").onclick = () => confirm(`Remove this photo of ${photo.tag}?`) && stored("delete", photo.id).then(show);
  byId("outbox").prepend(row);
  return rows.set(photo.id, row).get(photo.id);
}

async function show() {
  const waiting = await stored("getAll");
  for (const [id, row] of rows) {
    if (waiting.some((photo) => photo.id === id)) continue;
    URL.revokeObjectURL(row.querySelector("img").src);
    row.remove();
    rows.delete(id);
  }
  for (const photo of waiting) (rows.get(photo.id) ?? makeRow(photo)).querySelector("small").textContent = photo.refusal ?? "Not sent yet";
  byId("outbox").hidden = waiting.length === 0;
  byId("sign-in").hidden = !isSignedOut;
  if (waiting.length) say("warning", `${waiting.length} not sent yet. They are safe on this phone, and go when this page can reach HerdID.`);
  else if (sent) say("success", `All sent (${sent}).`);
}

const say = (kind, textContent) => Object.assign(byId("unsent"), { className: `notice ${kind}`, textContent });

/** The key makes one batch of a day's photos, and a file sent twice is stored once. */
async function deliver({ tag, trait, day, file, name }) {
  const about = { herd, purpose: "enroll", name: `Chute, ${day}`, traits: [trait] };
  const batch = await call("batches/", about, { "Idempotency-Key": `chute-${day}-${trait}` });
  const body = new FormData();
  body.append("file", file, name);
  body.append("tag", tag);
  const result = await call(`batches/${batch.id}/files/`, body);
  Object.assign(byId("results"), { href: `${batches}${batch.id}/`, hidden: false });
  return result.state === "refused" ? result.reason : null;
}

async function send() {
  if (isSending) return;
  isSending = true;
  try {
    for (let photo; (photo = (await stored("getAll")).find((each) => !each.refusal)); await show()) {
      const refusal = await deliver(photo).catch((error) => ([400, 413].includes(error.status) ? error.message : Promise.reject(error)));
      await (refusal ? stored("put", { ...photo, refusal }) : stored("delete", photo.id));
      [sent, isSignedOut] = [sent + !refusal, false];
    }
  } catch (error) {
    isSignedOut = [401, 403].includes(error.status);
  }
  isSending = false;
  await show();
}

function update() {
  form.photo.disabled = !form.tag.value.trim();
  byId("next").disabled = taken === 0;
  byId("take").textContent = taken ? `Take another (${taken} so far)` : "Take a photo";
}

form.tag.oninput = () => {
  taken = 0;
  update();
};
form.onsubmit = (event) => {
  event.preventDefault();
  form.photo.click();
};
form.photo.onchange = async () => {
  const [chosen, tag] = [form.photo.files[0], form.tag.value.trim()];
  if (!chosen) return;
  try {
    const file = new Blob([await chosen.arrayBuffer()], { type: chosen.type }); // the camera's own file may be deleted
    await stored("add", { tag, trait: form.trait.value, day: new Date().toLocaleDateString("sv"), file, name: chosen.name });
  } catch {
    return alert("The phone has no room for that photo. Send the waiting ones first, then take it again.");
  } finally {
    form.photo.value = "";
  }
  taken += tag === form.tag.value.trim();
  update();
  await show();
  send();
};
byId("next").onclick = () => {
  [form.tag.value, taken] = ["", 0];
  update();
  form.tag.focus();
};

addEventListener("online", send);
setInterval(() => rows.size && send(), RETRY_MS);
navigator.storage?.persist();
navigator.serviceWorker?.register("worker.js").catch(() => {}); // browsers allow it only with HTTPS, or on this computer
navigator.serviceWorker?.ready.then(({ active }) => {
  const files = performance.getEntriesByType("resource").map((each) => each.name).filter((name) => name.includes("/static/"));
  active.postMessage([location.href, ...files]);
});
update();
await show();
send();
