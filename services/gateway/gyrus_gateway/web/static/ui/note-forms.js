// Writing and correcting notes.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { listed } from "../lib/format.js";
import { toNote } from "../lib/links.js";
import { go, refresh } from "../lib/router.js";
import { lastRepo, workspace } from "../lib/workspace.js";
import { checkbox, field, input, select } from "./controls.js";
import { formDialog } from "./dialogs.js";
import { toast } from "./states.js";

function textBox(value) {
  return h("textarea", { name: "text", value, rows: 5, required: true, maxlength: 20_000 });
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
      field(
        "Importance",
        select("importance", [
          [0.5, "Usual"],
          [0.9, "High"],
          [0.25, "Low"],
        ]),
      ),
      field("Tags", input("tags", { placeholder: "build, release" })),
    ),
    checkbox("pinned", "Pin it, so that it never fades"),
  ];
  async function submit({ text, visibility, importance, tags, pinned, repo: chosen = repo }) {
    const place = { repo: chosen || null, at, about: about && [about], scope, visibility: visibility || null };
    const note = { text, importance: Number(importance), tags: listed(tags), pinned: Boolean(pinned), source: "web" };
    const { warnings, conflicts } = await api.post("/api/memories", { ...note, ...place });
    await refresh();
    const disputed = conflicts.length > 0 && "It may contradict or repeat another note, and both are marked.";
    toast(["Kept.", disputed, ...warnings].filter(Boolean).join(" "));
  }
  formDialog(about ? `A note on ${subject}` : "Add a note", fields, { action: "Keep the note", submit });
}

export function correctNote({ id, text }) {
  formDialog(
    "Correct the note",
    field("Note", textBox(text), "The old wording stays in the archive, marked as superseded."),
    {
      action: "Keep the correction",
      async submit(values) {
        const correction = await api.post(route`/api/memories/${id}/correct`, { text: values.text, source: "web" });
        await (location.pathname === toNote(id) ? go(toNote(correction.id)) : refresh());
        toast("Corrected.");
      },
    },
  );
}
