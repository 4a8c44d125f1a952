// Writing and correcting notes.

import { forPages } from "../lib/advice.js";
import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { editsOver } from "../lib/edits.js";
import { listed, percent } from "../lib/format.js";
import { toNote } from "../lib/links.js";
import { go, refresh } from "../lib/router.js";
import { lastRepo, workspace } from "../lib/workspace.js";
import { checkbox, field, input, select } from "./controls.js";
import { formDialog } from "./dialogs.js";
import { toast } from "./states.js";

function textBox(value) {
  return h("textarea", { name: "text", value, rows: 5, required: true, maxlength: 20_000 });
}

function importanceField(value) {
  const levels = new Map([
    [0.5, "Usual"],
    [0.9, "High"],
    [0.25, "Low"],
  ]);
  if (!levels.has(value)) levels.set(value, percent(value));
  return field("Importance", select("importance", [...levels], { value }));
}

function tagsField(tags) {
  return field("Tags", input("tags", { value: tags.join(", "), placeholder: "build, release" }));
}

/** With `about`, a symbol's key, the note is tied to that symbol, which `subject` names. */
export function addNote({ repo, at, about, subject, scope } = {}) {
  const repos = [["", "None: it cannot go stale"], ...workspace.repos.map(({ name }) => [name, name])];
  const fields = [
    field(
      "Note",
      textBox(""),
      "One fact to a note. A note that names a symbol is marked stale when that symbol changes.",
    ),
    h(
      "div.pair",
      !about && field("Repository", select("repo", repos, { value: repo ?? lastRepo() ?? "" })),
      field("Who sees it", select("visibility", { "": "The team", private: "Only me" })),
      importanceField(0.5),
      tagsField([]),
    ),
    checkbox("pinned", "Pin it, so that it never fades"),
  ];
  async function submit({ text, visibility, importance, tags, pinned, repo: chosen = repo }) {
    const place = { repo: chosen || null, at, about: about && [about], scope, visibility: visibility || null };
    const note = { text, importance: Number(importance), tags: listed(tags), pinned: Boolean(pinned), source: "web" };
    return api.post("/api/memories", { ...note, ...place });
  }
  async function done({ id, warnings, conflicts }) {
    await (conflicts.length ? go(toNote(id)) : refresh());
    toast(["Kept.", ...warnings.map(forPages)].join(" "));
  }
  formDialog(about ? `A note on ${subject}` : "Add a note", fields, { action: "Keep the note", submit, done });
}

export function correctNote({ id, text }) {
  formDialog(
    "Correct the note",
    field("Note", textBox(text), "The old wording stays in the archive, marked as superseded."),
    {
      action: "Keep the correction",
      submit: (values) => api.post(route`/api/memories/${id}/correct`, { text: values.text, source: "web" }),
      async done(correction) {
        await (location.pathname === toNote(id) ? go(toNote(correction.id)) : refresh());
        toast("Corrected.");
      },
    },
  );
}

export function editNote(shown) {
  const address = route`/api/memories/${shown.id}`;
  const fields = h("div.pair", importanceField(shown.importance), tagsField(shown.tags));
  async function submit({ importance, tags }) {
    const entered = { importance: Number(importance), tags: listed(tags, shown.tags) };
    const edits = editsOver(await api.get(address), shown, entered);
    if (Object.keys(edits).length) await api.patch(address, edits);
  }
  formDialog("Tags and importance", fields, { action: "Save", submit, done: refresh });
}
