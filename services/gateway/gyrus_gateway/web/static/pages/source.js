// A file at a commit. A click on a line's number puts it in the address; with Shift, a run of lines.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { here, refine, remember, url } from "../lib/router.js";
import { currentRepo } from "../lib/workspace.js";
import { codeBlock, markLines } from "../ui/code.js";
import { copyButton } from "../ui/controls.js";
import { commitLink, header, path } from "../ui/parts.js";
import { revisionPicker } from "../ui/pickers.js";
import { loadFile, revealLines } from "../ui/source.js";
import { empty, warnings } from "../ui/states.js";

export async function sourcePage(page) {
  const [repo, { at, file, lines = "" }] = [await currentRepo(page), page.query];
  if (!file) return empty("file", "No file is named", "Open one from a search, a commit or an answer's evidence.");
  let [first, last = first] = lines.split("-").map(Number);
  const body = await loadFile(page.api, { repo, at, file, line: first });
  const block = codeBlock(body.code, { file: body.file, first: body.line });
  const symbolAt = (line) => url("/symbol", { repo, at, name: `${body.file}:${line}` });
  const symbol = h("a.button", { href: symbolAt(first), hidden: !first }, "Symbol at this line");

  block.addEventListener("click", ({ target, shiftKey }) => {
    const line = Number(target.dataset.number);
    if (!line) return;
    [first, last] = shiftKey && first ? [Math.min(first, line), Math.max(first, line)] : [line, line];
    markLines(block, first, last);
    remember({ lines: first === last ? first : `${first}-${last}` });
    symbol.hidden = false;
    symbol.setAttribute("href", symbolAt(first));
  });
  page.title = body.file;
  page.onShown = () => revealLines(block, first, last);
  const actions = [
    symbol,
    h("a.button", { href: url("/timeline", { repo, at, file: body.file }) }, "Commits"),
    revisionPicker(repo, at, (chosen) => refine({ at: chosen, lines: null })),
    copyButton(body.code, "Copy the text"),
  ];
  const below = [h("span", `${repo} at `, commitLink(repo, body.commit)), h("span", count(body.total_lines, "line"))];
  return [
    h("div.sticky", header(path(body.file), { below, actions })),
    warnings(body.warnings),
    h("div.card.linkable", block),
    body.end_line < body.total_lines && h("a.button", { href: here({ lines: body.end_line + 1 }) }, "Next lines"),
  ];
}
