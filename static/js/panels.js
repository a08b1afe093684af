// Keeps the side panels in step with the task, with one request at a time for each.

import { resetView, view } from "./diff.js";
import { find, findAll, when } from "./dom.js";
import { patch } from "./patch.js";
import { request } from "./requests.js";

const PAUSE_MS = 150;
const stale = new WeakSet();
const busy = new WeakSet();

async function refresh(panel) {
  stale.add(panel);
  if (busy.has(panel)) return;
  busy.add(panel);
  while (stale.delete(panel) && panel.isConnected) {
    const html = await request(`${panel.dataset.liveUrl}?${view}`).catch(() => null); // "connected" tries again
    if (html && panel.isConnected) show(html);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  busy.delete(panel);
}

function show(html) {
  patch(html);
  const count = Number(find("[data-files]")?.dataset.files);
  for (const badge of findAll("[data-file-count]")) badge.textContent = count || "";
}

function refreshAll() {
  // The diff's count shows on its tab, so it is kept fresh even while hidden.
  const wanted = ["diff", find("#task")?.dataset.pane];
  findAll("[data-live-url]").filter((panel) => wanted.includes(panel.dataset.panel)).forEach(refresh);
}

when("view", resetView);
for (const name of ["view", "pane", "worktree", "connected"]) when(name, refreshAll);
// The person may have been editing the worktree elsewhere.
addEventListener("focus", refreshAll);
