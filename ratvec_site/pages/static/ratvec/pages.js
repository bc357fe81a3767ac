// Comforts only: every page also works without this file.
"use strict";

const SIGNED_OUT = "You are signed out. Sign in again in another tab, and reload this page.";

const all = (selector) => [...document.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

function offerCopying(button) {
  const source = byId(button.dataset.copy);
  const label = button.textContent;
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1500);
  });
}

function closeMenus(except) {
  for (const menu of all(".menu[open]")) {
    if (menu.contains(except)) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  }
}

// Keep the `data-live` part of the page fresh, and reload when the server no longer marks it so.
async function follow(part, pause = 200) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  try {
    const response = await fetch(location.href);
    if (response.status >= 500) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("[data-live]");
    if (!fresh) return location.reload();
    document.title = page.title;
    part.replaceChildren(...fresh.childNodes);
  } catch {
    part.querySelector("[data-offline]").hidden = false;
  }
  follow(part, Math.min(pause * 1.3, 2000));
}

function acceptDrops(zone) {
  const input = zone.querySelector("input");
  const remove = byId("remove-file");
  const show = () => (remove.hidden = !input.files.length);
  input.addEventListener("change", show);
  remove.addEventListener("click", () => { input.value = ""; input.focus(); show(); });
  show();
  // A drop anywhere counts: one that just missed would make the browser leave the page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type !== "drop") return;
      if (event.dataTransfer.files.length > 1) return refuse("Drop one file at a time: each file is one job.");
      input.files = event.dataTransfer.files;
      show();
    });
  }
}

function refuse(cause) {
  const notice = byId("refusal");
  notice.querySelector("p").textContent = cause;
  notice.hidden = false;
  notice.focus();
}

// Sending the form from here shows progress, and keeps the chosen file after a refusal.
function uploadWithProgress(form) {
  const status = byId("upload");
  const busy = (state) => { status.hidden = !state; byId("classify").disabled = state; };
  addEventListener("pageshow", () => busy(false));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (form.elements.file.files[0]?.size > Number(form.dataset.maxBytes)) return refuse(form.dataset.tooLarge);
    const data = new FormData(form);
    if (!form.elements.file.files.length && data.get("sequences").trim()) {  // As a file, a paste has no limit of its own.
      data.set("file", new Blob([data.get("sequences")]), "Pasted sequences");
      data.delete("sequences");
    }
    const request = new XMLHttpRequest();
    request.upload.addEventListener("progress", ({ loaded, total }) => {
      status.querySelector("progress").value = loaded / total;
      status.querySelector("span").textContent =
        loaded < total ? `Uploading: ${Math.floor((100 * loaded) / total)}%` : "Checking the sequences…";
    });
    request.addEventListener("loadend", () => {
      if (request.response?.location) return location.assign(request.response.location);
      busy(false);
      if (request.responseURL && request.responseURL !== form.action) return refuse(SIGNED_OUT);
      refuse(request.response?.detail ?? (request.status
        ? `The server answered ${request.status} ${request.statusText}. Reload the page and try again.`
        : "The upload broke off. Check the connection, choose the file again and resend."));
    });
    request.open("POST", form.action);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.send(data);
    byId("refusal").hidden = true;
    busy(true);
  });
}

function describeChosenModel(select) {
  const show = () => all("[data-model]").forEach((part) => (part.hidden = part.dataset.model !== select.value));
  select.addEventListener("change", show);
  addEventListener("pageshow", show);
}

all("[data-copy]").forEach(offerCopying);
all("[data-live]").forEach((part) => follow(part));
all(".drop").forEach(acceptDrops);
all("form[data-max-bytes]").forEach(uploadWithProgress);
all("select[name=model]").forEach(describeChosenModel);
document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));
