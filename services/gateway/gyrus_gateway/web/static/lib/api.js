// The gateway's routes. The session's cookie goes along by itself; its other half, the proof, is sent from here.

import { forPages } from "./advice.js";
import { url } from "./router.js";

const PROOF = "gyrus.proof";
const UNREACHABLE = "Gyrus cannot be reached. Check your connection or, on a local stack, run `gyrus up`.";

let onSessionEnd = () => {};

export class ApiError extends Error {
  constructor(status, message, requestId) {
    super(forPages(message));
    // The field with which the gateway would take the request after all.
    const override = /use `(force|reinstate)` \(--\1\)/.exec(message)?.[1];
    Object.assign(this, { status, requestId, override });
  }
}

export function whenSessionEnds(callback) {
  onSessionEnd = callback;
  // Another tab has signed out, or in as someone else.
  addEventListener("storage", ({ key }) => key === PROOF && location.reload());
}

/** Each request ends with `signal`, so a page that has been left gets no late reply. */
export function apiFor(signal) {
  const json = async (...request) => (await send(...request)).json();
  return {
    get: (path, query) => json("GET", url(path, query), { signal }),
    post: (path, body = {}) => json("POST", path, { body, signal }),
    patch: (path, body) => json("PATCH", path, { body, signal }),
    delete: (path, query) => json("DELETE", url(path, query), { signal }),
    file: async (path, query) => (await send("GET", url(path, query), { signal })).blob(),
    events: (path, body) => events(send("POST", path, { body, signal })),
  };
}

/** For changes, which must not be abandoned halfway when someone moves on. */
export const api = apiFor();

/** For `catch`, where a 404 is an answer. */
export function unlessMissing(error) {
  if (error.status !== 404) throw error;
  return null;
}

/** A tag for paths: route`/api/repos/${name}` keeps a name within its segment. */
export function route(parts, ...names) {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

export async function signIn({ key, token }) {
  const reply = key
    ? await request("POST", "/api/session", { headers: { Authorization: `Bearer ${key}` } })
    : await request("POST", "/api/session/link", { body: { token } });
  keepProof((await reply.json()).proof);
}

export function keepProof(proof) {
  localStorage.setItem(PROOF, proof);
}

export async function withoutSession(method, path, body) {
  return (await request(method, path, { body })).json();
}

export async function signOut() {
  await send("DELETE", "/api/session");
  localStorage.removeItem(PROOF);
  location.assign("/sign-in");
}

export function hasSession() {
  return localStorage.getItem(PROOF) !== null;
}

async function send(method, path, options) {
  const proof = localStorage.getItem(PROOF);
  try {
    if (!proof) throw new ApiError(401, "Sign in first.");
    return await request(method, path, { ...options, headers: { "X-Gyrus-Proof": proof } });
  } catch (error) {
    if (error.status === 401) {
      if (localStorage.getItem(PROOF) === proof) localStorage.removeItem(PROOF);
      onSessionEnd(proof !== null);
    }
    throw error;
  }
}

async function request(method, path, { body, headers, signal }) {
  const content = body && { body: JSON.stringify(body), headers: { ...headers, "Content-Type": "application/json" } };
  // The referrer policy keeps the Origin header, which the page's own policy would blank.
  const reply = await fetch(path, { method, headers, signal, referrerPolicy: "strict-origin", ...content }).catch(
    (error) => Promise.reject(signal?.aborted ? error : new ApiError(0, UNREACHABLE)),
  );
  if (reply.ok) return reply;
  const { detail } = await reply.json().catch(() => ({}));
  const message = typeof detail === "string" ? detail : `The server answered ${reply.status}. Try again shortly.`;
  throw new ApiError(reply.status, message, reply.headers.get("X-Request-Id"));
}

async function* events(replying) {
  const reader = (await replying).body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const frames = (unread + chunk.value).split("\n\n");
    unread = frames.pop();
    for (const lines of frames.map((frame) => frame.split("\n"))) {
      const field = (name) => lines.filter((line) => line.startsWith(name)).map((line) => line.slice(name.length));
      if (field("data: ").length) yield [field("event: ")[0], JSON.parse(field("data: ").join("\n"))];
    }
  }
}
