// The specialists that have formed around topics, and whether each is awake.

import { route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, day, words } from "../lib/format.js";
import { pager, paging } from "../ui/controls.js";
import { briefNotes, getInScope, loadScopes, memoryHeader } from "../ui/notes.js";
import { badge, disclosure, when } from "../ui/parts.js";
import { empty, region } from "../ui/states.js";

const STATES = { active: "good", light_sleep: "accent", deep_sleep: "" };

export async function specialistsPage(page) {
  const window = paging(page, 50);
  const [scopes, { specialists, total }] = await Promise.all([
    loadScopes(page),
    getInScope(page, "/api/specialists", window),
  ]);
  const advice =
    "One forms by itself once several notes share a topic, so keep adding them. It wakes when a recall touches on that topic.";
  return [
    memoryHeader(page, "Specialists", scopes),
    total
      ? h(
          "div.card.list",
          specialists.map((each) => row(page, each)),
        )
      : empty("memory", "No specialists yet", advice),
    pager(window, total),
  ];
}

function row(page, { id, name, state, triggers, notes, repo, scope, wakes, woken_at, pruned_after }) {
  const waking = woken_at ? [`woke ${count(wakes, "time")}, last `, when(woken_at)] : "has not woken yet";
  const summary = [
    h(
      "div.grow",
      h("span.title", name || "Waiting for a name"),
      h(
        "div.meta",
        [count(notes, "note"), repo, scope, waking, `retires on ${day(pruned_after)} unless it wakes`].map(
          (part) => part && h("span", part),
        ),
      ),
    ),
    badge(words(state), STATES[state]),
  ];
  const itsNotes = async (api) => briefNotes((await api.get(route`/api/specialists/${id}`)).memories);
  const content = () =>
    h(
      "div.padded.stack.tight",
      h(
        "div.row",
        h("span.label", "Wakes on"),
        triggers.map((word) => badge(word)),
      ),
      region(page, itsNotes),
    );
  return disclosure(summary, content);
}
