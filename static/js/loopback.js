// Browsers send a host's cookies to all of its ports. So a link to another server on this machine
// is given a host name that is not ours.

import { on } from "./dom.js";

const LOOPBACK = ["localhost", "127.0.0.1", "0.0.0.0", "[::1]", "[::]"];

export function awayFromOurHost(link, hostname = "link.localhost") {
  const url = new URL(link);
  if (LOOPBACK.includes(url.hostname) && url.port !== location.port) url.hostname = hostname;
  return url;
}

for (const type of ["pointerover", "pointerdown", "focusin", "click"]) {
  on(type, "a[href^='http' i], a[href^='//']", (anchor) => (anchor.href = awayFromOurHost(anchor.href)));
}
