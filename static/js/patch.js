// Brings an element up to date without disturbing what the person is doing in it.

import { activate, find, findAll, on, parse } from "./dom.js";
import { forgetDrafts, returnToDraft } from "./drafts.js";
import { holdButtonsIn, watchButtons } from "./steady.js";
import { toast } from "./toasts.js";

const held = new Map();

const callbacks = {
  beforeNodeMorphed(current, next) {
    if (!(current instanceof Element)) return true;
    if (current.matches("textarea") && current.value === current.defaultValue && current.value !== next.defaultValue) current.value = current.defaultValue = next.defaultValue;
    if (current.matches("textarea, select, input:not([type=hidden])")) return false;
    // An element with data-keep has content of its own, which stays unless its source changes.
    if (!current.hasAttribute("data-keep") || current.id !== next.id) return true;
    if (next.dataset.load) current.dataset.load = next.dataset.load;
    return false;
  },
  beforeAttributeUpdated: (name, element) =>
    !["open", "hidden", "aria-disabled"].includes(name) && !(name === "class" && element.matches(".htmx-request, .chosen")),
  beforeNodeRemoved: rescueTypedText,
};

/** Replaces the element that has this HTML's id, or adds it to the list that it names. */
export function patch(html) {
  const next = parse(html).firstElementChild;
  const current = document.getElementById(next.id);
  if (current && holdsSelectedText(current)) return held.set(next.id, html);
  held.delete(next.id);
  const parent = document.getElementById(next.dataset.parent);
  if (parent && !current && Number(next.dataset.order) > find("[data-after]", parent)?.dataset.after) {
    return held.set(next.id, html); // until the reader has scrolled down to it
  }
  watchButtons();
  const refocus = focusKeeper();
  if (current && (!parent || (current.parentElement === parent && current.dataset.order === next.dataset.order))) {
    Idiomorph.morph(current, next, { callbacks });
    activate(document.getElementById(next.id));
  } else if (parent) {
    current?.remove();
    insert(next, parent);
  }
  refocus();
}

export const patchHeld = () => [...held.values()].forEach(patch);

let actedOn;
on("click", "[data-row] button", (button) => (actedOn = button.closest("[data-row]")));

/** Returns a function that refocuses the row, or the next if the person's action removed it. */
function focusKeeper() {
  const row = document.activeElement.closest("[data-row], [data-parent]");
  const rows = row && row === actedOn ? findAll("[data-row]") : [];
  const isTyping = document.activeElement.matches("textarea") && row !== actedOn;
  const heirs = isTyping ? [] : [row, ...rows.slice(rows.indexOf(row) + 1), ...rows.reverse()].map((each) => each?.id);
  return () => {
    if (!row || document.activeElement !== document.body) return;
    const heir = heirs.map((id) => document.getElementById(id)).find(Boolean);
    // A double key press must not act on two rows.
    if (heir && heir.id !== row.id) holdButtonsIn(heir);
    // Focus the row, not its buttons: the key that acted on the previous row may still be down.
    (heir?.matches("[data-row]") ? heir : heir?.querySelector("[data-task-link]"))?.focus({ preventScroll: true });
  };
}

/** Text in a form that is going away moves to its task's composer. */
function rescueTypedText(node) {
  const draft = node.closest?.("[data-rescues-to]")?.dataset.rescuesTo;
  if (!draft) return;
  for (const field of findAll("form:not(.htmx-request, [data-draft-stays]) textarea", node)) {
    if (field.value.trim() && field.value !== field.defaultValue) {
      returnToDraft(draft, field.value);
      toast("That no longer needs an answer. What you typed is in the task’s message box.");
    }
    forgetDrafts(field.form);
  }
}

function insert(element, list) {
  const order = Number(element.dataset.order);
  const more = list.querySelector(":scope > [data-more]");
  // It belongs to a page that has not loaded yet.
  if (more && order < Number(more.dataset.more)) return;
  const rank = (item) => Number(item.dataset.order ?? 0);
  const newestFirst = list.hasAttribute("data-newest-first");
  const follower = [...list.children].find((item) => (newestFirst ? rank(item) < order : rank(item) > order));
  list.insertBefore(element, follower ?? null);
  activate(element);
}

// Only a message's text is rewritten as it grows. A morph leaves other selections alone.
function holdsSelectedText(element) {
  const selection = getSelection();
  return element.matches(".message.assistant, .message.thinking") &&
    !selection.isCollapsed && selection.containsNode(element, true);
}

document.addEventListener("selectionchange", patchHeld);
