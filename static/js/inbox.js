// The Work Center's dense rows. Only the chosen one is opened, which at first is the top one.

import { find, findAll, on, when } from "./dom.js";

let chosenId;

function markChosen() {
  const rows = findAll(".dense > .need");
  const chosen = rows.find((row) => row.id === chosenId) ?? rows[0];
  for (const row of rows) row.classList.toggle("chosen", row === chosen);
}

function choose(row) {
  chosenId = row.id;
  markChosen();
}

// A pointer chooses only once its click is over, so that nothing moves between press and release.
let isPressing = false;
for (const type of ["pointerdown", "click", "keydown"]) addEventListener(type, () => (isPressing = type === "pointerdown"), { capture: true });
on("focusin", ".need", (row) => isPressing || choose(row));
on("click", ".need", (row, { target }) => target.closest("header :is(a, button, summary)") || choose(row));

on("keydown", "[data-enter-sends]", (field, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  event.preventDefault();
  find("[type=submit]", field.form).click();
});

when("content", markChosen);
markChosen();
