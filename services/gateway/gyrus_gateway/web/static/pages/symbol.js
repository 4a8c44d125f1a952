// A symbol: its text, its versions through renames, who uses it, and the notes about it.

import { h } from "../lib/dom.js";
import { day, subject } from "../lib/format.js";
import { toCommit, toSource, toSymbol } from "../lib/links.js";
import { refine } from "../lib/router.js";
import { currentRepo, may } from "../lib/workspace.js";
import { changeBadge, diffSize, formerly } from "../ui/changes.js";
import { codeBlock, diffBlock } from "../ui/code.js";
import { button, pager, paging } from "../ui/controls.js";
import { addNote } from "../ui/note-forms.js";
import { noteCard } from "../ui/notes.js";
import { badge, commitLink, disclosure, header, path, section } from "../ui/parts.js";
import { revisionPicker } from "../ui/pickers.js";
import { sourceLink } from "../ui/source.js";
import { noRepos, notice, region, warnings } from "../ui/states.js";

const USES = {
  callers: "Callers",
  possible_callers: "Possible callers",
  implementations: "Implementations",
  referrers: "Other uses",
  possible_referrers: "Possible other uses",
  calls: "Calls",
  possible_calls: "Possible calls",
  mentions: "Mentions",
};
const MAX_USES = 30;

export async function symbolPage(page) {
  const [repo, { at, key, name }] = [await currentRepo(page), page.query];
  if (!repo) return noRepos();
  const window = paging(page, 30);
  const history = await page.api.get("/api/history", { repo, at, def_key: key, name, ...window });
  const { def_key, file, symbol, commit, versions } = history;
  // The newest version tells whether it still exists, except on a later page.
  const isGone = !window.offset && versions[0]?.change === "deleted";
  const body = isGone ? null : await page.api.get("/api/body", { repo, at: commit, def_key }).catch(unlessMissing);
  page.title = symbol || file;
  return [
    header(h("span.mono", symbol || file), {
      above: h("span", repo),
      below: [
        body && symbol && badge(body.kind),
        body ? h("a.plain", { href: toSource(repo, at, file, body.line, body.end_line) }, path(file)) : path(file),
        body?.condition && h("code", `#if ${body.condition}`),
      ],
      actions: [
        revisionPicker(repo, at, (chosen) => refine({ at: chosen, key: def_key, name: null })),
        body &&
          may("write") &&
          button("Add a note", () => addNote({ repo, at: commit, about: def_key, subject: symbol || file })),
      ],
    }),
    warnings(history.warnings),
    !body && notice("info", "It does not exist at this revision. Its versions are below."),
    h(
      "div.columns",
      h(
        "div.stack",
        body && h("div.card.bounded", codeBlock(body.code, { file, first: body.line })),
        section(
          "Versions",
          history.total,
          versions.length > 0 &&
            h(
              "div.card.list",
              versions.map((each, index) => version(repo, each, index)),
            ),
        ),
        pager(window, history.total),
      ),
      h(
        "aside.stack",
        region(page, (api) => notes(api, repo, commit, def_key)),
        body && symbol && region(page, (api) => uses(api, history, at)),
      ),
    ),
  ];
}

function unlessMissing(error) {
  if (error.status !== 404) throw error;
  return null;
}

function version(repo, each, index) {
  const { commit, message, author, date, change, diff, file } = each;
  const summary = [
    h(
      "div.grow",
      h("a.title", { href: toCommit(repo, commit) }, subject(message)),
      h(
        "div.meta",
        changeBadge(change),
        commitLink(repo, commit),
        h("span", author),
        h("span", day(date)),
        formerly(each),
      ),
    ),
    diffSize(diff),
  ];
  return disclosure(summary, () => (diff ? diffBlock(diff, file) : h("p.item.hint", "Its text is the same.")), {
    open: index === 0,
    look: "top",
  });
}

async function notes(api, repo, at, about) {
  const { memories, total } = await api.get("/api/memories", { repo, at, about, limit: 20 });
  const none = may("write") ? "None yet. Add what the code does not say: a reason, a trap, a plan." : "None yet.";
  return section("Notes", total, total ? memories.map((note) => noteCard(note, { brief: true })) : h("p.hint", none));
}

async function uses(api, { repo, commit, symbol, file }, at) {
  const facts = await api.get(`/api/symbol/${encodeURIComponent(symbol)}`, { repo, at: commit, limit: MAX_USES });
  const row = (use) =>
    h(
      "div.item",
      use.symbol && h("a.symbol", { href: toSymbol(repo, use.def_key, at) }, use.symbol),
      h(
        "div.meta",
        sourceLink({ ...use, repo, at: commit }, `${use.file}:${use.line}`, { class: "plain", title: use.snippet }),
        use.ambiguous && badge(use.how === "dispatch" ? "by dispatch" : "by name only"),
      ),
    );
  const hasNamesakes = facts.definitions.some((each) => each.file !== file && each.kind !== "prototype");
  return [
    hasNamesakes && h("p.hint", "Other files define this name too, and the lists below hold their uses as well."),
    Object.entries(USES).map(([kind, title]) => {
      const [rows, total] = [facts[kind], facts.totals[kind]];
      if (!total)
        return kind === "callers" && section(title, 0, h("p.hint", "No call in this repository was resolved to it."));
      return section(
        title,
        total,
        h("div.card.list", rows.map(row)),
        total > rows.length && h("p.hint", `The first ${rows.length}. Search has every line.`),
      );
    }),
  ];
}
