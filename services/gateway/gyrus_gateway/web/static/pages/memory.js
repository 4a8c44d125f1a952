// The team's notes: by tier, or as a search finds them.

import { route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, count, number } from "../lib/format.js";
import { here, refine, url } from "../lib/router.js";
import { may } from "../lib/workspace.js";
import { checkFilter, filterChip, pager, paging, textFilter } from "../ui/controls.js";
import { dispute } from "../ui/disputes.js";
import { getInScope, loadScopes, memoryHeader, noteCard } from "../ui/notes.js";
import { section } from "../ui/parts.js";
import { repoPicker } from "../ui/pickers.js";
import { empty, warnings } from "../ui/states.js";

const TIERS = {
  working: "Just written",
  episodic: "Recent, fading unless used",
  semantic: "Established, slow to fade",
  archive: "Faded, forgotten or replaced",
};

export async function memoryPage(page) {
  const { q, repo } = page.query;
  const [scopes, notes] = await Promise.all([loadScopes(page), q ? found(page) : browsed(page)]);
  const filters = h(
    "div.row",
    textFilter(page, "q", "Search the notes, by words or by meaning", "grow"),
    repoPicker(repo, (name) => refine({ repo: name }), { orAll: true }),
    !q && [
      checkFilter(page, "stale", "Stale"),
      checkFilter(page, "disputed", "Disputed"),
      checkFilter(page, "pinned", "Pinned"),
    ],
    !q && filterChip(page, "tag", "tag"),
  );
  return [memoryHeader(page, "Notes", scopes), filters, notes];
}

/** It only looks: a search from here strengthens and thaws nothing. */
async function found(page) {
  const { q, repo, scope } = page.query;
  const reply = await page.api.post("/api/memories/recall", { query: q, repo, scope, limit: 30, reinforce: false });
  return [
    warnings(reply.warnings),
    reply.memories.length
      ? h(
          "div.stack.tight",
          reply.memories.map((note) => noteCard(note, { page })),
        )
      : empty("memory", "No note fits that", "Try other words, or clear the search to see them all."),
    summaries(reply.summaries),
  ];
}

async function browsed(page) {
  const { repo, tier, stale, disputed, pinned, tag, scope = "" } = page.query;
  const [window, filters] = [paging(page, 30), { repo, stale, disputed, pinned, tag }];
  const list = (what, query) => getInScope(page, `/api/memories${what}`, query);
  const [reply, all, months] = await Promise.all([
    list("", { ...filters, tier, ...window }),
    list("", { ...filters, retired: true, limit: 1 }),
    tier === "archive" && list("/summaries", { limit: 24 }),
  ]);
  const tile = ([name, meaning]) =>
    h(
      "a.stat",
      { href: here({ tier: name === tier ? null : name, offset: null }), "aria-current": name === tier && "true" },
      h("span.label", capital(name)),
      h("strong", number(all.tiers[name] ?? 0)),
      h("span.hint", meaning),
    );
  const advice = may("write")
    ? "Add what the code does not say: a reason, a trap, a plan. Coding agents add theirs over MCP."
    : "They appear here once someone with a write key adds one.";
  const none =
    tier || Object.values(filters).some(Boolean)
      ? empty(
          "memory",
          "No notes here",
          "None passes these filters.",
          h("a.button", { href: url("/memory", { scope }) }, "Show all notes"),
        )
      : empty("memory", "No notes yet", advice);
  return [
    h("nav.stats", { "aria-label": "Tiers" }, Object.entries(TIERS).map(tile)),
    warnings(reply.warnings),
    reply.total
      ? h(
          "div.stack.tight",
          disputed ? await disputesAmong(page, reply.memories) : reply.memories.map((note) => noteCard(note, { page })),
        )
      : none,
    pager(window, reply.total),
    months && summaries(months.summaries),
  ];
}

/** Each pair once. A rival that is not on this page is fetched. */
async function disputesAmong(page, notes) {
  const known = new Map(notes.map((note) => [note.id, note]));
  const pairs = notes.flatMap((note, place) =>
    note.disputed_by
      .filter((id) => !notes.slice(0, place).some((earlier) => earlier.id === id))
      .map((id) => [note, id]),
  );
  const shown = async ([note, id]) => dispute(note, known.get(id) ?? (await page.api.get(route`/api/memories/${id}`)));
  return Promise.all(pairs.map(shown));
}

function summaries(months) {
  const item = ({ month, notes, text, writer }) =>
    h(
      "div.item",
      h("div.meta", h("strong", month), h("span", count(notes, "note")), writer && h("span", `written by ${writer}`)),
      h("p.written", text),
    );
  return months.length > 0 && section("Monthly summaries", null, h("div.card.list", months.map(item)));
}
