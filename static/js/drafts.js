// What is typed into a field with data-draft survives a reload and a change of task.

import { draftNameOf, forgetChoices } from "./choices.js";
import { find, findAll, on, when } from "./dom.js";
import { forgetFiles } from "./files.js";
import { forget, recall, remember } from "./storage.js";

const keyOf = (name) => `draft:${name}`;
const restored = new WeakSet();

on("input", "[data-draft]", ({ form }) => {
  const fields = findAll("[data-draft]", form);
  // A hidden field, such as the version of a file, is kept with the text that was typed against it.
  const isEdited = fields.some((field) => field.type !== "hidden" && field.value !== field.defaultValue);
  if (!isEdited) return forgetText(form);
  for (const field of fields) remember(keyOf(field.dataset.draft), field.value);
});

when("content", () => {
  for (const field of findAll("[data-draft]").filter((each) => !restored.has(each))) {
    restored.add(field);
    const draft = recall(keyOf(field.dataset.draft));
    if (draft === null) continue;
    field.value = draft;
    field.hidden = field.form.hidden = false;
    find("[data-draft-note]", field.form)?.removeAttribute("hidden");
  }
});

on("click", "[data-discard-draft]", (button) => {
  forgetDrafts(button.form);
  location.reload();
});

/** Drops everything saved for a form: its text, its other fields and its files. */
export function forgetDrafts(form) {
  forgetText(form);
  forgetChoices(form);
  forgetFiles(draftNameOf(form));
}

function forgetText(form) {
  for (const field of findAll("[data-draft]", form)) forget(keyOf(field.dataset.draft));
}

/** Puts text back into a draft, ahead of whatever has been typed since. */
export function returnToDraft(name, text) {
  const value = [text, recall(keyOf(name))].filter(Boolean).join("\n\n");
  remember(keyOf(name), value);
  for (const field of findAll(`[data-draft="${name}"]`)) field.value = value;
}
