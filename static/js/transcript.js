// Follows the tail while the reader is at the bottom, and loads older pages at the top.

import { activate, find, on, parse, when } from "./dom.js";
import { request } from "./requests.js";

const NEAR_BOTTOM_PX = 40;
const NEAR_TOP_PX = 600;

let pane;
let following = true;
let lastTop = 0;
let loading = null;

const resizes = new ResizeObserver(() => {
  if (following) followLatest();
  loadOlderIfNear();
});

export function followLatest() {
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
  if (pane.scrollHeight - pane.scrollTop - pane.clientHeight < NEAR_BOTTOM_PX) setFollowing(true);
  else if (pane.scrollTop < lastTop) setFollowing(false);
  lastTop = pane.scrollTop;
  loadOlderIfNear();
}

async function loadOlderIfNear() {
  const more = pane && find("[data-older]", pane);
  if (!more || more === loading || !pane.clientHeight || pane.scrollTop > NEAR_TOP_PX) return;
  loading = more;
  const html = await request(more.dataset.older).catch(() => null);
  loading = null;
  if (!html || !more.isConnected) return;
  const fromBottom = pane.scrollHeight - pane.scrollTop;
  more.replaceWith(parse(html));
  pane.scrollTop = pane.scrollHeight - fromBottom;
  activate(pane);
}

when("view", () => {
  resizes.disconnect();
  pane = find("#transcript");
  if (!pane) return;
  followLatest();
  pane.addEventListener("scroll", onScroll, { passive: true });
  resizes.observe(pane);
  resizes.observe(pane.firstElementChild);
});
when("connected", loadOlderIfNear);

on("click", "[data-to-latest]", followLatest);
// A card that opens must stay under the pointer.
on("click", "#transcript details:not([open]) > summary", () => {
  if (pane.scrollHeight > pane.clientHeight) setFollowing(false);
});
