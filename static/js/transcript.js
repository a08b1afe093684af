// Follows the tail while the reader is at the bottom, and loads more pages at either end.

import { activate, find, make, on, parse, when } from "./dom.js";
import { linkFiles } from "./file_links.js";
import { patchHeld } from "./patch.js";
import { request } from "./requests.js";
import { toastFault } from "./toasts.js";
import { foldRuns } from "./tool_runs.js";

const NEAR_BOTTOM_PX = 40;
const NEAR_END_PX = 600;
const MOST_KEPT = 300;

let pane;
let following = true;
let lastTop = 0;
let loading = null;

const resizes = new ResizeObserver(() => {
  if (following) {
    dropOldest();
    followLatest();
  }
  loadMoreIfNear();
});

/** Drops the oldest messages, so that a long turn cannot fill memory. Scrolling reloads them. */
function dropOldest() {
  const list = find("ol", pane);
  if (list.childElementCount <= MOST_KEPT || !getSelection().isCollapsed) return;
  const dropped = [...list.children].slice(0, -MOST_KEPT / 2);
  if (dropped.some((item) => item.matches(":focus-within, :has(textarea)"))) return;
  const before = dropped.at(-1).nextElementSibling.dataset.order;
  const more = make("li", "more", "Loading earlier messages…");
  Object.assign(more.dataset, { more: before, older: `${list.dataset.pages}?before=${before}` });
  dropped.forEach((item) => item.remove());
  list.prepend(more);
}

export function followLatest() {
  // Opened at an old message, the page does not hold the latest ones.
  if (find("[data-newer]", pane)) return location.assign(location.pathname);
  pane.scrollTop = pane.scrollHeight;
  lastTop = pane.scrollTop;
  setFollowing(true);
}

function setFollowing(value) {
  following = value;
  find("[data-to-latest]").hidden = value;
}

function onScroll() {
  if (!pane.clientHeight) return; // hidden behind another pane
  // Growing content also moves the bottom away, but only the reader moves up.
  if (belowTheScreen() < NEAR_BOTTOM_PX && !find("[data-newer]", pane)) setFollowing(true);
  else if (pane.scrollTop < lastTop) setFollowing(false);
  lastTop = pane.scrollTop;
  loadMoreIfNear();
}

const belowTheScreen = () => pane.scrollHeight - pane.scrollTop - pane.clientHeight;

async function loadMoreIfNear(isAsked) {
  if (!pane?.clientHeight || loading?.isConnected) return;
  const older = pane.scrollTop < NEAR_END_PX && find("[data-older]", pane);
  const more = older || (belowTheScreen() < NEAR_END_PX && find("[data-newer]", pane));
  if (!more) return;
  // Folded calls take no room, so filling the screen could otherwise load the whole transcript.
  const mayNeverFill = older && older.parentElement.childElementCount > MOST_KEPT / 2 && (following || older.nextElementSibling.matches(".tool-run"));
  if (mayNeverFill && isAsked !== true) return older.replaceChildren(make("button", "button quiet", "Show earlier messages"));
  loading = more;
  const html = await request(more.dataset.older ?? more.dataset.newer).catch(toastFault);
  loading = null;
  if (!html || !more.isConnected) return;
  const fromBottom = pane.scrollHeight - pane.scrollTop;
  more.replaceWith(parse(html));
  foldRuns(find("ol", pane), following);
  if (older) pane.scrollTop = pane.scrollHeight - fromBottom;
  else patchHeld();
  activate(pane);
  if (older) loadMoreIfNear(); // a page of folded calls changes no size
}

function show(message) {
  message.classList.add("wanted");
  find("details", message)?.toggleAttribute("open", true);
  message.scrollIntoView({ block: message.offsetHeight > pane.clientHeight ? "start" : "center" });
  lastTop = pane.scrollTop;
  setFollowing(false);
  const words = new URLSearchParams(location.search).get("words");
  if (words) import("./matches.js").then(({ markMatches }) => markMatches(message, words));
}

when("view", () => {
  resizes.disconnect();
  pane = find("#transcript");
  if (!pane) return;
  const wanted = find(`#message-${pane.dataset.wanted}`);
  if (wanted) show(wanted);
  else if (find("[data-newer]", pane)) setFollowing(false);
  else followLatest();
  pane.addEventListener("scroll", onScroll, { passive: true });
  resizes.observe(pane);
  resizes.observe(pane.firstElementChild);
});
when("connected", loadMoreIfNear);

on("click", "[data-to-latest]", followLatest);
// Stop following when a card is expanded, so that it stays under the pointer.
on("click", "#transcript :is(details:not([open]) > summary, .tool-run)", () => {
  if (pane.scrollHeight > pane.clientHeight) setFollowing(false);
});

when("content", () => {
  if (!pane?.isConnected) return;
  foldRuns(find("ol", pane), following);
  linkFiles(pane);
});
on("click", "#transcript [data-older]", () => {
  setFollowing(false);
  loadMoreIfNear(true);
});
