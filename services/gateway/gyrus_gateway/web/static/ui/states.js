// What stands where content is missing: not there, not here yet, or failed.

import { forPages } from "../lib/advice.js";
import { apiFor } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { mayEverywhere, workspace } from "../lib/workspace.js";
import { icon } from "./icons.js";

const RETRY_MILLISECONDS = 2500;
const TITLES = { 0: "No connection", 403: "Not allowed", 404: "Not found", 425: "Still indexing", 429: "Too busy" };

/** A sentence from the gateway or from these pages, in which backticks mark commands. */
export function sentence(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}

/** A warning or a stored error, which the gateway words for the command line. */
export function explanation(text) {
  return sentence(forPages(text));
}

export function empty(picture, title, advice, ...actions) {
  return h("div.state", icon(picture), h("h2", title), h("p", sentence(advice)), actions);
}

export function noRepos() {
  if (workspace.notice)
    return empty("repos", "No repositories yet", workspace.notice, accountsLink("a.button.primary"));
  return mayEverywhere("write")
    ? empty("repos", "No repositories yet", "Add one here, or run `gyrus index` in a checkout.", addRepoLink())
    : empty("repos", "No repositories yet", "Your key sees none. Ask an admin to add one, or to grant you one.");
}

/** That page stands outside the navigation, and `target` keeps the router from taking the click. */
export function accountsLink(tag = "a") {
  return h(tag, { href: "/sign-in/link", target: "_self" }, "Your accounts");
}

function addRepoLink() {
  return h("a.button.primary", { href: "/repos?add=repository" }, "Add a repository");
}

export function failure(error, retry) {
  if (error.status === undefined) reportError(error); // a fault of the page's own
  const mayPass = ![400, 403, 404, 409, 422].includes(error.status);
  const node = h(
    "div.state",
    { role: "alert" },
    error.status === 425 ? h("span.spinner") : icon("warning"),
    h("h2", TITLES[error.status] ?? "That did not work"),
    h("p", sentence(error.message)),
    error.status >= 500 && error.requestId && h("p.small", "Request ", h("code", error.requestId)),
    mayPass
      ? h("button.button", { type: "button", onclick: retry }, "Try again")
      : history.length > 1 && h("button.button", { type: "button", onclick: () => history.back() }, "Go back"),
  );
  if (error.status === 425) setTimeout(() => node.isConnected && retry(), RETRY_MILLISECONDS);
  return node;
}

export function skeleton() {
  return h("div.skeleton", { role: "status", "aria-label": "Loading" }, h("span"), h("span"), h("span"));
}

export function notice(tone, ...content) {
  return h("div.notice", { class: tone }, icon(tone === "info" ? "info" : "warning"), h("div", content));
}

export function warnings(texts = []) {
  return (
    texts.length > 0 &&
    notice(
      "warn",
      [...new Set(texts)].map((text) => h("p", explanation(text))),
    )
  );
}

/** A part of a page that loads by itself. `reload()` draws it anew, and abandons any load still under way. */
export function region(page, load, meanwhile = skeleton()) {
  const node = h("div.stack", meanwhile);
  let loading;
  node.reload = async () => {
    loading?.abort();
    loading = new AbortController();
    const signal = AbortSignal.any([page.signal, loading.signal]);
    const content = await load(apiFor(signal)).catch((error) => signal.aborted || failure(error, node.reload));
    if (!signal.aborted) fill(node, content);
  };
  node.loaded = node.reload();
  return node;
}

export function toast(text, tone = "plain") {
  const node = h("div.toast", { class: tone, popover: "manual", role: "status" }, sentence(text));
  document.querySelector(".toast")?.remove();
  (document.querySelector("dialog[open]") ?? document.body).append(node);
  node.showPopover();
  setTimeout(() => node.remove(), tone === "bad" ? 9000 : 3000);
}
