// What every htmx request shares. A refused form keeps its input, and shows the reason.

import { find, findAll, on, when } from "./dom.js";
import { forgetDrafts } from "./drafts.js";
import { pageHeaders, RequestFailed } from "./requests.js";
import { toastError } from "./toasts.js";

function errorSlot(element) {
  const form = element.closest("form");
  return form && find("[data-error]", form);
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  Object.assign(detail.headers, pageHeaders);
  if (detail.elt.matches("form, button")) errorSlot(detail.elt)?.replaceChildren();
});

// Clears a form's draft on success. Runs before htmx follows any redirect away from the form.
function finish(form, { detail: { xhr } }) {
  if (xhr.status >= 300 || !form) return;
  forgetDrafts(form);
  find("[data-draft-note]", form)?.setAttribute("hidden", "");
  for (const field of findAll("[data-draft]", form)) if (!field.defaultValue) field.value = "";
  for (const field of findAll("textarea", form)) field.defaultValue = field.value;
  if (!form.hasAttribute("data-hide-when-done")) return;
  form.hidden = true;
  form.closest("dialog")?.close();
}

function showFailure({ detail: { elt, xhr } }) {
  const failure = new RequestFailed(xhr.status, xhr.responseText);
  const slot = elt.isConnected && errorSlot(elt);
  queueMicrotask(dropRepeatedErrors);
  if (!slot) return toastError(failure);
  slot.textContent = failure.message;
  // The repository's hook has refused our commit message, so the person writes one.
  const message = failure.needsMessage && find("[data-commit-message]", slot.closest("form"));
  if (message) {
    message.hidden = false;
    message.focus();
  }
  slot.scrollIntoView({ block: "nearest" });
}

// A refusal that the page also explains in a callout of its own is not said twice.
function dropRepeatedErrors() {
  for (const error of findAll(".landing [data-error]:not(:empty), .toast.attention")) {
    const callout = findAll(".landing .callout").find((each) => !each.contains(error) && each.checkVisibility() && each.textContent.includes(error.textContent));
    if (!callout) continue;
    error.matches(".toast") ? error.remove() : error.replaceChildren();
    callout.scrollIntoView({ block: "nearest" });
    callout.animate({ opacity: [0.2, 1] }, 400);
  }
}
when("content", dropRepeatedErrors);

// Listen on the element itself: if it leaves the page before the response, its events no longer
// reach the document.
document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
  // A button with data-submits sends its form's text by another route than the form's own.
  const form = elt.matches("form, [data-submits]") && elt.closest("form");
  const handlers = { beforeOnLoad: finish.bind(null, form), responseError: showFailure, sendError: showFailure };
  const listening = new AbortController();
  xhr.addEventListener("loadend", () => listening.abort());
  for (const [name, handle] of Object.entries(handlers)) {
    elt.addEventListener(`htmx:${name}`, (event) => event.detail.xhr === xhr && handle(event), { signal: listening.signal });
  }
});

// After a save, update the form's `shown` marks, so that the next save is compared with this one.
on("orch:saved", "form", (form, { detail }) => {
  findAll("[name=shown]", form).forEach((mark, index) => (mark.value = detail.shown[index]));
});

// htmx would queue a second submission behind the first, and create the thing twice.
document.addEventListener("htmx:confirm", (event) => {
  if (event.detail.elt.matches(":is(form, button).htmx-request")) event.preventDefault();
});

on("keydown", "form :is(textarea, input)", (field, event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  const choice = field.dataset.submitWith;
  const button = find(choice ? `button[value="${choice}"]` : "button.primary", field.form);
  (button ?? find("button[type=submit]", field.form))?.click();
});

// A single-choice question takes one answer, so typing an answer clears the chosen option.
on("input", ".question-card textarea", (field) => {
  for (const radio of findAll(`input[type=radio][name="${field.name}"]`, field.form)) radio.checked = false;
});

// The second click of a double click can land on whatever the first one put in that place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[hx-post], [hx-delete]")?.matches("button")) event.stopPropagation();
}, { capture: true });
