// What is typed into a field with data-draft survives a reload and a change of task.

import { findAll, on, when } from "./dom.js";
import { forget, recall, remember } from "./storage.js";

const keyOf = (name) => `draft:${name}`;
const restored = new WeakSet();

on("input", "[data-draft]", ({ dataset, value }) => {
  if (value) remember(keyOf(dataset.draft), value);
  else forget(keyOf(dataset.draft));
});

when("content", () => {
  for (const field of findAll("[data-draft]")) {
    if (!restored.has(field)) field.value ||= recall(keyOf(field.dataset.draft)) ?? "";
    restored.add(field);
  }
});

export function forgetDrafts(form) {
  for (const field of findAll("[data-draft]", form)) forget(keyOf(field.dataset.draft));
}

/** Puts text back, ahead of whatever has been typed since. */
export function returnToDraft(name, text) {
  const value = [text, recall(keyOf(name))].filter(Boolean).join("\n\n");
  remember(keyOf(name), value);
  for (const field of findAll(`[data-draft="${name}"]`)) field.value = value;
}
