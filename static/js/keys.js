// Single-key shortcuts. An element with data-key is pressed, or focused, by that key, and one with
// data-row-key while the focus is in its row.

import { find, findAll } from "./dom.js";
import { refusesPress } from "./steady.js";

const FIELDS = "input:not([type=checkbox], [type=radio]), textarea, select";
const PAUSE_MS = 2000;

export const isShortcut = (event) =>
  !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.defaultPrevented) &&
  !event.target.matches(FIELDS) && !find("dialog[open], .menu[open]");

function step(direction, row) {
  const rows = findAll("#main [data-row]");
  if (rows.length) return rows[rows.indexOf(row) + direction]?.focus();
  const links = findAll("[data-task-link]");
  const link = links[links.findIndex((each) => each.ariaCurrent) + direction];
  link?.focus();
  link?.click();
}

function targetOf({ key, target, repeat }, row) {
  const isNative = key === "Enter" && target !== row;
  const own = row && !isNative && !repeat && findAll("[data-row-key]", row).find((each) => each.dataset.rowKey === key);
  const isShowing = (each) => each.closest(".panel")?.checkVisibility() ?? true;
  return own || findAll("[data-key]").find((each) => each.dataset.key === key && isShowing(each) && !repeat);
}

// If a field is removed while the person is typing, do not treat their next keys as shortcuts.
let typing = null;

function isStrayTyping({ target, timeStamp }) {
  const isStray = target === document.body && typing && !typing.field.isConnected && timeStamp - typing.at < PAUSE_MS;
  if (isStray || target.matches(FIELDS)) typing = { field: isStray ? typing.field : target, at: timeStamp };
  return isStray;
}

document.addEventListener("keydown", (event) => {
  if (isStrayTyping(event)) return;
  const row = event.target.closest("[data-row]");
  if (event.key === "Escape" && event.target.matches(FIELDS) && !event.defaultPrevented && !find("dialog[open]")) {
    event.target.blur();
    row?.focus();
  }
  if (!isShortcut(event)) return;
  const direction = { j: 1, k: -1, ...(event.target === row && { ArrowDown: 1, ArrowUp: -1 }) }[event.key];
  const target = targetOf(event, row);
  if (direction) step(direction, row);
  else if (target?.matches(FIELDS)) target.focus();
  else if (!target) return;
  else if (!refusesPress(target)) target.click();
  event.preventDefault();
});
