// Exact text or an expression, now or in all of history, and the definitions of that name.

import { route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { toSource, toSymbol } from "../lib/links.js";
import { refine } from "../lib/router.js";
import { currentRepo, workspace } from "../lib/workspace.js";
import { checkbox, input, pager, paging } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { badge, commitLink, header, path, section } from "../ui/parts.js";
import { repoPicker, revisionPicker } from "../ui/pickers.js";
import { sourceLink } from "../ui/source.js";
import { empty, noRepos, region, skeleton, warnings } from "../ui/states.js";

const NAME = /^[\p{L}\p{N}_$][\p{L}\p{M}\p{N}_.:$-]*$/u;
const OPTIONS = { regex: "Regular expression", any_case: "Any case", past: "Lines that are gone, too" };

export async function searchPage(page) {
  const [repo, { q, at }] = [await currentRepo(page), page.query];
  page.title = q ? `${q} · Search` : "Search";
  if (!repo) return noRepos();
  const only = repo === "*" ? undefined : repo;
  const { form, search } = searchForm(page, repo);
  if (!q) page.onShown = () => form.elements.q.focus();
  const actions = [
    repoPicker(only, (name) => search({ repo: name ?? "*", at: null }), { orAll: workspace.repos.length > 1 }),
    revisionPicker(only, at, (chosen) => search({ at: chosen })),
  ];
  const advice = "Type a name to see its definitions and uses. For a question in your own words, use Ask.";
  return [header("Search", { actions }), form, q ? outcome(page, only) : empty("search", "Find exact text", advice)];
}

/** Gone lines take a scan of the whole history, so the present ones are shown meanwhile. */
function outcome(page, repo) {
  const { past, offset } = page.query;
  const load = (api) => results(api, page, repo);
  if (!past || offset) return region(page, load);
  const present = region(page, (api) => results(api, page, repo, { isFinal: false }), []);
  return region(page, load, [h("p.hint", "Looking through the history for lines that are gone…"), present, skeleton()]);
}

/** One form, so that a change of any control searches with all that the others show. */
function searchForm({ query }, repo) {
  const search = (changes) => {
    const { q, file, ...boxes } = Object.fromEntries(new FormData(form));
    const options = Object.fromEntries(Object.keys(OPTIONS).map((name) => [name, name in boxes]));
    return refine({ repo, q: q.trim(), file: file.trim(), ...options, ...changes });
  };
  const text = (name, label, look) => {
    const box = input(name, { type: "search", value: query[name] ?? "", placeholder: label, "aria-label": label });
    return h("div.filter", { class: look }, icon("search"), box);
  };
  const option = ([name, label]) => checkbox(name, label, { checked: Boolean(query[name]), onchange: () => search() });
  const onsubmit = (event) => {
    event.preventDefault();
    search();
  };
  const form = h(
    "form.stack.tight",
    { role: "search", onsubmit },
    h(
      "div.row",
      text("q", "Text, or a symbol's name", "grow"),
      text("file", "In a file, folder or glob"),
      h("button.button", "Search"),
    ),
    h("div.row.wide", Object.entries(OPTIONS).map(option)),
  );
  return { form, search };
}

/** With no `repo`, all are searched. */
async function results(api, page, repo, { isFinal = true } = {}) {
  const { q, at, file, regex, any_case, past } = page.query;
  const window = paging(page, 100);
  const scope = { repo, repos: !repo && "*", at, file };
  const options = {
    regex,
    ignore_case: any_case,
    include_hist: isFinal && past,
    max_results: window.limit,
    offset: window.offset,
  };
  const [found, named] = await Promise.all([
    api.get("/api/grep", { ...scope, pattern: q, ...options }),
    !window.offset && NAME.test(q) ? api.get(route`/api/symbol/${q}`, { ...scope, limit: 10 }) : { definitions: [] },
  ]);
  const definition = (each) =>
    h(
      "a.item.row.plain",
      { href: toSymbol(each.repo, each.def_key, at) },
      !repo && badge(each.repo, "accent"),
      h("span.symbol", each.symbol),
      badge(each.kind),
      path(`${each.file}:${each.line}`),
    );
  const groups = Map.groupBy(found.rows, (row) =>
    JSON.stringify([row.repo, row.file, row.commit, row.current, row.removed_by]),
  );
  const card = (rows) => fileHits(rows, !regex && q, found.commit_by_repo[rows[0].repo], !repo);
  const advice = past ? "Check the spelling, or try any case." : "Try any case, or the lines that are gone.";
  return [
    warnings(found.warnings),
    named.definitions.length > 0 &&
      section("Definitions", named.totals.definitions, h("div.card.list", named.definitions.map(definition))),
    groups.size
      ? section("Matching lines", found.total_matched, [...groups.values()].map(card))
      : isFinal && empty("search", "No line matches", advice),
    isFinal && pager(window, found.total_matched),
  ];
}

/** `until` is the commit that was searched. */
function fileHits(rows, text, until, namesRepo) {
  const hit = (row) => {
    const label = [
      h("span.muted", String(row.hit_line)),
      h("span.snippet", marked(row.snippet.trim(), text)),
      h("small.clip", row.symbol),
    ];
    return sourceLink({ ...row, at: row.commit, line: row.hit_line, until }, label, { class: "hit" });
  };
  const [{ repo, commit, file, current, removed_by }] = rows;
  const lifetime = [
    "first in ",
    commitLink(repo, commit),
    removed_by && [", removed by ", commitLink(repo, removed_by)],
  ];
  return h(
    "div.card.excerpt",
    h(
      "header",
      namesRepo && badge(repo, "accent"),
      h("a.plain.grow", { href: toSource(repo, commit, file) }, path(file)),
      !current && h("span.how", badge("gone", "warn"), h("span", lifetime)),
    ),
    rows.map(hit),
  );
}

/** An expression is not marked: Python's are not the browser's. */
function marked(line, text) {
  const start = text ? line.toLowerCase().indexOf(text.toLowerCase()) : -1;
  if (start < 0) return line;
  return [line.slice(0, start), h("mark", line.slice(start, start + text.length)), line.slice(start + text.length)];
}
