// When the login ends, the page reloads to the login page, so that no work stays on screen.
// Drafts and unsent messages are in storage, and come back after the next login.

import { request } from "./requests.js";

const TIMEOUT_MS = 5000;

// Hidden tabs have no stream, so the tab that has one tells them of the logout.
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
