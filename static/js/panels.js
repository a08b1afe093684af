// Keeps the side panels in step with the task.

import { resetView, view } from "./diff.js";
import { find, findAll, when } from "./dom.js";
import { refresh } from "./live.js";
import { request } from "./requests.js";

const urlOf = (panel) => `${panel.dataset.liveUrl}?${view}${panel.dataset.files ? "" : "&first=on"}`;

when("content", () => {
  const count = Number(find("[data-panel=diff][data-files]")?.dataset.files);
  for (const badge of findAll("[data-file-count]")) badge.textContent = count || "";
});

// Tell the server which diff the person has had in front of them.
let lastLook;
function noteLook() {
  const panel = find("[data-look]");
  if (!panel || panel.dataset.look === lastLook || document.hidden || !panel.checkVisibility()) return;
  lastLook = panel.dataset.look;
  request(lastLook, { method: "POST" }).catch(() => (lastLook = null));
}
for (const name of ["content", "pane"]) when(name, noteLook);

function refreshAll() {
  // The diff's count shows on its tab, so it is kept fresh even while hidden.
  const wanted = ["diff", find("#task")?.dataset.pane];
  for (const panel of findAll("[data-live-url]")) if (wanted.includes(panel.dataset.panel)) refresh(panel, urlOf);
}

when("view", resetView);
for (const name of ["view", "pane", "worktree", "connected"]) when(name, refreshAll);
// The person may have been editing the worktree elsewhere.
addEventListener("focus", refreshAll);
