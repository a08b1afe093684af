const UNREACHABLE = "Orchestrator cannot be reached. Nothing was lost; try again in a moment.";
export const pageHeaders = { "HX-Request": "true", "X-CSRFToken": document.body.dataset.csrf };

/** `status` is 0 if no answer came. */
export class RequestFailed extends Error {
  constructor(status, body) {
    const { message, code, needsMessage } = status ? refusalIn(body, status) : { message: UNREACHABLE };
    super(message);
    Object.assign(this, { status, code, needsMessage });
  }
}

function refusalIn(body, status) {
  const unreadable = { message: `The server answered with status ${status}.` };
  try {
    const { error, ...beside } = JSON.parse(body);
    return error ? { ...beside, ...error } : unreadable;
  } catch {
    return unreadable; // not JSON, such as a proxy's error page
  }
}

/** Returns the response's text, or throws a RequestFailed. */
export async function request(url, options = {}) {
  let response, body;
  try {
    response = await fetch(url, { ...options, headers: { ...pageHeaders, ...options.headers } });
    body = await response.text();
  } catch {
    throw new RequestFailed(0);
  }
  if (!response.ok) throw new RequestFailed(response.status, body);
  return body;
}

// Not randomUUID, which is missing over plain HTTP.
export const newKey = () => `${Date.now()}-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;
