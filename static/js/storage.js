// localStorage, kept apart for each data folder. Values that do not fit are kept in memory.

import { toast } from "./toasts.js";

const prefix = `${document.body.dataset.storage}:`;
const overflow = new Map();

export const recall = (key) => JSON.parse(overflow.get(prefix + key) ?? localStorage.getItem(prefix + key));

export function remember(key, value) {
  const wasFull = overflow.size;
  try {
    localStorage.setItem(prefix + key, JSON.stringify(value));
    overflow.delete(prefix + key);
  } catch {
    overflow.set(prefix + key, JSON.stringify(value));
    if (!wasFull) toast("This browser’s storage is full, so what you type now will not outlive a reload.", { attention: true });
  }
}

export function forget(key) {
  overflow.delete(prefix + key);
  localStorage.removeItem(prefix + key);
}

export function keysStartingWith(start) {
  const keys = [...new Set([...Object.keys(localStorage), ...overflow.keys()])];
  return keys.filter((key) => key.startsWith(prefix + start)).map((key) => key.slice(prefix.length)).sort();
}

addEventListener("beforeunload", (event) => {
  if ([...overflow.keys()].some((key) => /:(draft|outbox):/.test(key))) event.preventDefault();
});
