// Keeps the person aware of what needs them: the tab's title, and the browser's notifications.

import { find, findAll, on, when } from "./dom.js";
import { request } from "./requests.js";
import { forget, recall, remember } from "./storage.js";
import { isLeader } from "./stream.js";

const PRESENCE_MS = 10000;
const MOST_REMEMBERED = 300;

const otherTabs = new BroadcastChannel(`${document.body.dataset.storage}:needs`);
const permission = () => (isSecureContext && window.Notification?.permission) || "unavailable";
const openTask = () => Number(find("#task")?.dataset.task);

let pageTitle = document.title;
let count = 0;
let shownNeeds;
let markedSeen;
let presentAt = 0;

function showTitle() {
  const task = find(".task-head h1")?.textContent;
  if (task) pageTitle = `${task} · Orchestrator`;
  document.title = count ? `${count} need${count === 1 ? "s" : ""} you · ${pageTitle}` : pageTitle;
}

otherTabs.onmessage = ({ data }) => {
  if (document.hidden) count = data;
  showTitle();
};

when("content", () => {
  const pill = find("#needs").dataset;
  if (pill.count + pill.newest !== shownNeeds) {
    const isFirst = shownNeeds === undefined;
    shownNeeds = pill.count + pill.newest;
    otherTabs.postMessage((count = Number(pill.count)));
    // Do not notify of the needs that the page loaded with: they are already on screen.
    if (isFirst || isLeader) takeNews(JSON.parse(pill.newest)).filter(() => !isFirst).forEach(notify);
  }
  showTitle();
  markSeen();
});

function takeNews(needs) {
  const known = recall("notified") ?? [];
  const news = needs.filter(({ key }) => !known.includes(key));
  remember("notified", [...known, ...news.map(({ key }) => key)].slice(-MOST_REMEMBERED));
  return news;
}

function notify({ key, title, body, url, task }) {
  if (permission() !== "granted" || (task && task === recall("viewing"))) return;
  try {
    new Notification(title, { body, tag: key }).onclick = ({ target }) => {
      window.focus();
      location.assign(url);
      target.close();
    };
  } catch {
    // Phones let only a service worker notify. Apprise covers them.
  }
}

function markSeen() {
  const url = find("[data-unseen]")?.dataset.unseen;
  if (!url || url === markedSeen || document.hidden) return;
  markedSeen = url;
  request(url, { method: "POST" }).catch(() => (markedSeen = null));
}

function noteViewing({ type }) {
  if (type !== "pagehide" && !document.hidden && document.hasFocus()) remember("viewing", openTask() || null);
  else if (recall("viewing") === openTask()) forget("viewing");
}

when("view", noteViewing);
for (const type of ["focus", "blur", "pagehide", "visibilitychange"]) addEventListener(type, noteViewing);
document.addEventListener("visibilitychange", markSeen);

// Report presence while this tab can alert the person, so that the server sends no notifications to
// their other devices.
when("heard", () => {
  const canTell = !document.hidden || (permission() === "granted" && matchMedia("(hover: hover)").matches);
  if (!canTell || Date.now() - presentAt < PRESENCE_MS) return;
  presentAt = Date.now();
  request("/presence", { method: "POST" }).catch(() => {});
});

const STATES = {
  granted: "This browser notifies you, except of the task that you are looking at.",
  denied: "This browser blocks notifications. Allow them in its settings for this site.",
  unavailable: "A browser can notify you only over HTTPS, or on localhost.",
};

function showPermission() {
  for (const button of findAll("[data-allow-notifications]")) button.hidden = permission() !== "default";
  for (const note of findAll("[data-notification-state]")) note.textContent = STATES[permission()] ?? "";
}

when("view", showPermission);
on("click", "[data-allow-notifications]", () => Notification.requestPermission().then(showPermission));
