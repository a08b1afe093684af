// A run of tool calls folds into one line once something else has followed it.

import { find, findAll, make, on } from "./dom.js";

const LEAST_CALLS = 3;
const CALL = ".message:is(.tool, .thinking)";

const keptOpen = new WeakSet();
const seenLast = new WeakSet();

function summaryOf(run) {
  const counts = new Map();
  for (const item of run.filter((each) => each.matches(".tool"))) {
    const name = find("summary b", item).textContent;
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const failed = run.filter((each) => find(".fold.failed", each)).length;
  const names = [...counts].map(([name, count]) => (count > 1 ? `${name} ×${count}` : name));
  return `${run.length} steps${failed ? `, ${failed} failed` : ""} · ${names.join(", ") || "Thinking"}`;
}

function fold(run, isFollowing) {
  // Nothing folds away from under a reader.
  const isBeingRead = (item) => keptOpen.has(item) || (!item.hidden && ((seenLast.has(item) && !isFollowing) || item.matches(".wanted, :focus-within, :has([open])")));
  if (run.length < LEAST_CALLS || run.every((item) => item.hidden) && run[0].previousElementSibling?.matches(".tool-run")) return;
  if (run.some(isBeingRead)) return unfold(run);
  const line = make("li", "tool-run");
  line.dataset.order = run[0].dataset.order;
  line.append(make("button", "clip", summaryOf(run)));
  for (const item of run) {
    if (item.previousElementSibling?.matches(".tool-run")) item.previousElementSibling.remove();
    item.hidden = true;
  }
  run[0].before(line);
}

function unfold(run) {
  for (const item of run) {
    if (item.previousElementSibling?.matches(".tool-run")) item.previousElementSibling.remove();
    item.hidden = false;
    keptOpen.add(item);
  }
}

export function foldRuns(list, isFollowing) {
  let run = [];
  for (const item of findAll(":scope > :not(.tool-run)", list)) {
    if (item.matches(CALL)) run.push(item);
    else if (run.length) {
      fold(run, isFollowing);
      run = [];
    }
  }
  run.forEach((item) => seenLast.add(item));
}

on("click", ".tool-run", (line) => {
  const run = [];
  for (let item = line.nextElementSibling; item?.matches(CALL); item = item.nextElementSibling) run.push(item);
  unfold(run);
  find("summary", run[0]).focus({ preventScroll: true });
});
