// Source and diffs, numbered and highlighted.

import { h } from "../lib/dom.js";
import { highlight } from "../lib/highlight.js";

const LINES_PER_CHUNK = 200; // the browser lays out only the chunks in view
// These can make code read differently from how it runs, so they are spelt out.
const INVISIBLE = /([\0-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff])/;
const HUNK = /^@@ -(\d+),\d+ \+(\d+),\d+ @@/;

/** Without `first`, the number of its first line, it has no numbers. `skip` and `limit` show only some lines. */
export function codeBlock(text, { file, first, skip = 0, limit = Infinity, matched = [] } = {}) {
  const source = text.replace(/\n$/, "");
  const lines = highlight(source, file)
    .slice(skip, skip + limit)
    .map((tokens, index) => {
      const number = first && first + skip + index;
      const attributes = { "data-line": number, class: matched.includes(number) && "matched" };
      return h("div.line", attributes, number && gutter(number), lineText(tokens));
    });
  const chunks = [];
  for (let start = 0; start < lines.length; start += LINES_PER_CHUNK) {
    const chunk = lines.slice(start, start + LINES_PER_CHUNK);
    chunks.push(h("div", { class: lines.length > 1000 && "chunk", variables: { lines: chunk.length } }, chunk));
  }
  // A chunk that is not laid out has no width of its own to give.
  const widths = lines.length > 1000 ? source.split("\n").map((line) => line.replaceAll("\t", "    ").length) : [];
  const columns = Math.min(
    5000,
    widths.reduce((a, b) => Math.max(a, b), 0),
  );
  return h("div.code", { class: !first && "bare" }, h("div.lines", { variables: { columns } }, chunks));
}

export function markLines(block, first, last) {
  for (const line of block.querySelectorAll(".line")) {
    line.classList.toggle("marked", first <= line.dataset.line && line.dataset.line <= last);
  }
  return block.querySelector(".marked");
}

export function diffBlock(diff, file) {
  const hunks = diff.replace(/\n$/, "").split(/\n(?=@@)/);
  return h(
    "div.code.diff",
    h(
      "div.lines",
      hunks.map((hunk, index) => hunkLines(hunk.split("\n"), file, index)),
    ),
  );
}

function hunkLines(lines, file, index) {
  const head = lines[0].startsWith("@@") ? lines.shift() : "";
  let [old, now] = HUNK.exec(head)?.slice(1).map(Number) ?? [];
  const remark = HUNK.test(head) ? "" : head.replaceAll("@@", "").trim();
  const tokens = highlight(lines.map((line) => line.replace(/^[-+ ]/, "")).join("\n"), file);
  const rows = lines.map(([sign = " "], at) => {
    if (!"+- ".includes(sign)) return h("div.line.gap", lines[at]);
    const numbers = [sign !== "+" && old && old++, sign !== "-" && now && now++];
    const tag = { "+": "ins.line", "-": "del.line", " ": "div.line" }[sign];
    return h(tag, head.includes(",") && numbers.map(gutter), h("span.sign", sign), lineText(tokens[at]));
  });
  return [(remark || index > 0) && h("div.line.gap", remark || "⋯"), rows];
}

function gutter(line) {
  return h("span.gutter", { "data-number": line || "", "aria-hidden": true });
}

/** A box of its own, so that tab stops count from the start of the text. */
function lineText(tokens) {
  return h("span.text", tokens.map(token));
}

function token([kind, text]) {
  const parts = text.split(INVISIBLE).map((part, index) => {
    return index % 2
      ? h("span.invisible", `U+${part.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`)
      : part;
  });
  return kind ? h("span", { class: `t-${kind}` }, parts) : parts;
}
