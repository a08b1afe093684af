// Small behaviours that a template asks for with a data attribute.

import { find, findAll, make, on, when } from "./dom.js";
import { toast } from "./toasts.js";

const byId = (id) => document.getElementById(id);

on("click", "[data-open]", (button) => byId(button.dataset.open).showModal());
on("click", "[data-clears]", (button) => byId(button.dataset.clears).replaceChildren());
on("click", "[data-fill]", (button) => {
  const field = byId(button.dataset.fill);
  field.value = button.value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
});

on("click", "[data-reveal]", (button) => {
  const element = byId(button.dataset.reveal);
  element.hidden = !element.hidden;
  (find("textarea, input", element) ?? element).focus();
});

// navigator.clipboard is missing over plain HTTP; this works everywhere.
on("click", "[data-copy]", (button) => {
  const holder = make("textarea", "unseen", button.dataset.copy);
  button.after(holder);
  holder.select();
  const copied = document.execCommand("copy");
  holder.remove();
  button.focus();
  toast(copied ? "Copied." : button.dataset.copy);
});

when("content", () => {
  for (const time of findAll("time")) {
    const date = new Date(time.dateTime);
    const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
    time.textContent = date.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
  }
  const destination = find("[data-go-to]")?.dataset.goTo;
  if (destination) location.replace(destination);
});

// Times are typed in the browser's time zone, and sent as UTC.
when("view", () => {
  for (const field of findAll("[data-moment]:not([data-moment=''])")) {
    const moment = new Date(field.dataset.moment);
    field.defaultValue = new Date(moment - moment.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
  }
});
document.addEventListener("htmx:configRequest", ({ detail }) => {
  for (const field of findAll("[data-moment]", detail.elt)) {
    if (field.value) detail.parameters[field.name] = new Date(field.value).toISOString();
  }
});
