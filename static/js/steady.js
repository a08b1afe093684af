// An action button ignores taps for a moment after it appears, moves or changes what it does. Such
// a tap was aimed at what was there before: it is the second of a double tap, or it began just as a
// live update arrived.

import { findAll, when } from "./dom.js";
import { toast } from "./toasts.js";

const HOLD_MS = 600;
const MOVED_PX = 8;
const ACTING = "button:is([hx-post], [hx-delete], [data-retry]), form:is([hx-post], [data-decide]) button[type=submit]";

const releases = new WeakMap();
let before = null;
let lastTap = null;

/** What a press would do, and to what. */
function meaningOf(button) {
  const { form } = button;
  const sent = form ? findAll("[type=hidden]:not([name=idempotency_key], [name=shown])", form).map((each) => each.value) : [];
  const routes = [button, form].flatMap((each) => ["hx-post", "hx-delete", "hx-vals", "data-decide"].map((name) => each?.getAttribute(name)));
  return JSON.stringify([button.textContent, button.value, routes, sent, button.closest("[data-submission]")?.dataset.submission]);
}

// Do not measure a button in content that the browser has skipped: that would force its layout.
const boxOf = (button) => (button.checkVisibility({ contentVisibilityAuto: true }) ? button.getBoundingClientRect() : null);
const survey = () => findAll(ACTING).map((button) => ({ button, meaning: meaningOf(button), box: boxOf(button) }));
const isNear = (one, other) => !one || !other || Math.hypot(one.x - other.x, one.y - other.y) <= MOVED_PX;

function hold(button) {
  button.ariaDisabled = "true";
  clearTimeout(releases.get(button));
  releases.set(button, setTimeout(() => (button.ariaDisabled = null), HOLD_MS));
}

export const holdButtonsIn = (element) => findAll(ACTING, element).forEach(hold);

/** Call before a live update. Patches that arrive together count as one update. */
export function watchButtons() {
  if (before) return;
  before = survey();
  queueMicrotask(() => {
    const earlier = before;
    before = null;
    for (const { button, meaning, box } of survey()) {
      if (!earlier.some((each) => each.meaning === meaning && isNear(each.box, box))) hold(button);
    }
  });
}

/** Whether a press of this button is to be ignored. If so, shows a toast that says why. */
export function refusesPress(button) {
  if (!button?.ariaDisabled) return false;
  toast("That button had only just moved there, so nothing was done.");
  return true;
}

addEventListener("click", (event) => {
  if (!event.detail) return; // a key acts on the focus, wherever that has moved to
  const button = event.target.closest(ACTING);
  if (refusesPress(button)) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    lastTap = { x: event.x, y: event.y, at: performance.now(), meaning: button && meaningOf(button) };
  }
}, { capture: true });

// What a tap itself brings up, such as a dialog or the rest of a list, may put a button under it.
when("content", () => {
  if (!lastTap || performance.now() - lastTap.at > HOLD_MS) return;
  const button = document.elementFromPoint(lastTap.x, lastTap.y)?.closest(ACTING);
  if (button && meaningOf(button) !== lastTap.meaning) hold(button);
});
