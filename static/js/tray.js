// Marks the suggestions that came since the tray was last on screen. The marks last as long as the
// page, so that none vanishes while it is being read.

import { find, findAll, when } from "./dom.js";
import { recall, remember } from "./storage.js";

const key = `tray-seen:${document.body.dataset.project}`;
const seenBefore = recall(key) ?? 0;

const observer = new IntersectionObserver((entries) => {
  if (document.hidden || !entries.some((entry) => entry.isIntersecting)) return;
  remember(key, Math.max(recall(key), ...findAll("[data-suggestion]").map((each) => each.dataset.suggestion)));
});

function mark() {
  for (const card of findAll("[data-suggestion]")) find("[data-new]", card).hidden = card.dataset.suggestion <= seenBefore;
  observer.disconnect();
  findAll("[data-tray]").forEach((tray) => observer.observe(tray));
}

when("content", mark);
document.addEventListener("visibilitychange", mark);
