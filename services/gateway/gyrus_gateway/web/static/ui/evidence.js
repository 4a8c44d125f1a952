// What was retrieved for a question: excerpts, related commits, notes, and an outline of further leads.

import { fill, h } from "../lib/dom.js";
import { count, day, subject } from "../lib/format.js";
import { toCommit, toFolder, toNote, toSource, toSymbol } from "../lib/links.js";
import { previewOf } from "../lib/preview.js";
import { url } from "../lib/router.js";
import { codeBlock, diffBlock } from "./code.js";
import { button } from "./controls.js";
import { withNames } from "./names.js";
import { badge, commitLink, disclosure, meter, path, section } from "./parts.js";
import { sourceLink } from "./source.js";
import { empty, region, warnings } from "./states.js";

const FIRST_EXCERPTS = 5;
const LEAD_CHARS = 6000;

export function foundNothing({ evidence, commits, notes, leads }) {
  return [evidence, commits, notes, leads].every((found) => !found.length);
}

export function evidenceView(reply, page) {
  const { question, fit, missing, evidence, folders, commits, notes, leads, commit_by_repo } = reply;
  const repos = Object.keys(commit_by_repo);
  const scope = repos.length > 1 ? { repo: "*" } : { repo: repos[0], at: commit_by_repo[repos[0]] };
  const lookBack = (word) =>
    h("a.citation", { href: url("/search", { ...scope, q: word, any_case: true, past: true }) }, word);
  const absent = missing.length > 0 && h("p.hint", "Look in the history for ", missing.map(lookBack));
  if (foundNothing(reply)) {
    const search = h("a.button", { href: url("/search", scope) }, "Search for exact text");
    const advice = "Try the words that the code would use, or another revision.";
    return empty("search", "Nothing fits the question", advice, absent, search);
  }
  const placed = (each) => ({ ...each, at: commit_by_repo[each.repo], prefix: repos.length > 1 && each.repo });
  const cards = (from, to) =>
    evidence.slice(from, to).map((each, index) => excerptCard(placed(each), from + index + 1));
  const rest = h("div.stack.tight");
  if (evidence.length > FIRST_EXCERPTS) {
    const showAll = () => fill(rest, cards(FIRST_EXCERPTS)).querySelector("a").focus();
    rest.append(button(`Show ${count(evidence.length - FIRST_EXCERPTS, "more excerpt")}`, showAll));
  }
  const list = (title, items, draw) =>
    items.length > 0 && section(title, items.length, h("div.card.list", items.map(draw)));
  const folder = (each) =>
    h(
      "a.item.row.plain",
      { href: toFolder(scope.repo, scope.at, each.path) },
      path(each.path),
      h("small.last", count(each.files, "file")),
    );
  const byFile = Map.groupBy(leads.map(placed), ({ repo, file }) => `${repo}/${file}`);
  return [
    absent,
    evidence.length > 0 &&
      section(fit === "good" ? "Evidence" : "Nearest matches", evidence.length, cards(0, FIRST_EXCERPTS), rest),
    list("Main folders", folders, folder),
    list("Notes", notes, relatedNote),
    list("Related commits", commits, relatedCommit),
    leads.length > 0 &&
      section(
        "Further leads",
        leads.length,
        [...byFile.values()].map((found) => leadsIn(found, question, page)),
      ),
  ];
}

/** Its link always opens the lines that it shows. */
function excerptCard(excerpt, place) {
  const { repo, at, file, symbol, def_key, line, end_line, code, how, score, prefix, omitted, matched_lines } = excerpt;
  const gaps = omitted.map(([first, last]) => `${first}–${last}`).join(" and ");
  // The lines that match may be those of a neighbour.
  const { also } = excerpt;
  const owner = symbol.slice(0, symbol.lastIndexOf(".") + 1);
  const others = also.map((name) => (name.startsWith(owner) ? name.slice(owner.length) : name));
  const card = h("article.card.excerpt");
  const size = end_line - line + 1;
  function show(lines) {
    const window = { skip: lines.line - line, limit: lines.end_line - lines.line + 1 };
    const label = [path(file), h("span.muted", `:${lines.line}–${lines.end_line}`)];
    const showAll = () => show({ line, end_line }).querySelector(".code").focus();
    return fill(
      card,
      h(
        "header",
        h(
          "span.rank",
          h("span.place", String(place)),
          prefix && badge(prefix, "accent"),
          symbol && h("a.symbol", { href: toSymbol(repo, def_key, at) }, symbol),
        ),
        sourceLink({ ...excerpt, ...lines }, label, { class: "plain grow" }),
        h("span.how", h("span", gaps ? `${how}; without lines ${gaps}` : how), meter(score, "Relevance")),
        also.length > 0 && h("small.also.clip", { title: also.join(", ") }, `With ${others.join(", ")}`),
      ),
      withNames(codeBlock(code, { file, first: line, matched: matched_lines, ...window }), excerpt),
      window.limit < size && button(`Show all ${size} lines`, showAll, "more"),
    );
  }
  return show(previewOf(excerpt));
}

/** The leads of one file, from its top. Each is read when it is opened. */
function leadsIn(leads, question, page) {
  const [{ repo, at, file, prefix }] = leads;
  const read = async (api, { line, end_line }) => {
    const names = [`${file}:${line}-${end_line}`];
    const reply = await api.post("/api/read", { repo, at, names, question, max_chars: LEAD_CHARS });
    const block = (each) => withNames(codeBlock(each.code, { file, first: each.line }), { repo, at, file });
    return [reply.evidence.map(block), warnings(reply.warnings)];
  };
  const row = (lead) => {
    const summary = [
      lead.symbol ? h("span.symbol", lead.symbol) : h("span.hint", "Outside any symbol"),
      h("small.last", `${lead.line}–${lead.end_line}`),
    ];
    return disclosure(summary, () => [
      region(page, (api) => read(api, lead)),
      sourceLink(lead, "Open in its file", { class: "button more" }),
    ]);
  };
  return h(
    "div.card.excerpt.leads",
    h("header", prefix && badge(prefix, "accent"), h("a.plain", { href: toSource(repo, at, file) }, path(file))),
    leads.toSorted((a, b) => a.line - b.line).map(row),
  );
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
