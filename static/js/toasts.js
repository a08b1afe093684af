import { find, make, on, when } from "./dom.js";

export function toast(text, { attention = false } = {}) {
  const element = make("p", attention ? "toast attention" : "toast", text);
  find("#toasts").replaceChildren(element);
  setTimeout(() => element.remove(), attention ? 12000 : 2000);
}

export const toastError = (error) => toast(error.message, { attention: true });

/** For background requests. stream.js handles a lost connection, login or task itself. */
export function toastFault(failure) {
  if ([400, 500, 507].includes(failure.status)) toastError(failure);
}

on("click", ".toast", (element) => element.remove());
when("toast", ({ detail }) => toast(detail.text));
setTimeout(() => find("[data-news]")?.remove(), 8000);
