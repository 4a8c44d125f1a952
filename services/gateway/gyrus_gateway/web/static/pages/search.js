// Exact text or an expression, now or in all of history, and the definitions of that name.

import { h } from "../lib/dom.js";
import { short } from "../lib/format.js";
import { toSource, toSymbol } from "../lib/links.js";
import { refine } from "../lib/router.js";
import { currentRepo } from "../lib/workspace.js";
import { checkFilter, pager, paging, textFilter } from "../ui/controls.js";
import { badge, header, path, section } from "../ui/parts.js";
import { repoPicker, revisionPicker } from "../ui/pickers.js";
import { sourceLink } from "../ui/source.js";
import { empty, noRepos, region, warnings } from "../ui/states.js";

export async function searchPage(page) {
  const [repo, { q, at }] = [await currentRepo(page), page.query];
  page.title = q ? `${q} · Search` : "Search";
  if (!repo) return noRepos();
  const box = textFilter(page, "q", "Text, or a symbol's name", "grow");
  if (!q) page.onShown = () => box.elements.q.focus();
  const actions = [
    repoPicker(repo, (name) => refine({ repo: name, at: null })),
    revisionPicker(repo, at, (chosen) => refine({ repo, at: chosen })),
  ];
  return [
    header("Search", { actions }),
    h("div.row", box, textFilter(page, "file", "In a file, folder or glob")),
    h(
      "div.row.wide",
      checkFilter(page, "regex", "Regular expression"),
      checkFilter(page, "any_case", "Any case"),
      checkFilter(page, "past", "Lines that are gone, too"),
    ),
    q
      ? region(page, (api) => results(api, page, repo))
      : empty(
          "search",
          "Find exact text",
          "Type a name to see its definitions and uses. For a question in your own words, use Ask.",
        ),
  ];
}

async function results(api, page, repo) {
  const { q, at, file, regex, any_case, past } = page.query;
  const window = paging(page, 100);
  const options = {
    regex,
    ignore_case: any_case,
    include_hist: past,
    max_results: window.limit,
    offset: window.offset,
  };
  const isName = !window.offset && /^\w[\w.:$-]*$/.test(q);
  const [found, named] = await Promise.all([
    api.get("/api/grep", { repo, at, file, pattern: q, ...options }),
    isName ? api.get(`/api/symbol/${encodeURIComponent(q)}`, { repo, at, file, limit: 10 }) : { definitions: [] },
  ]);
  const definition = ({ symbol, kind, def_key, file: where, line }) =>
    h(
      "a.item.row.plain",
      { href: toSymbol(repo, def_key, at) },
      h("span.symbol", symbol),
      badge(kind),
      path(`${where}:${line}`),
    );
  const files = [...Map.groupBy(found.rows, (row) => row.file).values()];
  return [
    warnings(found.warnings),
    named.definitions.length > 0 &&
      section("Definitions", named.totals.definitions, h("div.card.list", named.definitions.map(definition))),
    files.length
      ? section(
          "Matching lines",
          found.total_matched,
          files.map((rows) => fileHits(repo, rows, !regex && q)),
        )
      : empty(
          "search",
          "No line matches",
          past ? "Check the spelling, or try any case." : "Try any case, or the lines that are gone.",
        ),
    pager(window, found.total_matched),
  ];
}

function fileHits(repo, rows, text) {
  const hit = ({ file, commit, hit_line: line, snippet, symbol, current }) => {
    const label = [
      h("span.muted", String(line)),
      h("span.snippet", marked(snippet.trim(), text)),
      h("small.clip", current ? symbol : `gone; from ${short(commit)}`),
    ];
    return sourceLink({ repo, at: commit, file, line }, label, { class: "hit" });
  };
  const [{ commit, file }] = rows;
  return h(
    "div.card.excerpt",
    h("header", h("a.plain", { href: toSource(repo, commit, file) }, path(file))),
    rows.map(hit),
  );
}

/** An expression is not marked: Python's are not the browser's. */
function marked(line, text) {
  const start = text ? line.toLowerCase().indexOf(text.toLowerCase()) : -1;
  if (start < 0) return line;
  return [line.slice(0, start), h("mark", line.slice(start, start + text.length)), line.slice(start + text.length)];
}
