// Files come by picker, paste or drop. A composer uploads them at once. The form for a new task has
// no task yet, and holds them in its file input. Until upload, they are saved with the draft.

import { draftNameOf } from "./choices.js";
import { find, findAll, make, on, when } from "./dom.js";
import { forgetFile, keepFile, recallFiles, sweepFiles } from "./files.js";
import { request } from "./requests.js";
import { toast, toastError } from "./toasts.js";

const MOST_BYTES = 25 * 2 ** 20;
const RETRY_MS = 2000;

let uploads = Promise.resolve();
export let failedUploads = 0;
/** By upload URL, the ids of uploads whose chips have not yet arrived on the stream. */
export const justUploaded = new Map();
/** The ids of deleted attachments, whose chips may still be on the page. */
export const removed = new Set();

const uploading = new Set();
const recalled = new WeakSet();
let recalling = null;

function add(form, files) {
  for (const file of files) {
    if (file.size > MOST_BYTES) {
      toast(`${file.name} is over the limit of 25 MB.`, { attention: true });
    } else {
      keepFile(draftNameOf(form), file);
      attach(form, file);
    }
  }
}

const attach = (form, file) => (form.dataset.uploadTo ? upload(form, file) : hold(form, [...held(form), file]));

when("content", () => {
  for (const form of findAll("[data-picker]").map((each) => each.form).filter((each) => !recalled.has(each))) {
    recalled.add(form);
    if (!form.dataset.uploadTo) {
      form.elements.file.value = ""; // the browser may have refilled the input on Back
      sweepFiles();
    }
    recalling = recallFiles(draftNameOf(form), [...uploading]).then((files) => {
      files.forEach((file) => attach(form, file));
      recalling = null;
    });
  }
});

/** Resolves once no file is being recalled, uploaded or removed. */
export async function filesSettled() {
  await recalling;
  await uploads;
}

// A form that is sent just after a reload waits for its files.
document.addEventListener("htmx:confirm", (event) => {
  if (!recalling || !event.detail.elt.matches("form:has([data-picker])")) return;
  event.preventDefault();
  recalling.then(() => event.detail.issueRequest(true));
});

function upload(form, file) {
  uploading.add(file);
  let isWanted = true;
  const chip = chipFor(`Uploading ${file.name}…`, file, () => {
    isWanted = false;
    forgetFile(draftNameOf(form), file);
    chip.replaceChildren(`Removing ${file.name}…`);
  });
  find("[data-chips]", form).append(chip);
  const url = form.dataset.uploadTo;
  uploads = uploads
    .then(async () => {
      // Never abort an upload: the server may have stored the file already, and deleting it needs
      // the id from the response.
      const id = await sendUntilAnswered(url, file, () => isWanted);
      if (!id) return;
      if (!isWanted) return remove(url, id);
      justUploaded.set(url, [...(justUploaded.get(url) ?? []), id]);
      forgetShown();
    })
    .catch((failure) => {
      failedUploads += 1;
      toastError(failure);
    })
    .finally(() => {
      chip.remove();
      uploading.delete(file);
      forgetFile(draftNameOf(form), file);
    });
}

async function remove(url, id) {
  if (removed.has(id)) return;
  await request(`${url}/${id}`, { method: "DELETE" });
  removed.add(id);
}

on("click", "[data-attachment] button", (button) => {
  const [url, id] = [button.form.dataset.uploadTo, Number(button.parentElement.dataset.attachment)];
  uploads = uploads.then(() => remove(url, id)).catch(toastError);
});

async function sendUntilAnswered(url, file, isWanted) {
  const body = new FormData();
  body.append("file", file);
  while (isWanted()) {
    try {
      return JSON.parse(await request(url, { method: "POST", body })).id;
    } catch (failure) {
      if (failure.status) throw failure;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

function chipFor(label, file, onclick) {
  const chip = make("li", "chip", label);
  chip.append(Object.assign(make("button", "", "×"), { type: "button", ariaLabel: `Remove ${file.name}`, onclick }));
  return chip;
}

function forgetShown() {
  for (const [url, ids] of justUploaded) justUploaded.set(url, ids.filter((id) => !find(`#attachment-${id}`)));
}
when("content", forgetShown);

const held = (form) => [...form.elements.file.files];

function hold(form, files) {
  const transfer = new DataTransfer();
  files.forEach((file) => transfer.items.add(file));
  form.elements.file.files = transfer.files;
  const chips = files.map((file) => chipFor(file.name, file, () => {
    forgetFile(draftNameOf(form), file);
    hold(form, files.filter((other) => other !== file));
  }));
  find("[data-chips]", form).replaceChildren(...chips);
}

on("click", "[data-attach]", (button) => find("[data-picker]", button.form).click());
on("change", "[data-picker]", (picker) => {
  add(picker.form, [...picker.files]);
  picker.value = "";
});

on("paste", "form:has([data-picker])", (form, event) => {
  const { files, types } = event.clipboardData;
  // Office programs put a picture of the copied text beside the text itself.
  if (!files.length || (types.includes("text/html") && types.includes("text/plain"))) return;
  event.preventDefault();
  add(form, [...files]);
});

// A file dropped anywhere is attached. The browser would otherwise leave the page to show it.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    const form = find("[data-picker]")?.form;
    if (!form || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (type === "drop") add(form, [...event.dataTransfer.files]);
  });
}
