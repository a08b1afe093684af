// Search and commands. Any element of the page with data-command is a command.

import { find, findAll, make, on, parse } from "./dom.js";
import { request } from "./requests.js";

const dialog = find("#palette");
const field = find("input", dialog);
const results = find(".results", dialog);
let searching;

function open() {
  if (find("dialog[open]")) return;
  field.value = "";
  dialog.showModal();
  searching = search();
}

function commands() {
  const words = field.value.toLowerCase().split(/\s+/);
  const offered = findAll("[data-command]:not(:disabled)").filter((each) => !each.closest("[data-row], #bulk"));
  return offered.flatMap((source) => {
    const label = source.dataset.command || source.textContent.trim();
    if (!words.every((word) => ` ${label.toLowerCase()}`.includes(` ${word}`))) return [];
    const button = make("button", "result command-result", label);
    button.onclick = () => (dialog.close(), source.click());
    return [button];
  });
}

async function search() {
  const query = field.value;
  const answer = await request(`${dialog.dataset.url}?${new URLSearchParams({ q: query })}`).catch((failure) => failure);
  if (query !== field.value) return;
  const found = answer instanceof Error ? make("p", "hint", answer.message) : parse(answer);
  results.replaceChildren(found);
  // Commands go after the pages and tasks, so that Enter on a search runs none on the open task.
  const last = findAll("[data-before-commands]", results).at(-1);
  if (last) last.after(...commands());
  else results.prepend(...commands());
  select(find(".result", results));
}

function select(result) {
  for (const each of findAll(".result", results)) each.ariaCurrent = each === result ? "true" : null;
  result?.scrollIntoView({ block: "nearest" });
}

field.addEventListener("input", () => (searching = search()));
field.addEventListener("keydown", async (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || (!step && !["Enter", "Escape"].includes(event.key))) return;
  event.preventDefault();
  if (event.key === "Escape") return dialog.close();
  await searching; // so that a quick Enter uses the results for the whole query
  const all = findAll(".result", results);
  const current = all.findIndex((each) => each.ariaCurrent);
  if (step) select(all.at((current + step) % all.length));
  else all[current]?.click();
});

on("click", "[data-palette]", open);
on("mousedown", "#palette", (_, event) => event.target === dialog && dialog.close());
document.addEventListener("keydown", (event) => {
  if (event.key !== "k" || !(event.ctrlKey || event.metaKey) || event.defaultPrevented) return;
  event.preventDefault();
  open();
});
