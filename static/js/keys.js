// Single-key shortcuts. An element with data-key is pressed, or focused, by that key.

import { find, findAll } from "./dom.js";

const FIELDS = "input, textarea, select";

function step(direction) {
  const links = findAll("[data-task-link]");
  const link = links[links.findIndex((each) => each.ariaCurrent) + direction];
  link?.focus();
  link?.click();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || find("dialog[open]")) return;
  if (event.target.matches(FIELDS)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const direction = { j: 1, k: -1 }[event.key];
  const target = findAll("[data-key]").find((element) => element.dataset.key === event.key);
  if (direction) step(direction);
  else if (target?.matches(FIELDS)) target.focus();
  else if (target) target.click();
  else return;
  event.preventDefault();
});
