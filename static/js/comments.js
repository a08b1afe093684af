// A click on a line's number comments on it. The panel lists the comments, and each one is also
// shown under its line for as long as that line reads the same.

import { openDialog } from "./dialog.js";
import { find, findAll, on, when } from "./dom.js";

const CODE_LENGTH = 500;
const codeOf = (row) => row.textContent.replace(/^\uFEFF/, "").slice(0, CODE_LENGTH).trimEnd();

function comment(element, place = {}) {
  const { commentUrl, scope = "" } = element.closest("[data-comment-url]").dataset;
  const query = new URLSearchParams({ scope, path: element.closest(".file").dataset.path, ...place });
  openDialog(`${commentUrl}?${query}`);
}

on("click", "[data-comment-on-file]", (button) => comment(button));
on("click", ".file .lines > :is(.context, .added, .removed)", (row, event) => {
  if (event.target !== row) return; // a click on the code itself selects text
  const { old, new: line } = row.dataset;
  comment(row, { line: line || old, on_removed_line: !line, code: codeOf(row) });
});

const sources = new WeakMap();

when("content", () => {
  const listed = findAll(".comments [data-comment]");
  const signatures = listed.map((each) => each.outerHTML);
  for (const shown of findAll(".lines > .comment")) if (!signatures.includes(sources.get(shown))) shown.remove();
  for (const each of listed) {
    const { comment: id, onFile, onLine, side, code } = each.dataset;
    const rows = findAll(`[data-file="${onFile}"] .lines > [data-${side}="${onLine || 0}"]`, each.closest(".panel"));
    let row = rows.findLast((candidate) => codeOf(candidate) === code);
    if (!row || find(`.lines > [data-comment="${id}"]`)) continue;
    if (row.matches(".split > .removed")) row = row.nextElementSibling; // below both halves
    const copy = each.cloneNode(true);
    sources.set(copy, each.outerHTML);
    row.after(copy);
    htmx.process(copy);
  }
});
