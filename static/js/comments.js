// A click on a line's number comments on it, in a form below that line. The panel lists the
// comments, and each one is also shown under its line for as long as that line reads the same.

import { openDialog } from "./dialog.js";
import { activate, find, findAll, on, parse, when } from "./dom.js";
import { request } from "./requests.js";
import { toastError } from "./toasts.js";

const CODE_LENGTH = 500;
const codeOf = (row) => row.textContent.replace(/^\uFEFF/, "").slice(0, CODE_LENGTH).trimEnd();
const anchors = new WeakMap();

function formUrl(element, place = {}) {
  const { commentUrl, scope = "" } = element.closest("[data-comment-url]").dataset;
  return `${commentUrl}?${new URLSearchParams({ scope, path: element.closest(".file").dataset.path, ...place })}`;
}

/** In a split view, what follows a line goes below both of its halves. */
const endOf = (row) => (row.matches(".split > :nth-child(odd of [data-new])") ? row.nextElementSibling : row);

/** The rows from one to the other, on the side of the file that the first is on. */
function rowsBetween(one, other, side) {
  const [first, last] = [one, other].map((row) => Number(row.dataset[side])).sort((a, b) => a - b);
  const rows = new Map(findAll(".lines > [data-new]", one.closest(".file")).map((row) => [Number(row.dataset[side]), row]));
  return first ? [...rows].filter(([number]) => number >= first && number <= last).sort(([a], [b]) => a - b).map(([, row]) => row) : [one];
}

on("click", "[data-comment-on-file]", (button) => openDialog(formUrl(button)));
on("click", ".file .lines > :is(.context, .added, .removed)", async (row, event) => {
  if (event.target !== row || !row.closest("[data-comment-url]")) return; // a click on the code itself selects text
  const isExtending = event.shiftKey || event.pointerType === "touch";
  const extended = isExtending && findAll(".comment-form:not([hidden])", row.closest(".file")).at(-1);
  const anchor = anchors.get(extended) ?? row;
  const side = anchor.dataset.new ? "new" : "old";
  const rows = rowsBetween(anchor, row, side);
  const [line, last] = [rows[0], rows.at(-1)].map((each) => each.dataset[side]);
  const place = { line, last_line: rows[1] ? last : "", on_removed_line: side === "old", code: rows.map(codeOf).join("\n").slice(0, 900) };
  const isOneFilesHunk = !rows[1] && !row.matches(".context") && find("[data-status=modified]:not([data-repeats])", row.closest(".file-box"));
  place.revertible = (isOneFilesHunk && row.closest("[data-revertible]")?.dataset.revertible) || "";
  const answer = await request(formUrl(row, place)).catch(toastError);
  if (!answer || !row.isConnected) return;
  const form = find("form", parse(answer));
  const field = find("textarea", form);
  const draft = find(`.lines [data-draft="${field.dataset.draft}"]`)?.form;
  anchors.set(form, anchor);
  endOf(rows.at(-1)).after(form);
  for (const each of [extended, draft]) if (each) each.remove();
  activate(form);
  if (extended) field.value = find("textarea", extended).value;
  getSelection().removeAllRanges();
  field.focus();
});
on("click", ".lines > .comment-form [data-close]", (button) => button.form.remove());
on("keydown", ".lines > .comment-form", (form, { key }) => {
  if (key !== "Escape") return;
  form.remove(); // its text stays as a draft
  anchors.get(form).focus();
});

const sources = new WeakMap();

when("content", () => {
  const listed = findAll(":is(.comments, .sent-comments) [data-comment]");
  findAll(".lines > .comment-form[hidden]").forEach((form) => form.remove());
  const signatures = listed.map((each) => each.outerHTML);
  for (const shown of findAll(".lines > .comment")) if (!signatures.includes(sources.get(shown))) shown.remove();
  for (const each of listed) {
    const { comment: id, onFile, onLine, lastLine, side, code } = each.dataset;
    const panel = each.closest(".panel");
    const rowsAt = (line) => findAll(`[data-file="${onFile}"] .lines > [data-${side}="${line || 0}"]`, panel);
    const first = rowsAt(onLine).findLast((candidate) => codeOf(candidate).trim() === code.split("\n")[0].trim());
    if (!first || find(`.lines > [data-comment="${id}"]`, panel)) continue;
    const row = endOf(rowsAt(lastLine).at(-1) ?? first);
    const copy = each.cloneNode(true);
    sources.set(copy, each.outerHTML);
    row.after(copy);
    htmx.process(copy);
  }
});
