// Which lines of an excerpt its card shows. Whatever opens the excerpt lands on the same ones.

import { highlight } from "./highlight.js";

const SHOWN_LINES = 14;
const SPARE_LINES = 4; // fewer than these are not worth hiding
const LINES_BEFORE = 2;

export function previewOf(excerpt) {
  const { line, end_line, matched_lines: matched } = excerpt;
  if (end_line - line < SHOWN_LINES + SPARE_LINES) return { line, end_line };
  const definition = line + definitionOffset(excerpt);
  const wanted = matched.length ? richestStart(matched, definition) - LINES_BEFORE : definition - 1;
  const first = wanted - line < SPARE_LINES && !matched.length ? line : Math.min(wanted, end_line - SHOWN_LINES + 1);
  return { line: Math.max(line, first), end_line: Math.max(line, first) + SHOWN_LINES - 1 };
}

/** The matched line that the most others follow closely. A tie goes to the symbol that the card is named for. */
function richestStart(matched, definition) {
  const near = (start) => matched.filter((line) => line >= start && line < start + SHOWN_LINES - LINES_BEFORE).length;
  const ordered = [...matched.filter((line) => line >= definition), ...matched.filter((line) => line < definition)];
  return ordered.reduce((best, line) => (near(line) > near(best) ? line : best));
}

/** An excerpt may hold its symbol's neighbours too. Of the lines that name the symbol, the least indented defines it. */
function definitionOffset({ code, file, symbol }) {
  const lines = highlight(code.replace(/\n$/, ""), file).map((tokens) =>
    tokens.map(([kind, text]) => (kind === "comment" || kind === "string" ? " " : text)).join(""),
  );
  if (!/^[\w$.]+$/.test(symbol)) return lines.findIndex((text) => text.includes(symbol));
  const find = (name, from) => {
    const indents = lines.map((text, index) =>
      index >= from && text.split(/[^\w$]+/).includes(name) ? text.search(/\S/) : Infinity,
    );
    const least = indents.reduce((a, b) => Math.min(a, b));
    return least < Infinity ? indents.indexOf(least) : null;
  };
  // A method comes after its class, past any namesake.
  return symbol.split(".").reduce((start, name) => find(name, start) ?? find(name, 0) ?? start, 0);
}
