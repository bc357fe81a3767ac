// Comforts only: every page also works without this file.
"use strict";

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

async function fetchPage(address) {
  const response = await fetch(address);
  if (response.status >= 500) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function refresh(part, page) {
  const fresh = page.getElementById(part.id);
  if (fresh && !fresh.isEqualNode(part)) part.replaceChildren(...fresh.childNodes);
}

// Keep the `data-live` parts fresh until the server no longer marks them so. Then reload, or,
// where that would lose what was typed, bring the parts that waited for it up to date.
async function follow(parts, pause = 200) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  const page = await fetchPage(location.href).catch(() => null);
  // A form is on its way. If it deletes the job, a reload now would end on "Nothing is here".
  if (document.querySelector("form[data-sent]")) return follow(parts, 1000);
  const ended = page && !page.querySelector("[data-live]");
  if (ended && document.querySelector("[data-reload]")) return location.reload();
  if (page) {
    document.title = page.title;
    parts.forEach((part) => refresh(part, page));
  }
  all("[data-offline]").forEach((notice) => (notice.hidden = Boolean(page)));
  if (ended) all("[data-after-live]").forEach((part) => refresh(part, page));
  else follow(parts, Math.min(pause * 1.3, 2000));
}

// A double click sends a form once.
function sendOnce(event) {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if ("sent" in form.dataset) return event.preventDefault();
  form.dataset.sent = "";
  setTimeout(() => delete form.dataset.sent, 30000);  // The user may have stopped the browser.
}

all("[data-copy]").forEach(offerCopying);
if (all("[data-live]").length) follow(all("[data-live]"));
// A reload then fetches the page, and does not send its form again.
if (all("form[data-forget]").length) history.replaceState(null, "", location.href);
document.addEventListener("submit", sendOnce);
document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));
addEventListener("pageshow", (event) => {
  all("form[data-sent]").forEach((form) => delete form.dataset.sent);
  // Browsers may keep even a page that asks not to be stored, and its job may be deleted by now.
  if (event.persisted && location.pathname.startsWith("/jobs/")) location.reload();
});
