// A whole file at a commit: as a page, or in a drawer beside what cites it.

import { h } from "../lib/dom.js";
import { short } from "../lib/format.js";
import { toSource, toSymbol } from "../lib/links.js";
import { closeOnBack, isPlainClick, url } from "../lib/router.js";
import { codeBlock, markLines } from "./code.js";
import { loadingDialog } from "./dialogs.js";
import { withNames } from "./names.js";
import { warnings } from "./states.js";

/** A very long file comes in pages; this gives the one that holds `line`. */
export async function loadFile(api, { repo, at, file, line }) {
  const body = await api.get("/api/body", { repo, at, name: file });
  const isBeyond = line > body.end_line && line <= body.total_lines;
  return isBeyond ? api.get("/api/body", { repo, at, name: file, offset: Math.max(0, line - 20) }) : body;
}

export function revealLines(block, first, last) {
  markLines(block, first, last)?.scrollIntoView({ block: "start", inline: "start" });
}

/** `where` may name the `symbol` and `def_key` that the lines belong to, and the revision `until` which to follow it. */
export function sourceLink(where, label, attributes) {
  const { repo, at, file, line, end_line } = where;
  const href = toSource(repo, at, file, line, end_line);
  const onclick = (event) => {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    openDrawer(where, href);
  };
  return h("a", { href, onclick, ...attributes }, label);
}

function historyOf({ repo, at, until = at, file, line, symbol, def_key }) {
  if (symbol === "") return url("/timeline", { repo, at: until, file });
  return def_key ? toSymbol(repo, def_key, until) : url("/symbol", { repo, at, name: `${file}:${line}` });
}

async function openDrawer(where, href) {
  const { repo, at, file, line, end_line, matched_lines: matched } = where;
  const { node, content } = loadingDialog(file, "drawer", async (api) => {
    const body = await loadFile(api, where);
    return [warnings(body.warnings), withNames(codeBlock(body.code, { file, first: body.line, matched }), where)];
  });
  node
    .querySelector("h2")
    .after(
      h("span.hash", `${repo} at ${short(at)}`),
      h("a.button.small", { href: historyOf(where) }, "History"),
      h("a.button.small", { href: `${href}&blame=true` }, "Blame"),
      h("a.button.small", { href }, "Open as a page"),
    );
  closeOnBack(node);
  await content.loaded;
  content.querySelector(".code")?.focus({ preventScroll: true });
  revealLines(content, line, end_line ?? line);
}
