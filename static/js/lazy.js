// An element with data-load gets its content when it nears the screen, and again if its URL changes.

import { activate, findAll, make, when } from "./dom.js";
import { request } from "./requests.js";

const requested = new WeakMap();
const watched = new Set();

const observer = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => load(entry.target)),
  { scrollMargin: "400px" },
);

function unwatch(element) {
  observer.unobserve(element);
  watched.delete(element);
}

async function load(element) {
  const url = element.dataset.load;
  unwatch(element);
  requested.set(element, url);
  const answer = await request(url).catch((failure) => failure);
  if (element.dataset.load !== url) return;
  element.ariaBusy = null;
  if (answer instanceof Error) {
    element.replaceChildren(make("p", "hint", answer.message));
    element.toggleAttribute("data-failed", true);
  } else {
    element.innerHTML = answer;
    activate(element);
  }
}

function watch() {
  [...watched].filter((element) => !element.isConnected).forEach(unwatch);
  for (const element of findAll("[data-load]")) {
    if (element.hasAttribute("data-loaded") && !requested.has(element)) requested.set(element, element.dataset.load);
    if (requested.get(element) === element.dataset.load || watched.has(element)) continue;
    // Mark the old content as stale until the new content arrives.
    element.ariaBusy = "true";
    watched.add(element);
    observer.observe(element);
  }
}

when("content", watch);
when("connected", () => {
  for (const element of findAll("[data-failed]")) {
    for (const name of ["data-failed", "data-loaded"]) element.removeAttribute(name);
    requested.delete(element);
  }
  watch();
});
