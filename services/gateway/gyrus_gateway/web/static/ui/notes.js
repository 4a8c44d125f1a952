// A note as a card, and what the pages of the memory have in common.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, day, percent, subject, words } from "../lib/format.js";
import { toCommit, toNote, toSymbol } from "../lib/links.js";
import { refresh, url } from "../lib/router.js";
import { may, workspace } from "../lib/workspace.js";
import { diffBlock } from "./code.js";
import { button, selectFilter } from "./controls.js";
import { dialog } from "./dialogs.js";
import { icon } from "./icons.js";
import { exportNotes, importNotes } from "./note-files.js";
import { addNote, correctNote } from "./note-forms.js";
import { badge, disclosure, header, meter, tabs, when } from "./parts.js";
import { region, toast } from "./states.js";

const CHANGES_SHOWN = 20;

export function memoryHeader(page, current, scopes = []) {
  const { scope, repo } = page.query;
  const views = { Notes: "/memory", Graph: "/memory/graph", Specialists: "/memory/specialists" };
  const named = scopes.filter((each) => each.scope).map((each) => [each.scope, each.scope]);
  const actions = [
    named.length > 0 && selectFilter(page, "scope", "Scope", [["", "Default scope"], ...named]),
    button("More", () => offerMore(scope)),
    may("write")
      ? button([icon("plus"), "Add a note"], () => addNote({ repo, scope }), "primary")
      : h("span.hint", "Your key reads notes, and cannot write them."),
  ];
  page.title = current === "Notes" ? "Memory" : `${current} · Memory`;
  return [
    header("Memory", { actions }),
    tabs(
      "Memory",
      Object.entries(views).map(([label, path]) => [label, url(path, { scope, repo }), label === current]),
    ),
  ];
}

function offerMore(scope) {
  async function consolidate() {
    const { finished } = await api.post("/api/memories/consolidate", { scope });
    await refresh();
    toast(finished ? "The notes are consolidated." : "Some work is left for the next pass.");
  }
  const choice = (label, effect, act) => h("div.item.row", h("p.grow", effect), button(label, act, "small"));
  function importing() {
    node.close();
    importNotes();
  }
  const choices = [
    choice("Export", "Save all the notes that you see, as JSON.", exportNotes),
    may("write") && [
      choice("Import", "Restore an export, or add many notes.", importing),
      choice("Consolidate", "Merge, link and archive now, not when it is due.", consolidate),
    ],
  ];
  const node = dialog("Memory", h("div.card.list", choices), "sheet");
}

export async function loadScopes(page) {
  return (await page.api.get("/api/memories/scopes", { limit: 500 })).scopes;
}

/** The default scope's name is empty, and url() would leave it out, which means every scope. */
export function getInScope(page, path, query) {
  return page.api.get(`${url(path, query)}&scope=${encodeURIComponent(page.query.scope ?? "")}`);
}

function noteAction(note, label, verb, done) {
  const act = async () => {
    await api.post(route`/api/memories/${note.id}/${verb}`);
    await refresh();
    toast(done);
  };
  return noteButton(note, label, verb, act);
}

/** Its name keeps the focus on this note when the list is drawn again. */
function noteButton(note, label, verb, act) {
  return button(label, act, "quiet small", { name: `${verb} ${note.id}` });
}

