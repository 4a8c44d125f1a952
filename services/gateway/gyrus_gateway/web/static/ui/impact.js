// What a change to a symbol would reach, drawn as a tree from the symbol to its callers and theirs.

import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { toSource, toSymbol } from "../lib/links.js";
import { button } from "./controls.js";
import { disclosure, path, section } from "./parts.js";
import { sourceLink } from "./source.js";
import { warnings } from "./states.js";

const DEPTH = 3;
const MAX_ROWS = 200;
const FIRST_BRANCHES = [6, 3, 2]; // at each depth

/** With more direct uses than can be drawn, the tree says little and takes seconds, so it waits to be asked for. */
export function impactOf(page, scope, subject, { totals }) {
  const direct = totals.callers + totals.possible_callers + totals.referrers + totals.possible_referrers;
  if (direct <= MAX_ROWS) return impactView(page.api, scope, subject);
  const draw = async () => fill(node, await impactView(page.api, scope, subject));
  const offer = h(
    "div.row",
    h("p.hint.grow", `It has ${count(direct, "direct use")}.`),
    button("Draw the impact", draw),
  );
  const node = h("div", section("Impact", null, offer));
  return node;
}

async function impactView(api, scope, { def_key, symbol }) {
  const impact = await api.get("/api/impact", { ...scope, def_key, depth: DEPTH, limit: MAX_ROWS });
  const { callers, possible_callers, tests, totals, commit_by_repo } = impact;
  const reached = [...callers, ...possible_callers];
  if (!reached.length && !tests.length) {
    return section("Impact", null, warnings(impact.warnings), h("p.hint", "Nothing was found that uses it."));
  }
  const placed = (row) => ({ ...row, at: commit_by_repo[row.repo] });

  // A row whose way was listed at another depth still hangs below it, and one whose way is not listed is only counted.
  const below = Map.groupBy(reached, (row) =>
    row.depth === 1
      ? null
      : reached.find((each) => each.depth < row.depth && each.symbol === row.via && each.file.endsWith(row.via_file)),
  );

  function branches(parent, depth) {
    const rows = below.get(parent) ?? [];
    const shown = FIRST_BRANCHES[depth] + 1 === rows.length ? rows.length : FIRST_BRANCHES[depth];
    const branch = (row) => h("li", node(placed(row), scope.repo), branches(row, depth + 1));
    const showAll = () => {
      const rest = rows.slice(shown).map(branch);
      more.replaceWith(...rest);
      rest[0].querySelector("a").focus();
    };
    const more = h("li", button(`${number(rows.length - shown)} more`, showAll, "small quiet"));
    return rows.length > 0 && h("ul", rows.slice(0, shown).map(branch), rows.length > shown && more);
  }

  const test = (row) =>
    sourceLink(placed(row), [h("span.symbol", row.symbol), path(row.file)], { class: "item row plain" });
  const sizes = `${count(totals.callers, "caller")} within ${DEPTH} steps, and ${number(totals.possible_callers)} possible (dashed).`;
  const isCut = totals.callers + totals.possible_callers > reached.length;
  const testList = () => h("div.list.bounded", tests.map(test));
  return section(
    "Impact",
    null,
    h("p.hint", sizes, isCut && ` The nearest ${reached.length} are drawn.`),
    reached.length > 0 &&
      h("div.card.scroller", h("div.impact", h("span.node.origin.clip", symbol), branches(null, 0))),
    tests.length > 0 && h("div.card", disclosure(h("span.title", `${count(totals.tests, "test")} to run`), testList)),
    impact.warnings.map((text) => h("p.hint", text)),
  );
}

function node({ repo, at, file, line, symbol, def_key, possible, how }, home) {
  const href = symbol ? toSymbol(repo, def_key, at) : toSource(repo, at, file, line);
  const name = file.split("/").pop();
  return h(
    "a.node",
    { href, class: possible && "possible", title: `${symbol} ${file}:${line}${possible ? `, possibly (${how})` : ""}` },
    h("span.symbol.clip", symbol || name),
    h("small.clip", possible && h("span.unseen", "possibly, "), repo !== home && `${repo} · `, `${name}:${line}`),
  );
}
