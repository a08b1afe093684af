// localStorage, kept apart for each data folder.

const prefix = `${document.body.dataset.storage}:`;

export const recall = (key) => JSON.parse(localStorage.getItem(prefix + key));
export const remember = (key, value) => localStorage.setItem(prefix + key, JSON.stringify(value));
export const forget = (key) => localStorage.removeItem(prefix + key);

export function keysStartingWith(start) {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix + start));
  return keys.map((key) => key.slice(prefix.length)).sort();
}
