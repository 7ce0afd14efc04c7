// The upload page: gathers files, makes a batch, and sends it one file per request.
import Dropzone from "./vendor/dropzone.js";
import { call, csrfToken } from "./api.js";
import { isClutter, outerFolder, tagOf } from "./folders.js";
import { PIECE_BYTES, sendInPieces } from "./pieces.js";

const AUTOMATIC_RETRIES = 4;
const TAGS_LISTED = 12;

const $ = (id) => document.getElementById(id);
const form = $("upload");
const { detected, pages, herd, purpose, tag: fixedTag, animal, mostBytes } = form.dataset;
const asksForTags = purpose === "enroll" && !fixedTag;
const pathOf = (file) => file.fullPath || file.webkitRelativePath || file.name;
const fieldsOf = (file) => ({ path: pathOf(file), tag: file.tag ?? "", ...(animal && { animal }) });
const isLarge = (file) => file.size > 4 * PIECE_BYTES;
const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
const inState = (...states) => dropzone.files.filter((file) => states.includes(file.state));

let batch = form.dataset.batch;
let hasStarted = false;
let isRenderDue = false;
let largeFiles = Promise.resolve(); // they go one after another

const dropzone = new Dropzone($("drop"), {
  url: () => `/api/v1/batches/${batch}/files/`,
  params: ([file]) => fieldsOf(file),
  autoQueue: false,
  parallelUploads: 3,
  clickable: false,
  disablePreviews: true,
  createImageThumbnails: false,
  maxFilesize: null,
});

function show(file, state, note = "") {
  file.state = file.row.className = state;
  file.row.querySelector("small").textContent = note;
  file.row.querySelector("progress").hidden = state !== "sending";
  file.row.querySelector("button").hidden = state !== "chosen";
  renderSoon();
}

function renderSoon() {
  if (isRenderDue) return;
  isRenderDue = true;
  setTimeout(() => {
    isRenderDue = false;
    $("files").hidden = dropzone.files.length === 0;
    if (hasStarted) renderProgress();
    else renderPlan();
  }, 60);
}

function assignTags() {
  const files = inState("chosen");
  const outer = asksForTags ? outerFolder(files.map(pathOf)) : undefined;
  const folderOf = (file) => tagOf(pathOf(file), outer && !form.one_animal.checked);
  for (const file of files) file.tag = asksForTags ? (folderOf(file) ?? form.tag.value.trim()) : fixedTag;
  return { files, outer, hasLoose: asksForTags && files.some((file) => !folderOf(file)) };
}

function renderPlan() {
  const { files, outer, hasLoose } = assignTags();
  $("one-animal").hidden = !outer;
  $("one-animal").querySelector("span").textContent = `The folder “${outer}” is one animal`;
  $("loose").hidden = !hasLoose;
  const tags = [...new Set(files.map((file) => file.tag).filter(Boolean))].sort();
  const listed = tags.slice(0, TAGS_LISTED).join(", ") + (tags.length > TAGS_LISTED ? ", …" : "");
  const animals = tags.length ? ` of ${counted(tags.length, "animal")}: ${listed}` : "";
  $("plan").textContent = files.length ? `${counted(files.length, "file")}${animals}` : "Nothing chosen yet.";
  form.tag.required = hasLoose && tags.length === 0;
  $("start").disabled = files.length === 0;
  if (!form.trait) return;
  const traits = form.trait.value ? [form.trait.value] : form.dataset.traits.split(" ");
  $("needs-boxes").hidden = form.cropped.checked || traits.every((trait) => detected.includes(trait));
  $("ear-advice").hidden = !traits.includes("ear");
}

function renderProgress() {
  const [sent, refused, unsent] = ["sent", "refused", "unsent"].map((state) => inState(state).length);
  const total = dropzone.files.length;
  const isOver = sent + refused + unsent === total;
  const problems = (refused ? `, ${refused} refused` : "") + (unsent ? `, ${unsent} not sent` : "");
  $("overall").querySelector("p").textContent = `${sent} of ${counted(total, "file")} sent${problems}.`;
  Object.assign($("overall").querySelector("progress"), { max: total, value: sent + refused });
  $("retry").hidden = unsent === 0;
  $("results").hidden = !isOver;
  if (sent === total) location.assign($("results").href);
}

