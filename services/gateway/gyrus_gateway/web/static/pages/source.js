// A file at a commit, with its outline. A click on a line's number puts it in the address; with Shift, a run of lines.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { toSource } from "../lib/links.js";
import { here, isPlainClick, refine, remember, url } from "../lib/router.js";
import { currentRepo } from "../lib/workspace.js";
import { addBlame } from "../ui/blame.js";
import { codeBlock, markLines } from "../ui/code.js";
import { button, copyButton } from "../ui/controls.js";
import { focusMarked, withNames } from "../ui/names.js";
import { commitLink, header } from "../ui/parts.js";
import { revisionPicker } from "../ui/pickers.js";
import { loadFile, revealLines } from "../ui/source.js";
import { empty, region, warnings } from "../ui/states.js";
import { centreCurrent, crumbs, fileTree, sidePanel } from "../ui/tree.js";

const OUTLINE_CHARS = 100_000;

export async function sourcePage(page) {
  const [repo, { at, file: named, lines = "", blame }] = [await currentRepo(page), page.query];
  if (!named)
    return empty("file", "No file is named", "Open one from Code, a search, a commit or an answer's evidence.");
  let [first, last = first] = lines.split("-").map(Number);
  const body = await loadFile(page.api, { repo, at, file: named, line: first });
  const { file, commit } = body;
  if (file !== named) remember({ file });
  const block = withNames(codeBlock(body.code, { file, first: body.line }), { repo, at: commit, file }, chooseLine);
  const symbolAt = (line) => url("/symbol", { repo, at: commit, name: `${file}:${line}` });
  const symbol = h("a.button", { href: symbolAt(first), hidden: !first }, "Symbol at this line");

  /** Lines move, so an address that names some also names the commit. */
  function choose(from, to) {
    [first, last] = [from, to];
    markLines(block, first, last);
    document.querySelector(".outline [aria-current=page]")?.removeAttribute("aria-current");
    remember({ repo, at: commit, lines: first === last ? first : `${first}-${last}` });
    symbol.hidden = false;
    symbol.setAttribute("href", symbolAt(first));
  }

  function chooseLine(line, extend) {
    const anchor = (extend && first) || line;
    choose(Math.min(anchor, line), Math.max(anchor, line));
  }

  function jump(event, { line, end_line }) {
    if (!isPlainClick(event) || line < body.line || line > body.end_line) return;
    event.preventDefault();
    choose(line, end_line);
    event.currentTarget.ariaCurrent = "page";
    revealLines(block, line, end_line);
    if (event.detail === 0) focusMarked(block); // by the keyboard
  }

  block.addEventListener(
    "click",
    ({ target, shiftKey }) => target.dataset.number && chooseLine(Number(target.dataset.number), shiftKey),
  );
  page.title = file;
  page.onShown = () => revealLines(block, first, last);
  const hasText = body.total_lines > 0;
  const actions = [
    symbol,
    hasText && button("Blame", () => refine({ blame: !blame }), "", { "aria-pressed": Boolean(blame) }),
    h("a.button", { href: url("/timeline", { repo, at, file }) }, "Commits"),
    revisionPicker(repo, at, (chosen) => refine({ at: chosen, lines: null })),
    copyButton(body.code, "Copy the text"),
  ];
  const above = [crumbs(repo, at, file), " at ", commitLink(repo, commit), ` · ${count(body.total_lines, "line")}`];
  return [
    h("div.sticky", header(h("span.path", file.split("/").pop()), { above, actions })),
    h(
      "div.browser",
      h(
        "aside.stack.tight",
        hasText && sidePanel("Outline", () => region(page, (api) => outline(api, body, first, jump))),
        fileTree(page, repo, at, file),
      ),
      h(
        "div.stack.tight",
        warnings(body.warnings),
        blame && hasText && region(page, (api) => addBlame(api, block, body)),
        hasText
          ? h("div.card.linkable", block)
          : empty("file", "This file is empty", "It has no lines at this commit."),
        body.end_line < body.total_lines && h("a.button", { href: here({ lines: body.end_line + 1 }) }, "Next lines"),
      ),
    ),
  ];
}

async function outline(api, { repo, commit, file }, chosenLine, jump) {
  const { outline: rows, totals } = await api.get("/api/map", {
    repo,
    at: commit,
    path: file,
    max_chars: OUTLINE_CHARS,
  });
  const current = rows.findLast(({ line, end_line }) => line <= chosenLine && chosenLine <= end_line);
  const link = (row) => {
    const { symbol, kind, line, end_line, depth } = row;
    const href = toSource(repo, commit, file, line, end_line);
    const name = depth && kind !== "section" ? symbol.split(".").pop() : symbol;
    return h(
      "a.leaf.clip",
      {
        href,
        title: `${kind} ${symbol}`,
        "aria-current": row === current && "page",
        variables: { depth },
        onclick: (event) => jump(event, row),
      },
      name,
    );
  };
  if (!rows.length) return h("p.hint", "It has no symbols.");
  const cut = totals.outline > rows.length && h("p.hint", `The first ${rows.length} of ${totals.outline}.`);
  const nav = h("nav.tree.outline", { "aria-label": "Outline" }, rows.map(link), cut);
  centreCurrent(nav);
  return nav;
}
