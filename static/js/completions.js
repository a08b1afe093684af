// In a message's field, / offers commands, @ offers files, and Up recalls earlier messages.

import { find, make, on } from "./dom.js";
import { request } from "./requests.js";

const FIELD = "[data-completions]";
const PAUSE_MS = 80;
const FRESH_MS = 20000;

const menu = Object.assign(make("ul", "completions"), { id: "completions", role: "listbox", ariaLabel: "Suggestions" });
const answers = new Map();
let shownFor = null; // the field, and where the word that is being completed starts
let latest;
let recalled = null;

function ask(field, of, q = "") {
  const url = `${field.dataset.completions}&${new URLSearchParams({ of, q, agent: field.form.elements.agent?.value ?? "" })}`;
  if (!answers.has(url)) {
    answers.set(url, request(url).then((text) => JSON.parse(text).choices));
    const forget = () => answers.delete(url);
    answers.get(url).then(() => setTimeout(forget, of === "messages" ? 0 : FRESH_MS), forget);
  }
  return answers.get(url);
}

function close() {
  latest = null;
  shownFor?.field.removeAttribute("aria-activedescendant");
  shownFor = null;
  menu.remove();
}

export async function offer(field) {
  const before = field.value.slice(0, field.selectionStart);
  const [word, sign, typed] = (before.match(/^(\/)([\w:.-]*)$/) ?? before.match(/(?<=^|\s)(@)([^\s"]*)$/)) ?? [];
  if (!word || document.activeElement !== field) return close();
  const mine = (latest = {});
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  if (latest !== mine) return;
  const start = before.length - word.length;
  if (sign === "/" && !shownFor) show(field, start, [], "Reading its commands…");
  const found = await (sign === "/" ? ask(field, "commands") : ask(field, "files", typed)).catch((failure) => failure);
  if (latest !== mine) return;
  if (found instanceof Error) return show(field, start, [], found.message);
  const starts = ([name]) => Number(name.toLowerCase().startsWith(typed.toLowerCase()));
  const fitting = sign === "@" ? found : found.filter(([name]) => name.toLowerCase().includes(typed.toLowerCase())).sort((a, b) => starts(b) - starts(a) || Number(b[0] === typed) - Number(a[0] === typed));
  if (!fitting.length) return close();
  show(field, start, fitting.map(([name, ...rest]) => [sign + (/\s/.test(name) ? `"${name}"` : name), ...rest]));
}

function show(field, start, choices, note) {
  const rows = choices.map(([text, about, whole], index) => {
    const row = Object.assign(make("li", ""), { id: `completion-${index}`, role: "option" });
    row.dataset.text = text;
    if (whole) row.dataset.whole = whole;
    row.append(make("code", "clip", text), make("span", "hint clip", about));
    return row;
  });
  menu.replaceChildren(...(note ? [Object.assign(make("li", "hint", note), { role: "option", ariaDisabled: "true" })] : rows));
  shownFor = { field, start };
  field.after(menu);
  if (rows.length) select(rows[0]);
}

function select(row) {
  find("[aria-selected]", menu)?.removeAttribute("aria-selected");
  row.ariaSelected = "true";
  row.scrollIntoView({ block: "nearest" });
  shownFor.field.setAttribute("aria-activedescendant", row.id);
}

function take(row) {
  const { field, start } = shownFor;
  field.setRangeText(row.dataset.whole ?? `${row.dataset.text} `, start, field.selectionStart, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Steps through earlier messages while the field is empty, or still holds the one recalled. */
export async function recall(field, step) {
  if (recalled?.field !== field || recalled.texts[recalled.at] !== field.value) {
    const earlier = field.value || step < 0 ? [] : await ask(field, "messages").catch(() => []);
    if (field.value) return;
    recalled = { field, at: 0, texts: ["", ...earlier.map(([text]) => text)] };
  }
  recalled.at = Math.min(Math.max(recalled.at + step, 0), recalled.texts.length - 1);
  field.value = recalled.texts[recalled.at];
  field.dispatchEvent(new Event("input", { bubbles: true }));
  close();
}

// This listens first, so that Enter takes a choice and does not send the message.
addEventListener("keydown", (event) => {
  const row = event.target === shownFor?.field && find("[aria-selected]", menu);
  if (!row || event.isComposing || event.shiftKey || event.ctrlKey || event.metaKey) return;
  const typed = event.target.value.slice(shownFor.start, event.target.selectionStart);
  const isOutdated = !row.dataset.text.toLowerCase().includes(typed.slice(1).toLowerCase());
  if (event.key === "Enter" && ((typed === row.dataset.text && !row.dataset.whole) || isOutdated)) return close();
  if (event.key === "ArrowDown") select(row.nextElementSibling ?? menu.firstElementChild);
  else if (event.key === "ArrowUp") select(row.previousElementSibling ?? menu.lastElementChild);
  else if (event.key === "Escape") close();
  else if (["Enter", "Tab"].includes(event.key)) take(row);
  else return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

on("focusout", FIELD, close);
on("submit", "form", close);
on("mousedown", ".completions", (_, event) => event.preventDefault()); // the field keeps the focus
on("click", ".completions [data-text]", (row, event) => {
  event.preventDefault();
  take(row);
});
