// Moves tasks between the board's columns by dragging and by keys, and tracks the selection.

import { find, findAll, on, when } from "./dom.js";
import { isShortcut } from "./keys.js";
import { request } from "./requests.js";
import { toastError } from "./toasts.js";

const board = find("#board");
const bulk = find("#bulk");
const PRIORITIES = { 1: 3, 2: 2, 3: 1, 4: 0 };

let dragged = null;

const chosen = () => findAll(".tick :checked", board).map((box) => box.closest("[data-card]"));

/** Acts on the card or, if it is selected, on every selected card. */
async function act(card, action) {
  const cards = chosen().includes(card) ? chosen() : [card];
  const body = new URLSearchParams([["do", action], ...cards.map((each) => ["ids", each.dataset.card])]);
  for (const each of cards) each.ariaBusy = "true";
  await request(board.dataset.bulkUrl, { method: "POST", body }).catch(toastError);
  for (const each of cards) each.ariaBusy = null;
}

on("dragstart", "[data-card]", (card, event) => {
  dragged = card;
  event.dataTransfer.setData("text/plain", find(".title", card).href);
  event.dataTransfer.effectAllowed = "move";
  board.toggleAttribute("data-held", true);
});

const takes = (column) => dragged && column.dataset.takes && !column.contains(dragged);
const highlight = (column) => findAll(".column").forEach((each) => each.classList.toggle("target", each === column));

on("dragover", ".column", (column, event) => {
  highlight(takes(column) && column);
  if (takes(column)) event.preventDefault();
});
on("drop", ".column", (column, event) => {
  event.preventDefault();
  if (takes(column)) act(dragged, `to:${column.dataset.takes}`);
});
document.addEventListener("dragend", () => {
  dragged = null;
  highlight(null);
  board.removeAttribute("data-held");
});

function columnsBeyond(card, direction) {
  const columns = findAll(".column");
  if (direction < 0) columns.reverse();
  return columns.slice(columns.indexOf(card.closest(".column")) + 1);
}

on("keydown", "[data-card]", (card, event) => {
  if (!isShortcut(event)) return;
  const direction = { h: -1, arrowleft: -1, l: 1, arrowright: 1 }[event.key.toLowerCase()];
  if (direction && event.shiftKey) {
    const column = columnsBeyond(card, direction).find((each) => each.dataset.takes);
    if (column && !card.ariaBusy && !event.repeat) act(card, `to:${column.dataset.takes}`);
  } else if (direction) {
    columnsBeyond(card, direction).map((column) => find("[data-card]", column)).find(Boolean)?.focus();
  } else if (event.key in PRIORITIES) act(card, `priority:${PRIORITIES[event.key]}`);
  else if (event.key === "Escape") bulk.reset();
  else return;
  event.preventDefault();
});

on("click", "[data-choose-all]", (button) => {
  const boxes = findAll(".tick input", button.closest(".column"));
  const chooses = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = chooses;
  showCount();
});

function showCount() {
  find("[data-chosen-count]").textContent = `${chosen().length} chosen`;
}
on("change", ".tick input", showCount);
when("content", showCount);

on("click", "[data-layout]", (link) => {
  const url = new URL(location);
  url.searchParams.set("layout", link.dataset.layout || "board");
  link.href = url;
});
