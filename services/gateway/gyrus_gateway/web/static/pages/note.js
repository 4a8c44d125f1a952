// One note, with all that has happened to it.

import { api, route } from "../lib/api.js";
import { h, joined } from "../lib/dom.js";
import { count, moment, percent, words } from "../lib/format.js";
import { toNote } from "../lib/links.js";
import { go, here, url } from "../lib/router.js";
import { may } from "../lib/workspace.js";
import { button } from "../ui/controls.js";
import { confirmDialog } from "../ui/dialogs.js";
import { disputesOf } from "../ui/disputes.js";
import { editNote } from "../ui/note-forms.js";
import { mayRemove, noteCard } from "../ui/notes.js";
import { facts, header, section, when } from "../ui/parts.js";
import { warnings } from "../ui/states.js";

const AUDIENCES = { private: "Only its author", repository: "Whoever sees its repository", tenant: "The whole team" };

export async function notePage(page) {
  const note = await page.api.get(route`/api/memories/${page.params.id}`, { original: page.query.original });
  const disputes = await disputesOf(page.api, note);
  const [address, back] = [route`/api/memories/${note.id}`, url("/memory", { scope: note.scope })];
  const link = (id) => h("a.hash", { href: toNote(id) }, id);
  const consequence =
    "It is destroyed, with all that was made from it, and nothing brings it back. To keep a copy, forget it instead.";
  const remove = () =>
    confirmDialog(
      "Delete this note?",
      consequence,
      "Delete",
      () => api.delete(address),
      () => go(back),
    );
  const unmerge = () => api.post(`${address}/unmerge`).then(() => go(back));
  const event = ({ at, what, by, detail }) =>
    h(
      "div.item.row",
      h("span.grow", words(what), by && h("span.muted", ` by ${by}`), detail && h("span.muted", `: ${detail}`)),
      h("span.hint", when(at)),
    );
  const details = facts([
    ["Seen by", AUDIENCES[note.visibility]],
    ["Written", moment(note.created_at)],
    ["Source", note.source],
    ["Scope", note.scope],
    ["Key", note.key],
    ["Importance", percent(note.importance)],
    ["Used", [count(note.uses, "time"), ", last ", when(note.used_at)]],
    ["Corrects", note.corrects && link(note.corrects)],
    ["Merges", note.sources.length > 0 && joined(note.sources.map(link), ", ")],
  ]);
  const hasOriginal = note.warnings.some((warning) => warning.includes("--original"));
  page.title = "Note";
  return [
    header(["Note ", h("span.mono.muted", note.id.slice(0, 8))], {
      above: h("a", { href: back }, "Memory"),
      actions: may("write") && [
        !note.replaced_by && button("Tags and importance", () => editNote(note)),
        note.sources.length > 0 && button("Undo the merge", unmerge),
        mayRemove(note) && button("Delete", remove, "quiet"),
      ],
    }),
    warnings(note.warnings),
    hasOriginal && h("p", h("a", { href: here({ original: true }) }, "Show it as it was written")),
    noteCard(note, { page, whole: true }),
    disputes,
    h(
      "div.pair",
      section("Details", null, h("div.card.padded", details)),
      section("History", null, h("div.card.list", note.history.toReversed().map(event))),
    ),
  ];
}
