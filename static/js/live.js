// An element refetches itself on the events that its data-live names, from its data-url or else the
// page's URL.

import { find, findAll, on, when } from "./dom.js";
import { patch } from "./patch.js";
import { request } from "./requests.js";
import { toastFault } from "./toasts.js";

const PAUSE_MS = 150;
const stale = new WeakSet();
const fetching = new Map();

const urlOf = (element) => element.dataset.url ?? location.href;

/** One request at a time for each element, and always one more after the last call. */
export async function refresh(element, url = urlOf) {
  stale.add(element);
  if (fetching.has(element)) return;
  while (stale.delete(element) && element.isConnected) {
    const asked = url(element);
    fetching.set(element, new AbortController());
    // If no answer comes, "connected" tries again.
    const html = await request(asked, { signal: fetching.get(element).signal }).catch(toastFault);
    if (element.hasAttribute("data-held") || asked !== url(element)) stale.add(element);
    else if (html && element.isConnected) patch(html);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  fetching.delete(element);
}

for (const name of ["tasks", "suggestions", "writeups", "chains", "services", "checks", "queue", "worktree", "pane"]) {
  when(name, () => findAll(`[data-live~="${name}"]`).forEach((element) => refresh(element)));
}

when("connected", () => {
  // A request that went out on the dead connection would never end.
  for (const pending of fetching.values()) pending.abort();
  findAll("[data-live]").forEach((element) => refresh(element));
});

function setParam(control) {
  const element = control.closest("[data-live]") ?? find("#main [data-live]");
  const url = new URL(urlOf(element), location);
  if (control.value) url.searchParams.set(control.dataset.param, control.value);
  else url.searchParams.delete(control.dataset.param);
  if (element.dataset.url) element.dataset.url = url;
  else history.replaceState(null, "", url);
  refresh(element);
}

on("click", "button[data-param]", setParam);
on("input", ":is(input, select)[data-param]", setParam);
