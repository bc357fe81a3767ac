// The Classify form's comforts: dropped files and folders, and an upload that shows its progress.
"use strict";

const NAMED_FILES = 12;

const form = document.querySelector("form[data-max-bytes]");
const picker = form.elements.file;
const byName = (a, b) => (a.name < b.name ? -1 : a.name > b.name ? 1 : 0);
const isHidden = (path) => path.split("/").some((part) => part.startsWith(".") || part === "__MACOSX");
// Assemblers give every genome's file the same name, so a file in a folder goes by its path.
const renamed = (file, path) => new File([file], path, { lastModified: file.lastModified });

function choose(files) {
  const transfer = new DataTransfer();
  const distinct = new Map(files.map((file) => [[file.name, file.size, file.lastModified].join(), file]));
  distinct.forEach((file) => transfer.items.add(file));
  picker.files = transfer.files;
  showChoice();
}

function showChoice() {
  const names = [...picker.files].map((file) => file.name);
  const more = names.length > NAMED_FILES ? ` and ${names.length - NAMED_FILES} more` : "";
  byId("chosen").textContent = names.slice(0, NAMED_FILES).join(", ") + more;
  byId("choice").hidden = !names.length;
  byId("remove-files").textContent = names.length > 1 ? `Remove the ${names.length} files` : "Remove the file";
}

async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [renamed(file, entry.fullPath.slice(1))];
  }
  const reader = entry.createReader();
  const files = [];
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    for (const child of batch) if (!isHidden(child.name)) files.push(...(await filesUnder(child)));
  }
  return files.sort(byName);
}

// A drop adds to the choice, since genomes often lie in several places.
async function addDropped(transfer) {
  const found = [...transfer.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesUnder(entry) : item.getAsFile();
  });
  try {
    const files = (await Promise.all(found)).flat();
    if (!files.length) return refuse("That folder has no files.");
    choose([...picker.files, ...files]);
  } catch (error) {
    refuse(`The browser cannot read that folder. ${error.message}`);
  }
}

function acceptFiles(zone) {
  byId("choose-folder").hidden = false;
  picker.addEventListener("change", showChoice);
  byId("remove-files").addEventListener("click", () => { choose([]); picker.focus(); });
  byId("choose-folder").addEventListener("click", () => byId("folder").click());
  byId("folder").addEventListener("change", ({ target }) => {
    const paths = [...target.files].map((file) => renamed(file, file.webkitRelativePath));
    choose([...picker.files, ...paths.filter((file) => !isHidden(file.name.replace(/^[^/]*/, ""))).sort(byName)]);
    target.value = "";
  });
  showChoice();
  // A drop anywhere counts: one that just missed would make the browser leave the page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") addDropped(event.dataTransfer);
    });
  }
}

function refuse(cause) {
  const notice = byId("refusal");
  busy(false);
  notice.querySelector("p").textContent = cause;
  notice.hidden = false;
  notice.focus();
}

function busy(state) {
  byId("upload").hidden = !state;
  byId("classify").disabled = state;
}

// Sending the form from here shows progress, and keeps the chosen files after a refusal.
async function upload(event) {
  event.preventDefault();
  const files = [...picker.files];
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  if (bytes > form.dataset.maxBytes || files.length > form.dataset.maxFiles) return refuse(form.dataset.tooLarge);
  byId("refusal").hidden = true;
  busy(true);
  while (!form.elements.model.length && byId("build").childElementCount) {  // `follow` keeps both fresh.
    byId("upload").querySelector("span").textContent = "This is sent as soon as the model is ready. Keep the page open.";
    await new Promise((resolve) => setTimeout(resolve, 300));
  }
  const data = new FormData(form);
  // The session may have ended, or begun anew in another tab, since the form was shown.
  const page = await fetchPage(form.action).catch(() => null);
  if (page) {
    const sender = page.querySelector("form[data-max-bytes] [name=sender]")?.value;
    if (sender === undefined || ![sender, ""].includes(data.get("sender"))) return refuse(form.dataset.signedOut);
    data.set("csrfmiddlewaretoken", page.querySelector("[name=csrfmiddlewaretoken]").value);
  }
  if (files.length) data.set("paths", JSON.stringify(files.map((file) => file.name)));
  else if (data.get("sequences").trim()) {  // As a file, a paste has no limit of its own.
    data.set("file", new Blob([data.get("sequences")]), "paste");
    data.set("paths", JSON.stringify([""]));
    data.delete("sequences");
  }
  send(data);
}

function send(data) {
  const status = byId("upload");
  const request = new XMLHttpRequest();
  request.upload.addEventListener("progress", ({ loaded, total }) => {
    status.querySelector("progress").value = loaded / total;
    status.querySelector("span").textContent =
      loaded < total ? `Uploading: ${Math.floor((100 * loaded) / total)}%` : "Checking the sequences…";
  });
  request.addEventListener("loadend", () => {
    if (request.response?.location) return location.assign(request.response.location);
    if (request.responseURL && request.responseURL !== form.action) return refuse(form.dataset.signedOut);
    refuse(request.response?.detail ?? (request.status
      ? `The server answered ${request.status} ${request.statusText}. Reload the page and try again.`
      : "The upload broke off. Check the connection, choose the files again and resend."));
  });
  request.open("POST", form.action);
  request.setRequestHeader("Accept", "application/json");
  request.responseType = "json";
  request.send(data);
}

function describeChosenModel() {
  all("[data-model]").forEach((part) => (part.hidden = part.dataset.model !== form.elements.model.value));
}

acceptFiles(form.querySelector(".drop"));
form.addEventListener("submit", upload);
form.elements.model.addEventListener("change", describeChosenModel);
addEventListener("pageshow", () => { busy(false); describeChosenModel(); });
