// Every page works without this script. It adds keys, refreshing, and folds that load in place.
"use strict";

const REFRESH_MS = 2000;

// The element with this id on another of the viewer's pages.
async function fetchElement(address, id) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html").getElementById(id);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (isPosting || event.target.matches("input, select")) return;
  const target = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.getAttribute("aria-keyshortcuts") === event.key,
  );
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
});

// A second key, pressed before the next reply is shown, must not change this one's label.
let isPosting = false;
document.querySelector("form[method=post]")?.addEventListener("submit", (event) => {
  if (isPosting) event.preventDefault();
  isPosting = true;
});
window.addEventListener("pageshow", () => (isPosting = false));

for (const link of document.querySelectorAll("a.unloaded")) {
  // If loading fails the link stays, and leads to a page that says why.
  const load = async () => link.replaceWith(await fetchElement(link.href, "passage"));
  link.closest("details").addEventListener("toggle", load, { once: true });
}

async function refresh() {
  const lost = document.getElementById("lost");
  try {
    if (!document.hidden) {
      const fresh = await fetchElement("/", "live");
      const shown = document.getElementById("live");
      if (fresh.innerHTML !== shown.innerHTML) {
        const focused = shown.contains(document.activeElement) && document.activeElement.href;
        shown.replaceWith(fresh);
        const again = [...fresh.querySelectorAll("a")].find((each) => each.href === focused);
        again?.focus({ preventScroll: true });
      }
      lost.hidden = true;
    }
  } catch {
    lost.hidden = false;
  }
  setTimeout(refresh, REFRESH_MS);
}

if (document.getElementById("live")) setTimeout(refresh, REFRESH_MS);
