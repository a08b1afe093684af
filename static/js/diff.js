// Keeps the Diff tab in step with the worktree, one request at a time.

import { find, findAll, when } from "./dom.js";
import { patch } from "./patch.js";
import { request } from "./requests.js";

const PAUSE_MS = 300;

let busyWith = null;
let stale = false;

async function refresh() {
  const panel = find("[data-diff-url]");
  stale = true;
  if (!panel || panel === busyWith) return;
  busyWith = panel;
  while (stale && panel.isConnected) {
    stale = false;
    const html = await request(panel.dataset.diffUrl).catch(() => null); // "connected" tries again
    if (html && panel.isConnected) show(panel, html);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  if (busyWith === panel) busyWith = null;
}

function show(panel, html) {
  patch(html);
  const count = Number(panel.dataset.files);
  for (const badge of findAll("[data-file-count]")) badge.textContent = count || "";
}

for (const name of ["view", "worktree", "connected"]) when(name, refresh);
// The person may have been editing the worktree elsewhere.
addEventListener("focus", refresh);
