// The part of Markdown that answers use. Markup stays text, an image is never loaded, and a link shows its host.

import { h } from "../lib/dom.js";
import { codeBlock } from "./code.js";

const MAX_DEPTH = 8;

const FENCE = /^\s*(`{3,}|~{3,})\s*([\w+#.-]*)/;
const HEADING = /^#{1,6}\s+(.*)/;
const ITEM = /^(\s*)(?:[-*+]|(\d{1,9})[.)])\s+/;
const QUOTE = /^\s*> ?/;
const RULE = /^\s*([-*_])\1{2,}\s*$/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[\s|:-]+$/;
const INLINE = [
  /(?<ticks>`{1,2})(?<code>[^`\n].{0,500}?)\k<ticks>/,
  /(?<image>!)?\[(?<label>[^[\]\n]{0,300})\]\((?<target>[^\s()]{1,2000})\)/,
  /\*\*(?<strong>\S.{0,500}?)\*\*/,
  /(?<![\w*])\*(?<emphasis>[^\s*][^*\n]{0,300})\*(?![\w*])/,
].map((pattern) => pattern.source);

/** `marks` maps stretches of the text, such as citations, to functions that draw them. */
export function markdown(text, marks = new Map()) {
  const marked = [...marks.keys()].sort((a, b) => b.length - a.length).map(asPattern);
  const pattern = new RegExp([`(?<mark>${marked.join("|") || "(?!)"})`, ...INLINE].join("|"), "g");
  return blocks(text.split(/\r?\n/), (line) => inline(line, pattern, marks, 0), 0);
}

function asPattern(text) {
  const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return `${/^\w/.test(text) ? "\\b" : ""}${escaped}${/\w$/.test(text) ? "\\b" : ""}`;
}

function blocks(lines, spans, depth) {
  if (depth > MAX_DEPTH) return h("p", lines.join("\n"));
  const nodes = [];
  let at = 0;
  const takeWhile = (belongs) => {
    const start = at;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(start, at);
  };
  const startsTable = () => lines[at].includes("|") && TABLE_RULE.test(lines[at + 1] ?? "");
  const startsBlock = (line) => [FENCE, HEADING, ITEM, QUOTE, RULE].some((each) => each.test(line)) || startsTable();
  while (at < lines.length) {
    const line = lines[at];
    if (FENCE.test(line)) {
      const [, fence, language] = FENCE.exec(lines[at++]);
      nodes.push(codeBlock(takeWhile((each) => !each.trim().startsWith(fence)).join("\n"), { file: language }));
      at++;
    } else if (!line.trim() || RULE.test(line)) {
      at++;
    } else if (HEADING.test(line)) {
      nodes.push(h("h3", spans(HEADING.exec(lines[at++])[1])));
    } else if (QUOTE.test(line)) {
      const quoted = takeWhile((each) => QUOTE.test(each)).map((each) => each.replace(QUOTE, ""));
      nodes.push(h("blockquote", blocks(quoted, spans, depth + 1)));
    } else if (ITEM.test(line)) {
      const items = takeWhile((each) => ITEM.test(each) || /^(\s|$)/.test(each));
      nodes.push(list(items, (inner) => blocks(inner, spans, depth + 1)));
    } else if (startsTable()) {
      nodes.push(
        table(
          takeWhile((each) => each.includes("|")),
          spans,
        ),
      );
    } else {
      nodes.push(h("p", spans(takeWhile((each) => each.trim() && !startsBlock(each)).join("\n"))));
    }
  }
  return nodes;
}

function list(lines, draw) {
  const [marker, indent, start] = ITEM.exec(lines[0]);
  const items = [];
  for (const line of lines) {
    const item = ITEM.exec(line);
    if (item && item[1].length <= indent.length) items.push([line.slice(item[0].length)]);
    else items.at(-1).push(line.slice(Math.min(marker.length, line.search(/\S|$/))));
  }
  return h(
    start ? "ol" : "ul",
    { start },
    items.map((item) => h("li", draw(item))),
  );
}

function table([head, , ...rows], spans) {
  const row = (tag, line) =>
    h(
      "tr",
      line
        .trim()
        .replace(/^\||\|$/g, "")
        .split("|")
        .map((cell) => h(tag, spans(cell))),
    );
  return h(
    "div.scroller",
    h(
      "table",
      h("thead", row("th", head)),
      h(
        "tbody",
        rows.map((line) => row("td", line)),
      ),
    ),
  );
}

function inline(text, pattern, marks, depth) {
  const nodes = [];
  let done = 0;
  for (const found of depth < MAX_DEPTH ? text.matchAll(pattern) : []) {
    const { mark, code, image, label, target, strong, emphasis } = found.groups;
    nodes.push(text.slice(done, found.index));
    done = found.index + found[0].length;
    if (mark) nodes.push(marks.get(mark)());
    else if (code) nodes.push(marks.get(code)?.() ?? h("code", code));
    else if (image) nodes.push(h("span.muted", `[image not shown${label && `: ${label}`}]`));
    else if (target) nodes.push(link(label, target) ?? found[0]);
    else nodes.push(h(strong ? "strong" : "em", inline(strong ?? emphasis, pattern, marks, depth + 1)));
  }
  return [nodes, text.slice(done)];
}

function link(label, target) {
  if (!/^https?:\/\//i.test(target) || !URL.canParse(target)) return null;
  const { href, host } = new URL(target);
  return [h("a", { href, target: "_blank", rel: "noopener noreferrer" }, label || href), h("span.muted", ` (${host})`)];
}
