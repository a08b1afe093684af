// The one dialog, filled from a URL.

import { activate, find, make, on } from "./dom.js";
import { request } from "./requests.js";

const dialog = find("#dialog");
const content = find("#dialog-content");
let latest;

export async function openDialog(url) {
  latest = url;
  content.replaceChildren(make("p", "hint", "Loading…"));
  dialog.showModal();
  const answer = await request(url).catch((failure) => failure);
  if (latest !== url || !dialog.open) return;
  if (answer instanceof Error) return content.replaceChildren(make("p", "error", answer.message));
  content.innerHTML = answer;
  activate(content);
  // A long dialog should open at its top.
  find("[autofocus], select", content)?.focus({ preventScroll: true });
}

on("click", "[data-dialog]", ({ dataset, form }) =>
  openDialog(dataset.dialog + ("withForm" in dataset ? `?${new URLSearchParams(new FormData(form))}` : "")),
);
on("click", "[data-close]", () => dialog.close());
on("mousedown", "#dialog", (_, { target, x, y }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  // The dialog is also the target of a press on its own scrollbar.
  if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
});
dialog.addEventListener("close", () => dialog.open || content.replaceChildren());
