// A symbol: its text, its versions through renames, who uses it, what a change would reach, and the notes about it.

import { route, unlessMissing } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { day, subject } from "../lib/format.js";
import { toCommit, toSource, toSymbol } from "../lib/links.js";
import { refine } from "../lib/router.js";
import { currentRepo, may, workspace } from "../lib/workspace.js";
import { changeBadge, diffSize, formerly } from "../ui/changes.js";
import { codeBlock, diffBlock } from "../ui/code.js";
import { button, checkFilter, pager, paging } from "../ui/controls.js";
import { impactOf } from "../ui/impact.js";
import { withNames } from "../ui/names.js";
import { addNote } from "../ui/note-forms.js";
import { noteCard } from "../ui/notes.js";
import { badge, commitLink, disclosure, header, path, section } from "../ui/parts.js";
import { revisionPicker } from "../ui/pickers.js";
import { sourceLink } from "../ui/source.js";
import { noRepos, notice, region, warnings } from "../ui/states.js";
import { crumbs } from "../ui/tree.js";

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
const USES_AT_ONCE = 10;

export async function symbolPage(page) {
  const [repo, { at, key, name, everywhere }] = [await currentRepo(page), page.query];
  if (!repo) return noRepos();
  const window = paging(page, 30);
  const named = { repo, at, def_key: key, name };
  const body = await page.api.get("/api/body", named).catch(unlessMissing);
  // Its history is the slowest part, so the page waits for it only if the symbol is gone.
  const past = !body && (await page.api.get("/api/history", { ...named, ...window }));
  const { def_key, file, symbol, commit } = body ?? past;
  const scope = { repo, at: commit, repos: everywhere && "*" };
  const lines = body && toSource(repo, commit, file, body.line, body.end_line);
  const history = async (api) =>
    versions(repo, past || (await api.get("/api/history", { repo, at: commit, def_key, ...window })), window);
  const hasUses = body && symbol;
  const loadUses = hasUses && usesLoader(page.api, scope, body);
  page.title = symbol || file;
  return [
    header(h("span.mono", symbol || file), {
      above: crumbs(repo, at, file),
      below: [
        hasUses && badge(body.kind),
        body ? h("a.plain", { href: lines }, path(file)) : path(file),
        body?.condition && h("code", `#if ${body.condition}`),
      ],
      actions: [
        hasUses && workspace.repos.length > 1 && checkFilter(page, "everywhere", "Uses in other repositories"),
        body && h("a.button", { href: `${lines}&blame=true` }, "Blame"),
        revisionPicker(repo, at, (chosen) => refine({ at: chosen, key: def_key, name: null })),
        body &&
          may("write") &&
          button("Add a note", () => addNote({ repo, at: commit, about: def_key, subject: symbol || file })),
      ],
    }),
    body ? warnings(body.warnings) : notice("info", "It does not exist at this revision. Its versions are below."),
    h(
      "div.columns",
      h(
        "div.stack",
        body &&
          h(
            "div.card.bounded",
            withNames(codeBlock(body.code, { file, first: body.line }), { repo, at: commit, file }),
          ),
        hasUses && region(page, async () => impactOf(page, scope, body, await loadUses())),
        region(page, history),
      ),
      h(
        "aside.stack",
        region(page, (api) => notes(api, repo, commit, def_key)),
        hasUses && region(page, async (api) => uses(api, scope, await loadUses())),
      ),
    ),
  ];
}

function versions(repo, history, window) {
  const rows = history.versions.map((each, index) => version(repo, each, index));
  return [
    section("Versions", history.total, warnings(history.warnings), rows.length > 0 && h("div.card.list", rows)),
    pager(window, history.total),
  ];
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

function pageOfUses(api, scope, name, offset) {
  return api.get(route`/api/symbol/${name}`, { ...scope, limit: USES_AT_ONCE, offset });
}

/** Two parts of the page share one request, unless it fails. Asking by key leaves out the uses of namesakes. */
function usesLoader(api, scope, { def_key, file, line }) {
  let loading;
  async function load() {
    const facts = await pageOfUses(api, scope, def_key);
    // A submodule does not know the outer key.
    return facts.definitions.length ? facts : pageOfUses(api, scope, `${file}:${line}`);
  }
  return () =>
    (loading ??= load().catch((error) => {
      loading = null;
      throw error;
    }));
}

function uses(api, scope, facts) {
  const row = (use) => {
    const at = facts.commit_by_repo[use.repo];
    return h(
      "div.item",
      use.symbol && h("a.symbol", { href: toSymbol(use.repo, use.def_key, at) }, use.symbol),
      h(
        "div.meta",
        use.repo !== scope.repo && badge(use.repo, "accent"),
        sourceLink({ ...use, at }, `${use.file}:${use.line}`, { class: "plain", title: use.snippet }),
        use.ambiguous && badge(use.how === "dispatch" ? "by dispatch" : "by name only"),
      ),
    );
  };
  const list = (kind) => {
    const rows = h("div.list", facts[kind].map(row));
    const more = button("Show more", showMore, "more", { hidden: facts.totals[kind] <= USES_AT_ONCE });
    async function showMore() {
      rows.append(...(await pageOfUses(api, scope, facts.name, rows.children.length))[kind].map(row));
      more.hidden = rows.children.length >= facts.totals[kind];
    }
    return h("div.card", rows, more);
  };
  return [
    warnings(facts.warnings),
    Object.entries(USES).map(([kind, title]) => {
      if (facts.totals[kind]) return section(title, facts.totals[kind], list(kind));
      return kind === "callers" && section(title, 0, h("p.hint", "No call was resolved to it."));
    }),
  ];
}
