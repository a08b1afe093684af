// Keeps a draft's files until the server has them. Their list is in localStorage, which is written
// at once, and their content in IndexedDB, which has the room.

import { newKey } from "./requests.js";
import { forget, keysStartingWith, recall, remember } from "./storage.js";
import { toast } from "./toasts.js";

const STORE = "files";
const keyOf = (draft) => `files:${draft}`;
const listOf = (draft) => recall(keyOf(draft)) ?? [];
const ids = new WeakMap();
let database;

const answerTo = (request) =>
  new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject }));

/** Runs a request on the file store. Gives undefined if IndexedDB is unavailable or full. */
async function inStore(act) {
  try {
    database ??= answerTo(Object.assign(indexedDB.open(document.body.dataset.storage), {
      onupgradeneeded: ({ target }) => target.result.createObjectStore(STORE),
    }));
    return await answerTo(act((await database).transaction(STORE, "readwrite").objectStore(STORE)));
  } catch {
    return undefined;
  }
}

export function keepFile(draft, file) {
  const id = newKey();
  ids.set(file, id);
  remember(keyOf(draft), [...listOf(draft), { id, name: file.name }]);
  inStore((store) => store.put(file, id));
}

export const forgetFile = (draft, file) => unlist(draft, ids.get(file));

function unlist(draft, id) {
  const others = listOf(draft).filter((each) => each.id !== id);
  if (others.length) remember(keyOf(draft), others);
  else forget(keyOf(draft));
  inStore((store) => store.delete(id));
}

export const forgetFiles = (draft) => listOf(draft).forEach(({ id }) => unlist(draft, id));

/** The draft's files, except those in `held`, which the page has already. */
export async function recallFiles(draft, held) {
  const heldIds = held.map((file) => ids.get(file));
  const files = [];
  for (const { id, name } of listOf(draft).filter((each) => !heldIds.includes(each.id))) {
    const file = await inStore((store) => store.get(id));
    if (file) {
      ids.set(file, id);
      files.push(file);
    } else {
      unlist(draft, id);
      toast(`This browser could not keep ${name}. Attach it again.`, { attention: true });
    }
  }
  return files;
}

/** Deletes stored files that no draft lists. Leaving a page can interrupt their deletion. */
export async function sweepFiles() {
  const stored = (await inStore((store) => store.getAllKeys())) ?? [];
  const listed = keysStartingWith("files:").flatMap(recall).map((each) => each.id);
  for (const id of stored.filter((each) => !listed.includes(each))) inStore((store) => store.delete(id));
}
