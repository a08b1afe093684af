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
function copy(button, text) {
  const holder = make("textarea", "unseen", text);
  button.after(holder);
  holder.select();
  const copied = document.execCommand("copy");
  holder.remove();
  button.focus();
  toast(copied ? "Copied." : text);
}
on("click", "[data-copy]", (button) => copy(button, button.dataset.copy));
on("click", ".stamp", (button) => copy(button, find(".prose, .as-typed", button.parentElement).innerText));

function localTime(moment) {
  const date = new Date(moment);
  const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  return date.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
}

// One stamp goes to whichever message is pointed at or has the focus, so that hundreds cost nothing.
const stamp = Object.assign(make("button", "stamp"), { type: "button", ariaLabel: "Copy the message" });
for (const type of ["pointerover", "focusin"]) {
  on(type, ".message[data-at]", (message) => {
    if (stamp.parentElement === message) return;
    stamp.dataset.time = localTime(message.dataset.at);
    message.append(stamp);
  });
}

when("content", () => {
  for (const time of findAll("time")) time.textContent = localTime(time.dateTime);
  const destination = find("[data-go-to]")?.dataset.goTo;
  if (destination) location.replace(destination);
});

function showElapsed() {
  for (const element of findAll("[data-since]")) {
    const seconds = Math.max(0, Math.floor((Date.now() - new Date(element.dataset.since)) / 1000)) || 0;
    const minutes = Math.floor(seconds / 60);
    const text = minutes >= 60 ? `${Math.floor(minutes / 60)} h ${minutes % 60} min` : minutes ? `${minutes} min` : `${seconds} s`;
    if (element.textContent !== text) element.textContent = text;
  }
}
when("content", showElapsed);
setInterval(showElapsed, 1000);

// Times are typed in the browser's time zone, and sent as UTC.
when("content", () => {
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
