// Opening a task replaces only the main pane, so the list keeps its place.

import { activate, announce, find, findAll, isPlainClick, on, when } from "./dom.js";
import { request } from "./requests.js";
import { toastError } from "./toasts.js";

const REST_MS = 40;
const FRESH_MS = 3000;

let latest, resting, early;

const fetchTask = (link) => request(link.href).catch((failure) => failure);

// Prefetch a task when the pointer rests on its link. The stream replays any later changes.
on("pointerover", "[data-task-link]:not([data-own-page])", (link) => {
  if (isEarlyFor(link)) return;
  clearTimeout(resting);
  resting = setTimeout(() => {
    if (link.matches(":hover:not([aria-current])")) early = { url: link.href, at: Date.now(), answer: fetchTask(link) };
  }, REST_MS);
});

const isEarlyFor = (link) => early?.url === link.href && Date.now() - early.at < FRESH_MS;

on("click", "[data-task-link]:not([data-own-page])", async (link, event) => {
  if (!isPlainClick(event)) return;
  event.preventDefault();
  latest = link;
  markCurrent();
  const coming = isEarlyFor(link) ? early.answer : fetchTask(link);
  early = null;
  const answer = await coming;
  if (latest !== link) return;
  latest = null;
  if (answer instanceof Error) {
    markCurrent();
    return toastError(answer);
  }
  if (link.href !== location.href) history.pushState(null, "", link.href);
  document.body.dataset.view = "main";
  find("#main").innerHTML = answer;
  announce("view");
  activate(find("#main"));
});

function markCurrent() {
  const id = latest?.dataset.taskLink ?? find("[data-selected-task]")?.dataset.selectedTask;
  for (const link of findAll("[data-task-link]")) {
    link.ariaCurrent = link.dataset.taskLink === id ? "page" : null;
  }
}

when("content", markCurrent);
when("view", () => find(`[data-task-link="${find("#task")?.dataset.task}"]`)?.scrollIntoView({ block: "nearest" }));

/** Marks the current tab. The server cannot know which pane is showing when it resends tabs. */
function markPane() {
  const name = find("#task")?.dataset.pane;
  for (const link of findAll("nav [data-show-pane]")) {
    link.ariaCurrent = [link.dataset.showPane, link.dataset.also].includes(name) ? "page" : null;
  }
}
when("content", markPane);

function showPane(name) {
  find("#task").dataset.pane = name;
  markPane();
  announce("pane");
}

on("click", "[data-show-pane]", (link, event) => {
  if (!isPlainClick(event)) return;
  event.preventDefault();
  const url = new URL(link.pathname + location.search, location); // the panels share their view
  url.searchParams.delete("message");
  if (url.href !== location.href) history.pushState(null, "", url);
  showPane(link.dataset.showPane);
});

// The server is about to send the page elsewhere, and names where Back should lead.
when("return-to", ({ detail }) => history.replaceState(null, "", detail.url));

addEventListener("popstate", () => {
  const link = findAll("[data-show-pane]").find((each) => each.pathname === location.pathname);
  if (link) showPane(link.dataset.showPane);
  else location.reload();
});
