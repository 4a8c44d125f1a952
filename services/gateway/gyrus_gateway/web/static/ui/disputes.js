// Notes that may contradict or repeat each other, side by side, and the one step that settles it.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { outdated } from "../lib/edits.js";
import { toNote } from "../lib/links.js";
import { go, refresh } from "../lib/router.js";
import { may } from "../lib/workspace.js";
import { button } from "./controls.js";
import { badge, when } from "./parts.js";
import { toast } from "./states.js";

const TITLES = { contradicts: "These notes may contradict each other", repeats: "These notes may say the same" };

/** `note` has its `conflicts`, as a single note's route gives it. */
export function disputesOf(reader, note) {
  const shown = async ({ id, kind }) => dispute(note, await reader.get(route`/api/memories/${id}`), kind);
  return Promise.all(note.conflicts.map(shown));
}

export function dispute(one, another, kind) {
  const [older, newer] = [another, one].sort((a, b) => new Date(a.created_at) - new Date(b.created_at));
  const title = TITLES[kind] ?? "These notes may contradict or repeat each other";
  const settle = (kept, other, keep) => async () => {
    const address = route`/api/memories/${kept.id}`;
    if (!(await api.get(address)).disputed_by.includes(other.id)) throw outdated();
    await api.post(`${address}/settle`, { keep, other: other.id });
    await (keep === "this" && location.pathname === toNote(other.id) ? go(toNote(kept.id)) : refresh());
    toast(keep === "both" ? "Both notes stay." : "Settled. The other note is in the archive.");
  };
  const side = (note, other, age) =>
    h(
      "div.card.padded",
      h("a.plain.written", { href: toNote(note.id) }, note.text),
      h(
        "div.meta",
        badge(age),
        note.stale && badge("stale", "warn"),
        note.visibility === "private" && badge("private"),
        h("span", note.author),
        when(note.created_at),
        note.repo && h("span", note.repo),
      ),
      may("write") && h("div", button(`Keep the ${age}`, settle(note, other, "this"), "small")),
    );
  return h(
    "section.dispute.stack.tight",
    h("div.row", h("h2.grow", title), may("write") && button("Keep both", settle(older, newer, "both"), "small")),
    h("div.sides", side(older, newer, "older"), side(newer, older, "newer")),
  );
}
