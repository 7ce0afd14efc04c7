// Imports a dataset. A folder is zipped here first, so the server has one way in.
import { call } from "./api.js";
import { Zip, ZipPassThrough } from "./vendor/fflate.js";

const form = document.getElementById("import");
const report = document.getElementById("imported");

async function zipped(files) {
  const parts = [];
  const zip = new Zip((error, chunk) => parts.push(new Blob([chunk]))); // a browser can keep blobs on disk
  for (const file of files) {
    const entry = new ZipPassThrough(file.webkitRelativePath);
    zip.add(entry);
    entry.push(new Uint8Array(await file.arrayBuffer()), true);
  }
  zip.end();
  return new Blob(parts);
}

function say(kind, summary, problems = []) {
  report.hidden = false;
  report.className = `notice ${kind}`;
  report.querySelector("p").textContent = summary;
  const items = problems.map((textContent) => Object.assign(document.createElement("li"), { textContent }));
  report.querySelector("ul").replaceChildren(...items);
}

for (const input of form.querySelectorAll("input[type=file]")) {
  input.addEventListener("change", async () => {
    const files = [...input.files];
    input.value = "";
    if (files.reduce((sum, file) => sum + file.size, 0) > form.dataset.mostBytes) {
      return say("error", "That is too large for the browser. Use the command: herdid import-boxes");
    }
    say("", "Importing. Keep this page open.");
    const body = new FormData(form);
    for (const name of form.wanted.value.split(",")) if (name.trim()) body.append("classes", name);
    try {
      body.append("file", input.webkitdirectory ? await zipped(files) : files[0], "dataset.zip");
      const { summary, problems } = await call("datasets/import/", body);
      say(problems.length ? "warning" : "success", summary, problems);
      document.body.dispatchEvent(new Event("imported"));
    } catch (error) {
      say("error", error.message);
    }
  });
}
form.addEventListener("submit", (event) => event.preventDefault());
