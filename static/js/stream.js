// The tab's one event stream. It is closed while the tab is hidden, because a browser allows only
// six connections to a host, and it resumes from its cursor, so nothing is missed. One tab, the
// leader, stays connected for all of them.

import { announce, find, when } from "./dom.js";
import { leaveIfLoggedOut } from "./login.js";
import { patch } from "./patch.js";

const SILENCE_MS = 10000; // the server pings every four seconds
const RETRY_MS = 1000;

let cursor = Number(document.body.dataset.cursor);
let source, timer;
let wasAway = false;
export let isLeader = false;

function connect() {
  close();
  if (document.hidden && !isLeader) return (wasAway = true);
  const task = find("#task")?.dataset.task ?? find("[data-follows]")?.dataset.follows ?? "";
  const query = new URLSearchParams({ project: document.body.dataset.project, task, after: cursor });
  source = new EventSource(`/stream?${query}`);
  source.onerror = lost;
  listen("ping", () => {});
  listen("patch", (pieces) => pieces.forEach(patch));
  listen("news", (names) => names.forEach(announce));
  listen("listed", ({ unlisted, taskIsGone }) => {
    for (const id of unlisted) find(`#row-${id}`)?.remove();
    // The tab that deleted or moved it is already on its way elsewhere.
    if (taskIsGone && !find("dialog[open]")) location.reload();
  });
  listen("reset", () => location.reload());
  timer = setTimeout(lost, SILENCE_MS);
}

function listen(name, handler) {
  source.addEventListener(name, (event) => {
    clearTimeout(timer);
    timer = setTimeout(lost, SILENCE_MS);
    handler(JSON.parse(event.data));
    if (event.lastEventId) cursor = Number(event.lastEventId);
    find("#connection").hidden = true;
    if (wasAway) announce("connected");
    wasAway = false;
    announce("heard");
  });
}

function close() {
  clearTimeout(timer);
  source?.close();
}

function lost() {
  close();
  wasAway = true;
  timer = setTimeout(connect, RETRY_MS);
  const banner = find("#connection");
  if (banner.hidden) find("[data-text]", banner).textContent = "Offline. This page may be stale; reconnecting…";
  banner.hidden = false;
  leaveIfLoggedOut();
}

when("view", () => {
  // The list and the task each have a cursor. Resume from the older, since replaying is harmless.
  cursor = Math.min(cursor, Number(find("#task")?.dataset.cursor ?? cursor));
  connect();
});
document.addEventListener("visibilitychange", connect);
addEventListener("beforeunload", () => source && (source.onerror = null));
addEventListener("online", connect);

// Plain HTTP has no Web Locks. There, hidden tabs catch up when they are shown.
navigator.locks?.request(`${document.body.dataset.storage}:leader`, () => {
  isLeader = true;
  if (document.hidden) connect();
  return new Promise(() => {});
});
