// A form that has a draft keeps its other fields too: selects, checkboxes and text inputs.
// Only what differs from the page as it was served is kept, so the rest follows the server.

import { find, findAll, on, when } from "./dom.js";
import { forget, recall, remember } from "./storage.js";

const FIELDS = ":is(select, textarea, input:not([type=hidden], [type=file], [type=password]))[name]:not([data-draft])";

const served = new WeakMap(); // by form, each field's value as the server sent it
const pending = new WeakMap(); // by form, saved values for fields that have not loaded yet
// htmx starts on this event too. Wait for it, so that it sees the change events from `restore`.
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

/** The form's fields, each with a key that is stable across reloads, even if names repeat. */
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

// Listen on the window, so that this runs after the handlers by which one field changes another.
for (const type of ["input", "change"]) addEventListener(type, save);

when("content", () => {
  for (const form of findAll("form").filter(draftNameOf)) {
    if (!served.has(form)) {
      form.autocomplete = "off"; // otherwise Back overwrites the restored values
      served.set(form, read(form, defaultOf));
      pending.set(form, recall(keyOf(form)) ?? {});
    }
    restore(form);
  }
});

/** Restores saved values. Some fields, such as an agent's models, load later and stay pending. */
function restore(form) {
  const choices = pending.get(form);
  if (!Object.keys(choices).length) return;
  const listeners = new Set(); // each gets one change event, however many fields were set
  for (const [label, field] of labelled(form).filter(([each]) => each in choices)) {
    const value = choices[label];
    delete choices[label];
    if (value === valueOf(field)) continue;
    // Keep a saved option that is no longer offered, so that the server refuses it instead of the
    // form silently sending another.
    if (field.options && ![...field.options].some((each) => each.value === value)) field.add(new Option(value));
    field[isTick(field) ? "checked" : "value"] = value;
    field.closest("details")?.toggleAttribute("open", true);
    find("[data-draft-note]", form)?.removeAttribute("hidden");
    listeners.add(field.closest("[hx-trigger]"));
  }
  pageReady.then(() => listeners.forEach((each) => each?.dispatchEvent(new Event("change"))));
}

/** Drops the saved values, and takes the form's current ones as unedited. */
export function forgetChoices(form) {
  forget(keyOf(form));
  if (!served.has(form)) return;
  served.set(form, read(form, valueOf));
  pending.set(form, {});
}

// Cancel drops the saved values, so that they are not submitted unnoticed with a later edit.
on("click", "form [data-close], form .actions:has([type=submit]) > a", (cancel) => forgetChoices(cancel.closest("form")));
