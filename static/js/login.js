// A page whose login has ended gives way to the login page, and shows nothing more of the work.
// Drafts and unsent messages are in storage, and come back after the next login.

import { request } from "./requests.js";

const TIMEOUT_MS = 5000;

// Hidden tabs have no stream, so they hear of it from the tab that has.
const otherTabs = new BroadcastChannel(`${document.body.dataset.storage}:logged-out`);
let isAsking = false;

otherTabs.onmessage = () => location.reload();

/** An EventSource does not say why it failed, so this asks by another route. */
export async function leaveIfLoggedOut() {
  if (isAsking) return;
  isAsking = true;
  const failure = await request("/api/projects", { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((error) => error);
  if (failure.status !== 401) return (isAsking = false);
  otherTabs.postMessage(null);
  location.reload();
}
