// The drawer shows the shells and the services of one place: the open task's worktree, or else the
// project's checkout.

import { find, findAll, on, when } from "./dom.js";
import { patch } from "./patch.js";
import { request } from "./requests.js";
import { Screen } from "./screen.js";
import { recall, remember } from "./storage.js";
import { toastError } from "./toasts.js";

const drawer = find("#drawer");
const tabs = () => find("#drawer-tabs");
const grip = find(".drawer-grip");

let screen = null;
let latest;

const wantedTab = () => sessionStorage.getItem(`tab:${tabs().dataset.place}`);
const wantTab = (name) => sessionStorage.setItem(`tab:${tabs().dataset.place}`, name);

export async function toggle(tab) {
  if (!drawer.hidden && !tab) return hide();
  await reopen();
  if (tab) wantTab(tab);
  if (tab || find("[data-tab]", drawer)?.dataset.shell || wantedTab()?.startsWith("service")) showTab();
  else if (!find("[data-new-shell]:disabled", drawer)) newShell();
  screen?.focus();
}

export async function reopen() {
  drawer.hidden = false;
  sessionStorage.setItem("drawer", "open");
  resize(recall("drawer-height") ?? 38);
  await refresh();
}

function hide() {
  drawer.hidden = true;
  sessionStorage.removeItem("drawer");
  show(null);
}

async function refresh() {
  if (drawer.hidden) return;
  const query = new URLSearchParams({ project: document.body.dataset.project, task: find("[data-selected-task]")?.dataset.selectedTask ?? "" });
  const asked = (latest = request(`${drawer.dataset.tabsUrl}?${query}`).catch(() => null));
  const html = await asked;
  // The first answer is used even if a later one is coming, since opening the drawer waits for it.
  if (!html || (asked !== latest && tabs().dataset.place) || drawer.hidden) return;
  patch(html);
  if (screen?.key !== "new") showTab();
}

function showTab() {
  const buttons = findAll("[data-tab]", drawer);
  const chosen = buttons.find((each) => each.dataset.tab === wantedTab()) ?? buttons[0];
  for (const button of buttons) button.parentElement.ariaCurrent = button === chosen ? "true" : null;
  for (const controls of findAll("[data-for]", drawer)) controls.hidden = controls.dataset.for !== chosen?.dataset.tab;
  const { shell, service } = chosen?.dataset ?? {};
  if (shell) show(shell, `/terminal?shell=${shell}`);
  else show(service && `log-${service}`, `/service-log?service=${service}`);
}

function show(key, url) {
  if (screen?.key === key) return;
  screen?.dispose();
  screen = key ? new Screen(find(".screens"), key, url, { onShell, onEnd, previewHost: tabs().dataset.previewHost }) : null;
}

export async function resumeSession() {
  await reopen();
  newShell("&resumes=1");
}

function newShell(options = "") {
  show(null);
  show("new", `/terminal?${tabs().dataset.query}${options}`);
  screen.focus();
}

function onShell(id) {
  wantTab(`shell-${id}`);
  refresh();
}

function onEnd(message) {
  if (message) toastError({ message });
  show(null);
  refresh();
}

on("click", "[data-new-shell]", () => newShell());
on("click", "[data-tab]", (button) => {
  wantTab(button.dataset.tab);
  showTab();
  screen?.focus();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => screen?.recolour());
drawer.addEventListener("htmx:afterRequest", refresh);
// "tasks", because the open task may have gained or lost its worktree.
for (const name of ["view", "tasks", "services", "connected"]) when(name, refresh);

// The keyboard of a phone stays up only while the terminal keeps the focus.
on("pointerdown", "[data-sends]", (_, event) => event.preventDefault());
on("click", "[data-sends]", (button) => screen?.press(button));

function resize(percent) {
  const height = Math.min(Math.max(percent, grip.ariaValueMin), grip.ariaValueMax);
  drawer.style.setProperty("--height", `${height}dvh`);
  grip.ariaValueNow = Math.round(height);
  remember("drawer-height", height);
}

grip.addEventListener("pointerdown", (event) => grip.setPointerCapture(event.pointerId));
grip.addEventListener("pointermove", (event) => {
  if (grip.hasPointerCapture(event.pointerId)) resize(100 * (1 - event.clientY / innerHeight));
});
grip.addEventListener("keydown", ({ key }) => resize(Number(grip.ariaValueNow) + ({ ArrowUp: 4, ArrowDown: -4 }[key] ?? 0)));
