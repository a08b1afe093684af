// Opening a task replaces only the main pane, so the list keeps its place.

import { activate, announce, find, findAll, isPlainClick, on, when } from "./dom.js";
import { request } from "./requests.js";
import { toastError } from "./toasts.js";

let latest;

on("click", "[data-task-link]", async (link, event) => {
  if (!isPlainClick(event)) return;
  event.preventDefault();
  latest = link;
  markCurrent();
  const answer = await request(link.href).catch((failure) => failure);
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

/** The server cannot know which pane is showing when it sends the tabs anew. */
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
  if (link.href !== location.href) history.pushState(null, "", link.href);
  showPane(link.dataset.showPane);
});

addEventListener("popstate", () => {
  const link = findAll("[data-show-pane]").find((each) => each.pathname === location.pathname);
  if (link) showPane(link.dataset.showPane);
  else location.reload();
});
