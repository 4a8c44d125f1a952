// Source and diffs, numbered and highlighted.

import { h } from "../lib/dom.js";
import { highlight } from "../lib/highlight.js";

const LONG_LINES = 1000;
const LINES_PER_CHUNK = 200; // of a long file, the browser lays out only the chunks in view
// These can make code read differently from how it runs, so they are spelt out.
const INVISIBLE = /([\0-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff])/;
const HUNK = /^@@ -(\d+),\d+ \+(\d+),\d+ @@/;

const uncoloured = new WeakMap(); // by chunk: what colours it

/** Without `first`, the number of its first line, it has no numbers. `skip` and `limit` show only some lines. */
export function codeBlock(text, { file, first, skip = 0, limit = Infinity, matched = [] } = {}) {
  const source = text.replace(/\n$/, "");
  const [texts, tokens] = [source.split("\n"), highlight(source, file)].map((all) => all.slice(skip, skip + limit));
  const isLong = texts.length > LONG_LINES;
  const blank = h("div.line", first && gutter(), lineText([]));
  const lines = texts.map((plain, index) => {
    const line = blank.cloneNode(true);
    if (first) line.dataset.line = line.firstChild.dataset.number = first + skip + index;
    if (matched.includes(first + skip + index)) line.classList.add("matched");
    if (isLong) line.lastChild.append(...spelt(plain));
    return line;
  });
  const chunks = [];
  for (let start = 0; start < lines.length; start += LINES_PER_CHUNK) {
    const within = lines.slice(start, start + LINES_PER_CHUNK);
    const oncontentvisibilityautostatechange = ({ skipped }) => skipped || colourAround(chunk);
    const chunk = h(
      "div",
      isLong && { class: "chunk", variables: { lines: within.length }, oncontentvisibilityautostatechange },
      within,
    );
    const colour = () => within.forEach((line, step) => line.lastChild.replaceWith(lineText(tokens[start + step])));
    if (isLong) uncoloured.set(chunk, colour);
    else colour();
    chunks.push(chunk);
  }
  // A chunk that is not laid out has no width of its own to give.
  const widest = isLong ? texts.reduce((most, line) => Math.max(most, line.replaceAll("\t", "    ").length), 0) : 0;
  return h(
    "div.code",
    { class: !first && "bare" },
    h("div.lines", { variables: { columns: Math.min(5000, widest) } }, chunks),
  );
}

/** A long file has all its text at once, so that the browser can search it, and its colours as they come into view. */
export function colourAround(node) {
  const chunk = node.closest(".chunk");
  uncoloured.get(chunk)?.();
  uncoloured.delete(chunk);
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
  return kind ? h("span", { class: `t-${kind}` }, spelt(text)) : spelt(text);
}

function spelt(text) {
  const code = (character) => character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  return text.split(INVISIBLE).map((part, index) => (index % 2 ? h("span.invisible", `U+${code(part)}`) : part));
}
