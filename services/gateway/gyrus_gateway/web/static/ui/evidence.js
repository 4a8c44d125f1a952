// What was retrieved for a question: excerpts, related commits, notes and leads.

import { fill, h } from "../lib/dom.js";
import { count, day, subject } from "../lib/format.js";
import { highlight } from "../lib/highlight.js";
import { toCommit, toNote, toSymbol } from "../lib/links.js";
import { url } from "../lib/router.js";
import { codeBlock, diffBlock } from "./code.js";
import { button } from "./controls.js";
import { badge, commitLink, disclosure, meter, path, section } from "./parts.js";
import { sourceLink } from "./source.js";
import { empty } from "./states.js";

const FIRST_EXCERPTS = 5;
const FIRST_LINES = 14;

export function evidenceView(reply) {
  const { evidence, commits, notes, leads, commit_by_repo } = reply;
  if (!evidence.length && !commits.length && !notes.length && !leads.length) {
    const search = h(
      "a.button",
      { href: url("/search", { repo: Object.keys(commit_by_repo)[0] }) },
      "Search for exact text",
    );
    return empty(
      "search",
      "Nothing fits the question",
      "Try the words that the code would use, or another revision.",
      search,
    );
  }
  const isSeveral = Object.keys(commit_by_repo).length > 1;
  const placed = (each) => ({ ...each, at: commit_by_repo[each.repo], prefix: isSeveral && badge(each.repo) });
  const card = (each, index) => excerptCard(placed(each), index + 1);
  const rest = h("div.stack.tight");
  if (evidence.length > FIRST_EXCERPTS) {
    const showAll = () => fill(rest, evidence.map(card).slice(FIRST_EXCERPTS));
    rest.append(button(`Show ${count(evidence.length - FIRST_EXCERPTS, "more excerpt")}`, showAll));
  }
  const list = (title, items, draw) =>
    items.length > 0 && section(title, items.length, h("div.card.list", items.map(draw)));
  return [
    evidence.length > 0 && section("Evidence", evidence.length, evidence.slice(0, FIRST_EXCERPTS).map(card), rest),
    list("Related commits", commits, relatedCommit),
    list("Notes", notes, relatedNote),
    list("Also matched", leads, (each) => lead(placed(each))),
  ];
}

function excerptCard(excerpt, place) {
  const { repo, at, file, symbol, def_key, line, end_line, code, how, score, prefix, omitted = [] } = excerpt;
  const gaps = omitted.map(([first, last]) => `${first}–${last}`).join(" and ");
  const lines = code.replace(/\n$/, "").split("\n");
  const isLong = lines.length > FIRST_LINES + 4;
  const preview = isLong && { skip: previewStart(code, file, symbol), limit: FIRST_LINES };
  const showAll = () => fill(body, codeBlock(code, { file, first: line }));
  const body = h(
    "div",
    codeBlock(code, { file, first: line, ...preview }),
    isLong && button(`Show all ${lines.length} lines`, showAll, "more"),
  );
  return h(
    "article.card.excerpt",
    h(
      "header",
      h("span.place", String(place)),
      prefix,
      symbol && h("a.symbol", { href: toSymbol(repo, def_key, at) }, symbol),
      sourceLink(excerpt, [path(file), h("span.muted", `:${line}–${end_line}`)], { class: "plain grow" }),
      h("span.how", h("span", gaps ? `${how}; without lines ${gaps}` : how), meter(score, "Relevance")),
    ),
    body,
  );
}

/** An excerpt may hold its symbol's neighbours too, so a long one is shown from where that is defined. */
function previewStart(code, file, symbol) {
  const lines = highlight(code.replace(/\n$/, ""), file).map((tokens) =>
    tokens.map(([kind, text]) => (kind === "comment" || kind === "string" ? " " : text)).join(""),
  );
  const start = /^[\w$.]+$/.test(symbol) ? definition(lines, symbol) : lines.findIndex((text) => text.includes(symbol));
  return start < FIRST_LINES / 3 ? 0 : Math.min(start - 1, lines.length - FIRST_LINES);
}

/** Of the lines that name it, the least indented defines it. A method comes after its class, past any namesake. */
function definition(lines, symbol) {
  const find = (name, from) => {
    const indents = lines.map((text, index) =>
      index >= from && text.split(/[^\w$]+/).includes(name) ? text.search(/\S/) : Infinity,
    );
    const least = indents.reduce((a, b) => Math.min(a, b));
    return least < Infinity ? indents.indexOf(least) : null;
  };
  return symbol.split(".").reduce((start, name) => find(name, start) ?? find(name, 0) ?? start, 0);
}

function relatedCommit({ repo, commit, message, author, date, how, file, symbol, diff }) {
  return h(
    "div.item",
    h("a.title", { href: toCommit(repo, commit) }, subject(message)),
    h("div.meta", commitLink(repo, commit), h("span", author), h("span", day(date)), h("span", how)),
    diff && disclosure(h("span.mono", symbol || file), () => h("div.card", diffBlock(diff, file)), { look: "inline" }),
  );
}

function relatedNote({ id, repo, text, author, date, stale, changed_by, disputed_by, how }) {
  return h(
    "div.item",
    h("a.plain.written", { href: toNote(id) }, text),
    h(
      "div.meta",
      stale && h("span", badge("stale", "warn"), changed_by && [" since ", commitLink(repo, changed_by)]),
      disputed_by.length > 0 && badge("disputed", "warn"),
      [author, day(date), how].map((text) => h("span", text)),
    ),
  );
}

function lead(found) {
  const label = [
    found.symbol && h("span.symbol", found.symbol),
    h("span", path(found.file), h("span.muted", `:${found.line}`)),
  ];
  return sourceLink(found, [found.prefix, label], { class: "item row plain" });
}