/** A brief one has no controls, and a whole one is not cut short. */
export function noteCard(note, { page, brief = false, whole = false } = {}) {
  const {
    id,
    text,
    author,
    created_at,
    repo,
    repo_removed,
    tags,
    pinned,
    stale,
    visibility,
    archived_as,
    anchors,
    how,
    path = [],
  } = note;
  const outdated = repo_removed ? [] : anchors.filter(({ state }) => state === "changed" || state === "gone");
  const anchorLink = ({ def_key, symbol, file }) =>
    repo_removed || !file
      ? h("span.mono", symbol || file || "uncommitted code")
      : h("a.mono", { href: toSymbol(repo, def_key) }, symbol || file);
  const steps = path.map((step) => `${step.subject} ${words(step.relation)} ${step.object}`).join(" → ");
  return h(
    "article.card.note",
    { class: stale && "stale" },
    h(
      "div.stack.tight",
      whole ? h("p.written", text) : h("a.plain.written.clamped", { href: toNote(id) }, text),
      h(
        "div.meta",
        pinned && badge([icon("pin"), "pinned"], "accent"),
        stale && badge("stale", "warn"),
        note.disputed_by.length > 0 &&
          h(
            "a.badge.warn",
            { href: toNote(id), title: "Compare them" },
            `disputed by ${count(note.disputed_by.length, "note")}`,
          ),
        archived_as && badge(archived_as),
        visibility === "private" && badge("private"),
        h("span", author),
        when(created_at),
        !brief && repo && h("span", repo_removed ? `${repo} (removed)` : repo),
        !brief && anchors.map(anchorLink),
        tags.map((tag) => h("a.badge", { href: url("/memory", { tag, scope: note.scope }) }, tag)),
      ),
      how && h("p.hint", `Found by ${how}`, steps && `: ${steps}`),
      !brief && h("div.row.note-foot", strength(note), may("write") && controls(note)),
    ),
    outdated.length > 0 &&
      h(
        "div.outdated",
        outdated.map((anchor) => outdatedBy(page, repo, anchor, whole)),
      ),
  );
}

function strength({ tier, strength: value, half_life_days }) {
  const fading = half_life_days ? `halves in ${count(Math.round(half_life_days), "day")} unused` : "never fades";
  return h("span.row.grow.hint", meter(value, "Strength"), `${percent(value)} · ${tier} · ${fading}`);
}

/** Forgetting, deleting, and thawing what was forgotten. */
export function mayRemove(note) {
  return may("admin") || (may("write") && note.author === workspace.me.member);
}

function controls(note) {
  const pin = () => api.patch(route`/api/memories/${note.id}`, { pinned: !note.pinned }).then(refresh);
  if (note.replaced_by) return h("a.button.quiet.small", { href: toNote(note.replaced_by) }, "See what replaced it");
  if (note.archived_as === "forgotten" && !mayRemove(note)) return null;
  if (note.tier === "archive") return noteAction(note, "Thaw", "thaw", "It is back from the archive.");
  return h(
    "span",
    note.stale &&
      !note.repo_removed &&
      noteAction(note, "Still true", "confirm", "Confirmed for the code as it is now."),
    noteButton(note, note.pinned ? "Unpin" : "Pin", "pin", pin),
    noteButton(note, "Correct", "correct", () => correctNote(note)),
    mayRemove(note) && noteAction(note, "Forget", "forget", "It is in the archive, from where it can be thawed."),
  );
}

function outdatedBy(page, repo, { state, symbol, file, def_key, changed_by: by }, open) {
  const diff = async (reader) => {
    const { versions } = await reader.get("/api/history", { repo, def_key, limit: CHANGES_SHOWN });
    const since = versions.slice(0, versions.findIndex(({ commit }) => commit === by.commit) + 1);
    const edits = since.filter((version) => version.diff).toReversed();
    const edit = (version) => [
      edits.length > 1 && h("a.hint", { href: toCommit(repo, version.commit) }, subject(version.message)),
      h("div.card.bounded", diffBlock(version.diff, file)),
    ];
    return edits.length
      ? h("div.stack.tight", edits.map(edit))
      : h("p.hint", h("a", { href: toSymbol(repo, def_key) }, "Its history"), " has every change.");
  };
  return h(
    "div",
    h("p.hint", h("span.mono", symbol || file), state === "gone" ? " was deleted" : " has changed", by && " in"),
    by && h("a.title", { href: toCommit(repo, by.commit) }, by.subject),
    by && h("p.hint", `${by.author}, ${day(by.date)}`),
    by && page && disclosure("What has changed", () => region(page, diff), { look: "inline", open }),
  );
}

/** The graph and the specialists give less of a note. */
export function briefNotes(memories) {
  const item = ({ id, text, author, created_at, tier, stale }) =>
    h(
      "div.item",
      h("a.plain.written.clamped", { href: toNote(id) }, text),
      h("div.meta", stale && badge("stale", "warn"), h("span", author), when(created_at), h("span", tier)),
    );
  return h("div.card.list", memories.map(item));
}
