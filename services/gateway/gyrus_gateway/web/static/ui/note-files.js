// Notes to a JSON file, and back. The file is one that the command imports too.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { refresh } from "../lib/router.js";
import { download, field, input } from "./controls.js";
import { dialog, formDialog } from "./dialogs.js";
import { facts } from "./parts.js";
import { toast, warnings } from "./states.js";

const FORMAT = 1;
const MAX_FILE_BYTES = 2 ** 28;
const [NOTES_AT_ONCE, BYTES_AT_ONCE] = [200, 900_000]; // a request may have 1 MiB
const NEW_NOTE_FIELDS = "text scope visibility repo key importance tags pinned created_at source about at".split(" ");

export async function exportNotes() {
  const memories = [];
  for (let page = {}; page.next !== null;) {
    page = await api.get("/api/memories/export", { after: page.next });
    memories.push(...page.memories);
  }
  download(new Blob([JSON.stringify({ format: FORMAT, memories }, null, 1)]), "notes.json");
  toast(`Exported ${count(memories.length, "note")}: all that you see, your private ones too.`);
}

export function importNotes() {
  const box = input("files", { type: "file", accept: ".json", multiple: true, required: true });
  const hint =
    'An export, or a list of new notes such as `[{"text": "…"}]`. Notes that are here already stay as they are.';
  formDialog("Import notes", field("JSON files", box, hint), {
    action: "Import",
    submit: async () => send((await Promise.all([...box.files].map(readNotes))).flat()),
    async done(totals) {
      await refresh();
      const figures = facts([
        ["Imported", number(totals.imported)],
        ["Here already", totals.present && number(totals.present)],
        ["Left out, as deleted here", totals.deleted && number(totals.deleted)],
      ]);
      dialog("Notes imported", h("div.stack", figures, warnings(totals.warnings)), "sheet");
    },
  });
}

/** Every file is read before anything is sent. */
async function readNotes(file) {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is larger than ${MAX_FILE_BYTES >> 20} MB. Split it.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] ?? "utf-8";
  let content;
  try {
    content = JSON.parse(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch (error) {
    throw new Error(`${file.name} is not JSON in UTF-8 or UTF-16: ${error.message}`);
  }
  if ((content?.format ?? FORMAT) !== FORMAT)
    throw new Error(`${file.name} has format ${content.format}, and this Gyrus reads ${FORMAT}.`);
  const notes = [content?.memories ?? content].flat();
  for (const [place, note] of notes.entries()) {
    if (typeof note?.text !== "string") throw new Error(`Note ${place + 1} of ${file.name} has no \`text\`.`);
    // The gateway passes over a field that it does not know, and a misspelt `visibility` would share a private note.
    const unknown = !note.id && Object.keys(note).find((name) => !NEW_NOTE_FIELDS.includes(name));
    if (unknown) throw new Error(`Note ${place + 1} of ${file.name} has a field that notes do not: ${unknown}.`);
  }
  return notes;
}

/** A note with an `id` is restored, and one without is new. */
async function send(notes) {
  const totals = { imported: 0, present: 0, deleted: 0, warnings: [] };
  const { restored = [], added = [] } = Object.groupBy(notes, ({ id }) => (id ? "restored" : "added"));
  const requests = [
    ...batches(restored).map((batch) => ["import", batch]),
    ...batches(added.map((note) => ({ source: "import", ...note }))).map((batch) => ["batch", batch]),
  ];
  for (const [verb, memories] of requests) {
    const reply = await api.post(`/api/memories/${verb}`, { memories }).catch((error) => {
      throw new Error(`${error.message} Notes imported before that: ${number(totals.imported)}.`);
    });
    totals.imported += reply.imported ?? reply.ids.length;
    totals.present += reply.present ?? 0;
    totals.deleted += reply.deleted ?? 0;
    totals.warnings.push(...reply.warnings);
  }
  return totals;
}

function batches(notes) {
  const all = [];
  let size = Infinity;
  for (const note of notes) {
    const more = new TextEncoder().encode(JSON.stringify(note)).length;
    if (size + more > BYTES_AT_ONCE || all.at(-1).length === NOTES_AT_ONCE) {
      all.push([]);
      size = 0;
    }
    all.at(-1).push(note);
    size += more;
  }
  return all;
}
