// The modules talk through these events on the document:
//   view       the main pane is new
//   content    elements were added or changed
//   pane       another of the task's panes is showing
//   agents     an agent's status or list of models changed
//   worktree   the open task's files may have changed
//   tasks, suggestions, writeups, chains, services, checks, queue
//              something of that kind changed in the page's project
//   heard      the stream is alive
//   connected  the stream is live again

export const find = (selector, root = document) => root.querySelector(selector);
export const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];
export const announce = (name) => document.dispatchEvent(new Event(`orch:${name}`));
export const when = (name, handler) => document.addEventListener(`orch:${name}`, handler);

/** Handles an event on any element that matches, now or later. */
export function on(type, selector, handler) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handler(element, event);
  });
}

/** Parses HTML that the server rendered. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/** Call after putting the server's HTML into the page. */
export function activate(element) {
  htmx.process(element);
  announce("content");
}

export function make(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export const isPlainClick = (event) =>
  !(event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);

document.addEventListener("htmx:afterSettle", () => announce("content"));