async function sendLarge(file) {
  show(file, "sending", "Sending");
  const onProgress = (percent) => {
    if (percent > file.row.querySelector("progress").value) file.retries = 0;
    dropzone.emit("uploadprogress", file, percent);
  };
  await sendInPieces(batch, file, fieldsOf(file), onProgress).then(
    (reply) => dropzone.emit("success", file, reply),
    (error) => dropzone.emit("error", file, { detail: error.message }, error),
  );
}

function send(file) {
  if (isLarge(file)) return (largeFiles = largeFiles.then(() => sendLarge(file)));
  file.status = Dropzone.ADDED;
  dropzone.enqueueFile(file);
}

function sendAfresh(files) {
  for (const file of files) {
    file.retries = 0;
    show(file, "queued", "Waiting");
    if (isLarge(file)) send(file);
    else file.status = Dropzone.QUEUED;
  }
  dropzone.processQueue();
}

async function makeBatch(files) {
  const folders = new Set(files.map((file) => tagOf(pathOf(file), false)));
  const name = ((folders.size === 1 && [...folders][0]) || "").slice(0, 200);
  const traits = form.trait.value ? [form.trait.value] : [];
  const camera = form.fixed_camera?.value || null;
  return (await call("batches/", { herd, purpose, name, traits, camera, cropped: form.cropped.checked })).id;
}

dropzone.on("addedfile", (file) => {
  if (hasStarted || isClutter(pathOf(file))) return dropzone.files.pop();
  file.row = $("file-row").content.firstElementChild.cloneNode(true);
  file.row.querySelector(".clipped").textContent = pathOf(file);
  file.row.querySelector("button").addEventListener("click", () => {
    dropzone.removeFile(file);
    file.row.remove();
    renderSoon();
  });
  $("files").append(file.row);
  if (file.size > mostBytes) show(file, "refused", `The file is larger than ${mostBytes / 1e9} GB.`);
  else show(file, "chosen");
});
dropzone.on("sending", (file, request) => {
  request.setRequestHeader("X-CSRFToken", csrfToken());
  show(file, "sending", "Sending");
});
dropzone.on("uploadprogress", (file, percent) => (file.row.querySelector("progress").value = percent));
dropzone.on("success", (file, reply) => {
  if (reply.state === "refused") show(file, "refused", reply.reason);
  else show(file, "sent", reply.already_here ? "Already here" : "Sent");
});
dropzone.on("error", (file, reply, request) => {
  const mayPass = !request?.status || request.status >= 500 || request.status === 429;
  if (mayPass && file.retries < AUTOMATIC_RETRIES) {
    show(file, "queued", "No answer. Trying again");
    setTimeout(() => send(file), 1000 * 2 ** file.retries++);
  } else if ([401, 403].includes(request?.status)) {
    show(file, "unsent", "You were signed out. Sign in again in another tab, then retry.");
  } else {
    show(file, mayPass ? "unsent" : "refused", reply.detail ?? "The server did not take it.");
  }
});

for (const input of form.querySelectorAll("input[type=file]")) {
  input.addEventListener("change", () => {
    for (const file of input.files) dropzone.addFile(file);
    input.value = "";
  });
}
form.addEventListener("input", renderSoon);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  $("options").disabled = $("problem").hidden = true;
  try {
    batch ||= await makeBatch(inState("chosen"));
  } catch (error) {
    $("problem").textContent = error.message;
    $("options").disabled = $("problem").hidden = false;
    return;
  }
  hasStarted = $("options").hidden = $("drop").hidden = true;
  $("overall").hidden = false;
  $("results").href = `${pages}${batch}/`;
  const byPath = new Intl.Collator(undefined, { numeric: true }).compare;
  dropzone.files.sort((first, second) => byPath(pathOf(first), pathOf(second)));
  sendAfresh(assignTags().files);
});

const retry = () => sendAfresh(inState("unsent"));
$("retry").addEventListener("click", retry);
addEventListener("online", retry);
addEventListener("beforeunload", (event) => {
  if (inState("chosen", "queued", "sending", "unsent").length) event.preventDefault();
});
renderPlan();
