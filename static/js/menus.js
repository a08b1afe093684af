// A menu is a <details>. It closes on a choice, on a click elsewhere and on Escape.

import { find, findAll, on } from "./dom.js";

const itemsOf = (menu) => findAll(".menu-list :is(button:enabled, a)", menu).filter((item) => item.checkVisibility());

document.addEventListener("click", ({ target }) => {
  for (const menu of findAll(".menu[open]")) {
    // Close after the click is handled: htmx forgets the pressed button once it loses the focus.
    if (!menu.contains(target) || target.closest(".menu-list :is(button, a)")) setTimeout(close, 0, menu);
  }
});

function close(menu) {
  if (menu.contains(document.activeElement)) find("summary", menu).focus();
  menu.open = false;
}

document.addEventListener("toggle", ({ target }) => {
  if (target.matches(".menu[open]")) itemsOf(target)[0]?.focus();
}, { capture: true });

on("keydown", ".menu[open]", (menu, event) => {
  const items = itemsOf(menu);
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  if (step) items.at((items.indexOf(event.target) + step) % items.length)?.focus();
  else if (event.key === "Escape") close(menu);
  else return;
  event.preventDefault();
});
