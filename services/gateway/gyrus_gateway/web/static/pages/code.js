// The map of a repository or a folder, beside the tree of its files.

import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { toFolder, toSource, toSymbol } from "../lib/links.js";
import { go, here, refine, url } from "../lib/router.js";
import { currentRepo } from "../lib/workspace.js";
import { pager, paging } from "../ui/controls.js";
import { badge, commitLink, header, path, section } from "../ui/parts.js";
import { repoPicker, revisionPicker } from "../ui/pickers.js";
import { noRepos, region, warnings } from "../ui/states.js";
import { crumbs, fileTree } from "../ui/tree.js";

const MAP_CHARS = 5000;
const SECTION_CHARS = 30_000;
const TITLES = {
  folders: "Folders",
  entry_points: "Entry points",
  symbols: "Most used",
  build: "Built and tested",
  files: "Files",
};

export async function codePage(page) {
  const [repo, { at, path: folder = "" }] = [await currentRepo(page), page.query];
  if (!repo) return noRepos();
  page.title = folder || repo;
  const actions = [
    h("a.button", { href: url("/timeline", { repo, at, file: folder }) }, "Commits"),
    repoPicker(repo, (name) => go(toFolder(name))),
    revisionPicker(repo, at, (chosen) => refine({ repo, at: chosen })),
  ];
  return [
    header(folder.split("/").pop() || repo, { above: folder && crumbs(repo, at, folder), actions }),
    h(
      "div.browser",
      h("aside.stack.tight", fileTree(page, repo, at, folder)),
      region(page, (api) => mapView(api, page, repo)),
    ),
  ];
}

async function mapView(api, page, repo) {
  const { at, path: folder, section: only } = page.query;
  const { offset } = paging(page);
  const asked = only ? { section: only, offset, max_chars: SECTION_CHARS } : { max_chars: MAP_CHARS };
  const map = await api.get("/api/map", { repo, at, path: folder, ...asked });
  if (map.kind === "file") return h("a.button", { href: toSource(repo, at, map.path) }, `Open the file ${map.path}`);
  const rows = rowsOf(repo, at, map);
  const list = (name) => {
    const [shown, total] = [map[name], map.totals[name]];
    const all =
      !only && total > shown.length && h("a.item.small", { href: here({ section: name }) }, `All ${number(total)}`);
    const ordered = name === "folders" ? inTreeOrder(shown, map.path) : shown;
    return shown.length > 0 && section(TITLES[name], total, h("div.card.list.map", ordered.map(rows[name]), all));
  };
  const size = /: ([^:]*)\.$/.exec(map.text.split("\n", 1)[0])?.[1];
  const purpose = ({ text, file, line, end_line }) =>
    h("p", text, " ", h("a.small", { href: toSource(repo, map.commit, file, line, end_line) }, file.split("/").pop()));
  return [
    h(
      "p.meta",
      commitLink(repo, map.commit),
      h("span", size),
      only && h("a", { href: toFolder(repo, at, folder) }, "The whole map"),
    ),
    warnings(map.warnings),
    map.purpose.length > 0 && h("div.card.padded.stack.tight", map.purpose.map(purpose)),
    only ? list(only) : h("div.masonry", Object.keys(TITLES).map(list)),
    only && pager({ offset, limit: map[only].length }, map.totals[only]),
  ];
}

/** Each stands with the others below the same child of `parent`. Those groups keep their order, of importance. */
function inTreeOrder(folders, parent) {
  const groups = Map.groupBy(folders, ({ path }) => path.slice(parent ? parent.length + 1 : 0).split("/", 1)[0]);
  return [...groups.values()].flatMap((group) => group.sort((a, b) => a.path.localeCompare(b.path)));
}

/** How a row of each list is drawn. A link to a line names the commit, since lines move. */
function rowsOf(repo, at, { commit, path: folder }) {
  const inside = (name) => (folder ? name.slice(folder.length + 1) : name);
  const row = (href, name, ...details) => h("a.item.row.plain", { href }, name, details);
  const role = (name) => name !== "source" && badge(name);
  return {
    folders: (each) =>
      row(
        toFolder(repo, at, each.path),
        path(inside(each.path)),
        role(each.role),
        h("small.last", count(each.files, "file")),
      ),
    files: (each) =>
      row(
        toSource(repo, at, each.path),
        path(inside(each.path)),
        role(each.role),
        h("small.last", count(each.lines, "line")),
      ),
    entry_points: ({ file, line, symbol, how }) =>
      row(
        toSource(repo, commit, file, line),
        symbol && h("span.symbol", symbol),
        path(inside(file)),
        h("small.below", how),
      ),
    symbols: ({ symbol, def_key, used_by }) =>
      row(toSymbol(repo, def_key, at), h("span.symbol", symbol), h("small.last", `in ${count(used_by, "file")}`)),
    build: ({ file, line, command, how }) =>
      row(toSource(repo, commit, file, line), command ? h("code", command) : path(file), h("small.below", how || file)),
  };
}
