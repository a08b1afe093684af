// Sends a decision on a review. Each click has a key of its own, and Retry sends that key again,
// so a decision whose reply was lost is never applied twice.

import { announce, find, findAll, on, when } from "./dom.js";
import { forgetDrafts, returnToDraft } from "./drafts.js";
import { newKey, request } from "./requests.js";

const TIMEOUT_MS = { merge: 660000 };
const MOVED_ON = ["not_found", "version_conflict", "revision_changed", "source_changed", "request_expired", "idempotency_conflict", "invalid_transition"];

const attempts = new WeakMap();
const controlsOf = (element) => element.closest("[data-actions-url]");

on("submit", "[data-decide]", (form, event) => {
  event.preventDefault();
  const { submission, version } = controlsOf(form).dataset;
  const reason = form.elements.reason?.value.trim() || form.dataset.defaultReason;
  if (form.elements.reason && !reason) return form.elements.reason.focus();
  const decision = { action: form.dataset.decide, submissionId: Number(submission), expectedVersion: Number(version), reason };
  send(form, { ...decision, idempotencyKey: newKey() });
});

async function send(form, decision) {
  const controls = controlsOf(form);
  if (!controls || form.classList.contains("htmx-request")) return;
  const outcome = find("[data-outcome]", controls);
  attempts.set(outcome, () => send(form, decision));
  outcome.hidden = true;
  form.classList.add("htmx-request");
  const answer = await request(controls.dataset.actionsUrl, {
    method: "POST",
    body: JSON.stringify(decision),
    signal: AbortSignal.timeout(TIMEOUT_MS[decision.action] ?? 30000),
  }).catch((failure) => failure);
  form.classList.remove("htmx-request");
  if (!(answer instanceof Error)) {
    if (form.elements.reason?.value.trim() === decision.reason) form.reset();
    return forgetDrafts(form);
  }
  // If a newer revision replaced the form and the feedback was refused, move it to the composer.
  const composer = find(".composer textarea");
  if (!form.isConnected && answer.status && composer && find("textarea", form)) returnToDraft(composer.dataset.draft, decision.reason);
  // The review panel shows merge failures itself.
  if (!answer.code?.startsWith("merge_")) showFailure(outcome, answer);
}

function showFailure(outcome, { status, code, message }) {
  const hasMovedOn = [404, 409].includes(status) && MOVED_ON.includes(code);
  const text = hasMovedOn ? message : `Status ${status}. ${message}`;
  find("[data-text]", outcome).textContent = status ? text : "Unknown result. No reply came, so it may or may not have been recorded.";
  find("[data-doubt]", outcome).hidden = Boolean(status);
  find("[data-enables]", outcome).checked = false;
  Object.assign(find("[data-retry]", outcome), { hidden: hasMovedOn, disabled: !status });
  outcome.hidden = false;
}

// Hide Retry once the text is edited, since it would send the old text.
on("input", "[data-decide] textarea", (field) => (find("[data-outcome]", controlsOf(field)).hidden = true));
// When switching revisions, keep a draft with its form instead of moving it to the composer.
on("click", "[data-drops]", () => findAll("[data-decide]").forEach((form) => form.toggleAttribute("data-draft-stays", true)));

on("change", "[data-enables]", (box) => (find("button", box.closest(".acknowledged")).disabled = !box.checked));
on("click", "[data-retry]", (button) => attempts.get(button.closest("[data-outcome]"))());
on("click", "[data-dismiss]", (button) => {
  button.closest("[data-outcome]").hidden = true;
  ["worktree", "tasks"].forEach(announce);
});

on("click", "[data-compose]", (button) => {
  const composer = find(".composer textarea");
  if (!composer.checkVisibility()) find("[data-show-pane=chat]").click();
  if (button.dataset.compose) returnToDraft(composer.dataset.draft, button.dataset.compose);
  composer.focus();
});

// Arriving from the Work Center, the reader starts at the summary.
let isArriving = new URLSearchParams(location.search).has("reviewRequestId");
when("content", () => {
  const [heading] = isArriving ? findAll("[data-review-heading]") : [];
  heading?.focus();
  isArriving &&= !heading;
});
