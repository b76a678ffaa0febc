// Requests to /v1/register. They wait out a lost connection, a full queue and a missing API key.

import { promptText, select } from "./dom.js";

const RETRY_SECONDS = 2;
const TRANSIENT_STATUSES = [502, 503, 504];

export class ApiError extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

let keyPrompt = null;

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

/** GET `path` with those of `parameters` that are set. Resolves to the successful `Response`. */
export function sendGet(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return sendRequest(`${path}?${query}`, {});
}

export async function getJson(path, parameters) {
  return (await sendGet(path, parameters)).json();
}

/** POST a `FormData` or a JSON value. Repeating either is safe: see the register's digests and revisions. */
export async function sendPost(path, payload) {
  const content =
    payload instanceof FormData
      ? { body: payload }
      : { body: JSON.stringify(payload), headers: { "Content-Type": "application/json" } };
  return (await sendRequest(path, { method: "POST", ...content })).json();
}

async function sendRequest(path, options) {
  for (;;) {
    const key = sessionStorage.getItem("key");
    const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(`v1/register/${path}`, { ...options, headers }).catch(() => null);
    select("#connection").hidden = response !== null;
    if (response?.ok) return response;
    if (response === null || TRANSIENT_STATUSES.includes(response.status)) {
      await sleep(Number(response?.headers.get("Retry-After")) || RETRY_SECONDS);
    } else if (response.status === 401) {
      await replaceKey(key);
    } else {
      const { error, code } = await response.json().catch(() => ({ error: `HTTP ${response.status}` }));
      throw new ApiError(error, code);
    }
  }
}

/** Ask for the API key once, however many requests were refused with `refusedKey`. */
async function replaceKey(refusedKey) {
  if (refusedKey !== sessionStorage.getItem("key")) return;
  const error = refusedKey ? "That key is wrong." : "";
  keyPrompt ??= promptText(select("#key-dialog"), { error }).then((key) => {
    sessionStorage.setItem("key", key ?? "");
    keyPrompt = null;
  });
  await keyPrompt;
}
