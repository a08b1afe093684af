// Sends messages through an outbox in localStorage. A message leaves the outbox only once the
// server has accepted or refused it, and its idempotency key makes a retry safe.

import { failedUploads, filesSettled, justUploaded, removed } from "./attachments.js";
import { find, findAll, make, on, when } from "./dom.js";
import { forgetDrafts, returnToDraft } from "./drafts.js";
import { newKey, request } from "./requests.js";
import { forget, keysStartingWith, recall, remember } from "./storage.js";
import { toastError } from "./toasts.js";
import { followLatest } from "./transcript.js";

const RETRY_MS = 2000;
const TIMEOUT_MS = 10000;
const REFUSALS = [400, 404, 409, 413, 500, 507];

const outbox = () => keysStartingWith("outbox:").map((key) => ({ key, ...recall(key) }));
let sending = false;
let stalled = null; // the failure that holds the outbox up
let retry;

on("submit", ".composer", async (form, event) => {
  event.preventDefault();
  const field = form.elements.text;
  // The message enters the outbox only after its uploads finish. Until then its text stays in the
  // draft, read-only.
  if (field.readOnly) return;
  field.readOnly = true;
  const failedBefore = failedUploads;
  await filesSettled();
  field.readOnly = false;
  if (failedUploads > failedBefore) return; // the text may make no sense without its file
  const attachments = attachmentsToSend(form);
  if (!field.value.trim() && !attachments.length) return;
  const key = `outbox:${newKey()}`;
  remember(key, { url: form.dataset.sendTo, text: field.value, attachments, draft: field.dataset.draft });
  field.value = "";
  forgetDrafts(form);
  if (form.isConnected) followLatest();
  sendAll();
});

/** The ids of the composer's attachments, except those that a message in the outbox has. */
function attachmentsToSend(form) {
  const shown = findAll("[data-attachment]", form).map((chip) => Number(chip.dataset.attachment));
  const ids = new Set([...shown, ...(justUploaded.get(form.dataset.uploadTo) ?? [])]);
  justUploaded.delete(form.dataset.uploadTo);
  const taken = outbox().flatMap((entry) => entry.attachments);
  return [...ids].filter((id) => !taken.includes(id) && !removed.has(id));
}

on("keydown", ".composer textarea", (field, event) => {
  const modified = event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;
  const hasKeyboard = matchMedia("(hover: hover)").matches;
  const isComposing = event.isComposing || event.keyCode === 229; // Safari sets only keyCode
  if (event.key === "Enter" && hasKeyboard && !modified && !isComposing) {
    event.preventDefault();
    field.form.requestSubmit();
  }
});

async function sendAll() {
  show();
  if (sending) return;
  sending = true;
  clearTimeout(retry);
  for (let next; (next = outbox()[0]); ) {
    stalled = await send(next);
    show();
    if (stalled) {
      retry = setTimeout(sendAll, RETRY_MS);
      break;
    }
  }
  sending = false;
}

/** Returns null once the server has accepted or refused the message, or else the failure. */
async function send({ key, url, text, attachments, draft }) {
  try {
    await request(url, {
      method: "POST",
      body: JSON.stringify({ text, attachments, idempotencyKey: key }),
      headers: { "Content-Type": "application/json" },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
  } catch (failure) {
    if (!REFUSALS.includes(failure.status)) return failure;
    if (recall(key)) returnToDraft(draft, text);
    toastError(failure);
  }
  forget(key);
  return null;
}

function progress() {
  if (!stalled) return "Sending…";
  return [401, 403].includes(stalled.status) ? "Reload the page to send it" : "Sends when back online";
}

function show() {
  const url = find(".composer")?.dataset.sendTo;
  const rows = outbox().filter((entry) => entry.url === url).map(({ text }) => {
    const row = make("li", "queued-line");
    row.append(make("span", "clip", text), make("small", "", progress()));
    return row;
  });
  find("#outbox")?.replaceChildren(...rows);
}

when("view", sendAll);
when("connected", sendAll);

// It loads as the field gets the focus. If the server is away just then, the field has no menu.
const completions = () => import("./completions.js").catch(() => null);
on("focusin", "[data-completions]", completions);
on("input", "[data-completions]", async (field, { isTrusted, inputType }) => {
  if (find(".completions") || (isTrusted && inputType && /[/@]/.test(field.value))) (await completions())?.offer(field);
});
on("keydown", "[data-completions]", async (field, { key }) => {
  const step = { ArrowUp: 1, ArrowDown: -1 }[key];
  const beyondTheCaret = step > 0 ? field.value.slice(0, field.selectionStart) : field.value.slice(field.selectionEnd);
  if (step && !beyondTheCaret.includes("\n")) (await completions())?.recall(field, step);
});

// A queued message's editor comes from the server, once that has stopped the message from running.
let editorToFocus = null;
on("click", "[hx-post$='/hold']", (button) => (editorToFocus = `#edit-${button.closest("li").id} textarea`));
when("content", () => {
  const editor = editorToFocus && find(editorToFocus);
  if (!editor) return;
  editorToFocus = null;
  editor.focus();
});
