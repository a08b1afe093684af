// A form that has a draft keeps its other fields too: its menus, ticks and short answers.
// Only what differs from the page as it was served is kept, so the rest follows the server.

import { find, findAll, on, when } from "./dom.js";
import { forget, recall, remember } from "./storage.js";

const FIELDS = ":is(select, textarea, input:not([type=hidden], [type=file], [type=password]))[name]:not([data-draft])";

const served = new WeakMap(); // by form, each field's value as it came
const pending = new WeakMap(); // by form, the kept choices whose fields it does not have yet
// After htmx, which also waits for this, and must hear the changes that restoring makes.
const pageReady = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));

/** A form with no data-draft field can ask for a draft with data-draft-name. */
export const draftNameOf = (form) => form.dataset.draftName ?? find("[data-draft]", form)?.dataset.draft;

const keyOf = (form) => `choices:${draftNameOf(form)}`;
const isTick = (field) => ["checkbox", "radio"].includes(field.type);
const valueOf = (field) => (isTick(field) ? field.checked : field.value);

function defaultOf(field) {
  if (!field.options) return isTick(field) ? field.defaultChecked : field.defaultValue;
  return ([...field.options].find((each) => each.defaultSelected) ?? field.options[0])?.value ?? "";
}

/** Each with a label that is the same after a reload, even among fields that share a name. */
function labelled(form) {
  const fields = findAll(FIELDS, form);
  const placeOf = (field) => fields.filter((each) => each.name === field.name).indexOf(field);
  return fields.map((field) => [`${field.name} ${isTick(field) ? field.value : placeOf(field)}`, field]);
}

const read = (form, how) => Object.fromEntries(labelled(form).map(([label, field]) => [label, how(field)]));

function save({ target: { form } }) {
  if (!served.has(form)) return;
  const edited = Object.entries(read(form, valueOf)).filter(([label, value]) => value !== (served.get(form)[label] ?? ""));
  const choices = { ...pending.get(form), ...Object.fromEntries(edited) };
  if (Object.keys(choices).length) remember(keyOf(form), choices);
  else forget(keyOf(form));
}

// On the window, so after the handlers by which one field changes another.
for (const type of ["input", "change"]) addEventListener(type, save);

when("content", () => {
  for (const form of findAll("form").filter(draftNameOf)) {
    if (!served.has(form)) {
      form.autocomplete = "off"; // or Back would put the browser's own copy over ours
      served.set(form, read(form, defaultOf));
      pending.set(form, recall(keyOf(form)) ?? {});
    }
    restore(form);
  }
});

/** Some fields come only once another is set, as an agent's models do. */
function restore(form) {
  const choices = pending.get(form);
  if (!Object.keys(choices).length) return;
  const listeners = new Set(); // each is told once, however many of its fields were set
  for (const [label, field] of labelled(form).filter(([each]) => each in choices)) {
    const value = choices[label];
    delete choices[label];
    if (value === valueOf(field)) continue;
    // A choice that is no longer offered is for the server to refuse, not for us to swap.
    if (field.options && ![...field.options].some((each) => each.value === value)) field.add(new Option(value));
    field[isTick(field) ? "checked" : "value"] = value;
    field.closest("details")?.toggleAttribute("open", true);
    find("[data-draft-note]", form)?.removeAttribute("hidden");
    listeners.add(field.closest("[hx-trigger]"));
  }
  pageReady.then(() => listeners.forEach((each) => each?.dispatchEvent(new Event("change"))));
}

/** What the form holds now is no longer a draft. */
export function forgetChoices(form) {
  forget(keyOf(form));
  if (!served.has(form)) return;
  served.set(form, read(form, valueOf));
  pending.set(form, {});
}

// Cancel: a choice that was given up must not be saved unnoticed with a later edit.
on("click", "form [data-close], form .actions:has([type=submit]) > a", (cancel) => forgetChoices(cancel.closest("form")));
