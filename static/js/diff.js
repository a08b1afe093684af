// The panels' view: which turn, which files, and how they are laid out. It lives in the URL.

import { activate, announce, find, findAll, on, parse, when } from "./dom.js";
import { isShortcut } from "./keys.js";
import { request } from "./requests.js";
import { recall, remember } from "./storage.js";
import { toastError } from "./toasts.js";

const REMEMBERED = ["split", "tree"];

export let view = new URLSearchParams();
let wantedFile = null;

export function resetView() {
  view = new URLSearchParams(location.search);
  for (const name of REMEMBERED) if (!view.has(name) && recall(`diff-${name}`)) view.set(name, "on");
  if (matchMedia("(max-width: 760px)").matches) view.delete("split");
}

function change({ dataset: { view: name, goToFile, drops }, value }) {
  if (name !== "page" && !REMEMBERED.includes(name)) view.delete("page");
  for (const other of drops?.split(" ") ?? []) view.delete(other);
  if (value) view.set(name, value);
  else view.delete(name);
  if (REMEMBERED.includes(name)) remember(`diff-${name}`, Boolean(value));
  history.replaceState(null, "", `${location.pathname}${view.size ? `?${view}` : ""}`);
  wantedFile = goToFile;
  showWantedFile();
  announce("pane");
}

on("click", "button[data-view]", change);
on("input", "input[data-view], select[data-view]", change);

// The panels share one filter. Patches leave inputs alone, so copy it into each panel's box.
when("content", () => {
  for (const box of findAll("input[data-view=q]:not(:focus)")) box.value = view.get("q") ?? "";
});

function showWantedFile() {
  const file = wantedFile && findAll(`[data-file="${wantedFile}"]`).find((each) => each.checkVisibility());
  if (!file) return;
  wantedFile = null;
  file.open = true;
  file.scrollIntoView();
}
when("content", showWantedFile);

// Loads more lines of a file: a collapsed gap, or the next page.
on("click", "[data-replace-with]", async (button) => {
  button.disabled = true;
  const answer = await request(button.dataset.replaceWith).catch(toastError);
  button.disabled = false;
  const lines = button.closest(".file-lines");
  if (!answer || !lines) return;
  const more = parse(answer);
  if (button.matches(".gap")) button.replaceWith(...find(".lines", more).children);
  else button.closest("[data-replaced]").replaceWith(more);
  activate(lines);
});

on("click", "[data-widen]", (button) => {
  button.ariaPressed = find("#task").classList.toggle("widened");
  remember("diff-wide", button.ariaPressed === "true");
});
// Only a diff opens wide. A link to the conversation must show the conversation.
when("view", () => {
  if (recall("diff-wide") && find("#task")?.dataset.pane === "diff") find("[data-widen]").ariaPressed = find("#task").classList.toggle("widened", true);
});

// The keys that walk through a diff. They load with the first such key.
document.addEventListener("keydown", async (event) => {
  if (!"JK.,vc".includes(event.key) || !isShortcut(event) || !find(".file")) return;
  event.preventDefault();
  (await import("./diff_keys.js")).press(event.key);
});
