// The draggable divider and the collapsing task list, both remembered.

import { find, on, when } from "./dom.js";
import { recall, remember } from "./storage.js";

const STEP = 2;

function resize(divider, percent) {
  const width = Math.min(Math.max(percent, divider.ariaValueMin), divider.ariaValueMax);
  divider.parentElement.style.setProperty("--chat-width", `${width}%`);
  divider.ariaValueNow = Math.round(width);
  remember("chat-width", width);
}

on("pointerdown", ".splitter", (divider, event) => {
  event.preventDefault();
  divider.setPointerCapture(event.pointerId);
});
on("pointermove", ".splitter", (divider, event) => {
  if (!divider.hasPointerCapture(event.pointerId)) return;
  const box = divider.parentElement.getBoundingClientRect();
  resize(divider, (100 * (event.clientX - box.left)) / box.width);
});
on("keydown", ".splitter", (divider, { key }) => {
  const step = { ArrowLeft: -STEP, ArrowRight: STEP }[key];
  if (step) resize(divider, Number(divider.ariaValueNow) + step);
});
on("dblclick", ".splitter", (divider) => resize(divider, 50));

when("view", () => {
  const divider = find(".splitter");
  if (divider) resize(divider, recall("chat-width") ?? 50);
  // Hide the list only beside a task. On a project's own page it is the main content.
  document.body.classList.toggle("list-hidden", Boolean(divider && recall("list-hidden")));
});

on("click", "[data-toggle-list]", () => {
  remember("list-hidden", document.body.classList.toggle("list-hidden"));
});

// The terminal is large, so it loads on first use.
const drawer = () => import("./drawer.js");
on("click", "[data-drawer]", async (button) => (await drawer()).toggle(button.dataset.drawer));
on("click", "[data-resume]", async () => (await drawer()).resumeSession());
document.addEventListener("keydown", async (event) => {
  if (event.ctrlKey && event.key === "`" && find("#drawer")) (await drawer()).toggle();
}, { capture: true });
if (sessionStorage.getItem("drawer") && find("#drawer")) drawer().then(({ reopen }) => reopen());

on("click", "[data-reload-preview]", (button) => {
  const frame = find("iframe", button.closest(".panel, section"));
  frame.src = frame.getAttribute("src");
});
