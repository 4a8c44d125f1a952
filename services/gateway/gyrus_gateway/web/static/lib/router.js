// The address is the state: every view is drawn from its path and query, so links and the back button just work.

import { apiFor } from "./api.js";

let routes, frame, leaving;
let layer; // an open dialog that has an entry of its own in the history

/** Empty values are left out, and an array repeats its name. */
export function url(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const search = String(
    new URLSearchParams(pairs.filter(([, value]) => ![undefined, null, "", false].includes(value))),
  );
  return search ? `${path}?${search.replaceAll("%2F", "/")}` : path;
}

/** This view's address with some parameters changed. */
export function here(changes) {
  const query = new URLSearchParams(location.search);
  const current = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
  return url(location.pathname, { ...current, ...changes }) + location.hash;
}

/** `intent` reaches the next page, and only from here: a link or a reload cannot bring one. */
export function go(address, intent) {
  rememberPrivately({ scroll: scrollY });
  const [path, offset] = [location.pathname, new URLSearchParams(location.search).get("offset")];
  const replaces = layer || address === location.pathname + location.search + location.hash;
  layer = null;
  history[replaces ? "replaceState" : "pushState"](null, "", address);
  const staysPut = location.pathname === path && new URLSearchParams(location.search).get("offset") === offset;
  return render({ intent, scroll: staysPut ? scrollY : 0 });
}

/** Goes to the first page of this view under other filters. */
export function refine(changes) {
  return go(here({ offset: null, ...changes }));
}

/** Records a change that the page has already drawn. */
export function remember(changes) {
  history.replaceState(history.state, "", here(changes));
}

/** For state that Back and a reload should find, and that a copied address must not carry. */
export function rememberPrivately(changes) {
  history.replaceState({ ...history.state, ...changes }, "");
  if (layer) layer.changes = { ...layer.changes, ...changes };
}

/** For state that is too long for a query. The fragment never reaches the server, and `here` keeps it. */
export function rememberFragment(fragment) {
  history.replaceState(history.state, "", location.pathname + location.search + (fragment && `#${fragment}`));
}

/** Back then closes this dialog, and leaves the page beneath it as it is. */
export function closeOnBack(dialog) {
  rememberPrivately({ scroll: scrollY });
  if (!layer) history.pushState(history.state, "");
  layer = { dialog, address: location.href };
  dialog.addEventListener("close", () => layer?.dialog === dialog && history.back());
}

function onPopState() {
  const { dialog, address, changes } = layer ?? {};
  layer = null;
  if (address !== location.href) return render({ scroll: history.state?.scroll ?? 0 });
  rememberPrivately(changes); // what the page recorded while the dialog's entry was the current one
  dialog.close();
}

export function refresh() {
  return render({ scroll: scrollY });
}

export function isPlainClick(event) {
  return !(event.defaultPrevented || event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
}

export function startRouter(table, shell) {
  [routes, frame] = [table, shell];
  history.scrollRestoration = "manual";
  addEventListener("popstate", onPopState);
  addEventListener("click", (event) => {
    const address = event.target.closest("a[href^='/']:not([target])")?.getAttribute("href");
    if (!address || !isPlainClick(event)) return;
    event.preventDefault();
    go(address);
  });
  render({ scroll: 0 });
}

async function render({ intent, scroll }) {
  leaving?.abort();
  const { signal } = (leaving = new AbortController());
  const search = new URLSearchParams(location.search);
  const page = { signal, intent, search, query: Object.fromEntries(search), api: apiFor(signal) };
  let content;
  try {
    const { view, section, params } = match(location.pathname);
    frame.begin(section);
    content = await view(Object.assign(page, { params }));
  } catch (error) {
    content = signal.aborted || frame.failure(error, refresh);
  }
  if (signal.aborted) return;
  frame.show(content, page.title);
  scrollTo(0, scroll);
  page.onShown?.();
}

function match(path) {
  for (const [pattern, view, section] of routes) {
    const found = new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`).exec(path);
    const params = Object.entries(found?.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
    if (found) return { view, section, params: Object.fromEntries(params) };
  }
  throw Object.assign(new Error("There is no page at this address."), { status: 404 });
}
