// Walks through a diff by keyboard. The place in it is the focus: a file's header, or a line.

import { find, findAll } from "./dom.js";

const CHANGED = ":is(.added, .removed)";
const HUNK_STARTS = `.lines > ${CHANGED}:not(:is(.added, .removed, .filler, .comment, .comment-form, .note) + *)`;

const showing = (selector) => findAll(selector).filter((each) => each.closest(".files, #main").checkVisibility());
const headers = () => showing(".file > summary");
const hunks = () => showing(`.file[open] ${HUNK_STARTS}, .file[open] > summary:has(+ .file-lines:empty)`);

/** The focus if it is in the diff, or else the header of the first file on screen. */
function place() {
  if (document.activeElement.closest(".file")) return document.activeElement;
  const topOf = (header) => Math.max(0, header.closest(".files, #main").getBoundingClientRect().top);
  return headers().find((each) => each.parentElement.getBoundingClientRect().bottom > topOf(each));
}

const follows = (one, other) => one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_PRECEDING && !one.contains(other);

function goTo(element) {
  if (!element) return;
  if (!element.matches("summary")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  (element.matches("summary") ? element.parentElement : element).scrollIntoView();
}

function step(stops, direction) {
  const here = place();
  const hasBegun = here === document.activeElement;
  if (!here) return;
  goTo(direction > 0 ? stops.find((each) => follows(each, here) || (each === here && !hasBegun)) : stops.findLast((each) => follows(here, each)));
}

function markViewed() {
  const file = place()?.closest(".file");
  if (!file) return;
  find(".viewed[value=on]", file.parentElement)?.click();
  goTo(headers().find((each) => each.parentElement.open && follows(each, file) && !file.contains(each)));
}

function comment() {
  const here = place();
  if (here) (here.matches(".lines > *") ? here : find("[data-comment-on-file]", here.closest(".file"))).click();
}

const ACTIONS = {
  J: () => step(headers(), 1),
  K: () => step(headers(), -1),
  ".": () => step(hunks(), 1),
  ",": () => step(hunks(), -1),
  v: markViewed,
  c: comment,
};

export const press = (key) => ACTIONS[key]?.();
