// Removing repositories. Their notes stay, and destroying them is a choice that says how many there are.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { outdated } from "../lib/edits.js";
import { count, number } from "../lib/format.js";
import { go, refresh } from "../lib/router.js";
import { workspace } from "../lib/workspace.js";
import { button, checkbox, field, select } from "./controls.js";
import { confirmDialog, formDialog } from "./dialogs.js";
import { badge, section, table } from "./parts.js";
import { toast } from "./states.js";

const KEPT = "are kept for the same readers, and find their code again if the same history is indexed anew.";
const COUNTING = { delete_notes: true, dry_run: true };

function doomed({ notes = 0, private_notes }) {
  return count(notes, "note") + (private_notes ? `, ${number(private_notes)} of them private to other members` : "");
}

function noteChoice(counts, whose) {
  if (!counts.notes) return null;
  return [h("p", `${whose} notes ${KEPT}`), checkbox("delete_notes", `Destroy ${doomed(counts)}, for good`)];
}

export async function removeRepo(name) {
  const address = route`/api/repos/${name}`;
  const fields = [
    h("p", "Its index and its reports are deleted. The git repository itself is not touched."),
    noteChoice(await api.delete(address, COUNTING), "Its"),
  ];
  const submit = ({ delete_notes }) => api.delete(address, { delete_notes: Boolean(delete_notes) });
  formDialog(`Remove ${name}?`, fields, { action: "Remove", look: "danger", submit, done: () => go("/repos") });
}

export async function removeOrganisation(name) {
  const address = route`/api/organisations/${name}`;
  const counting = () => api.delete(address, { delete_repos: true, ...COUNTING });
  const counts = await counting();
  const { deleted_repos, kept_repos } = counts;
  const repos = count(deleted_repos.length, "repository", "repositories");
  const details = h(
    "div.stack",
    { hidden: true },
    kept_repos && h("p", `What was added by hand stays: ${kept_repos.join(", ")}.`),
    noteChoice(counts, "Their"),
  );
  const onchange = ({ target }) => (details.hidden = !target.checked);
  const fields = [
    h("p", "Its token and webhook are forgotten."),
    deleted_repos.length > 0 && checkbox("all", `Delete the indexes and reports of its ${repos} too`, { onchange }),
    details,
  ];
  async function submit({ all, delete_notes }) {
    if (all) requireSame(counts, await counting());
    await api.delete(address, { delete_repos: Boolean(all), delete_notes: Boolean(all && delete_notes) });
  }
  formDialog(`Remove ${name}?`, fields, { action: "Remove", look: "danger", submit, done: () => go("/repos") });
}

export async function pruneOrganisation(name) {
  const address = route`/api/organisations/${name}/prune`;
  const counts = await api.post(address, COUNTING);
  const { deleted_repos, kept_repos } = counts;
  if (!deleted_repos.length) return toast("There is nothing to prune: what was added by hand stays.");
  const fields = [
    h("p", "These are missing from the forge or no longer selected. Their indexes and reports are deleted."),
    h("p.card.padded.bounded", deleted_repos.join(", ")),
    kept_repos && h("p", `What was added by hand stays: ${kept_repos.join(", ")}.`),
    noteChoice(counts, "Their"),
  ];
  async function submit({ delete_notes }) {
    requireSame(counts, await api.post(address, COUNTING));
    await api.post(address, { delete_notes: Boolean(delete_notes) });
  }
  formDialog(`Prune ${name}?`, fields, { action: "Prune", look: "danger", submit, done: refresh });
}

/** A dialog that was left open deletes no more than it showed. */
function requireSame(shown, present) {
  if (JSON.stringify(shown) !== JSON.stringify(present)) throw outdated();
}

export async function keptNotes(page) {
  const { removed_repos, total } = await page.api.get("/api/removed-repos", { limit: 1000 });
  const rows = removed_repos.map(keptRow);
  return (
    total > 0 && section("Notes of removed repositories", total, table(["Name", "Attached to", ">Notes", ">"], rows))
  );
}

function keptRow({ id, name, source, notes, local_only, attached_to, shared }) {
  const address = `/api/removed-repos/${id}`;
  async function destroy() {
    const consequence = `This destroys ${doomed(await api.delete(address, { dry_run: true }))}, for good.`;
    confirmDialog(`Destroy the notes of ${name}?`, consequence, "Destroy", () => api.delete(address));
  }
  function attach() {
    const choices = workspace.repos.map((repo) => [repo.name, repo.name]);
    const choice = field("Repository", select("repo", choices), "Keys that are granted it will read the notes.");
    const submit = ({ repo }) => api.post(`${address}/attach`, { repo });
    formDialog(`Attach the notes of ${name}`, choice, { action: "Attach", submit, done: refresh });
  }
  return [
    [h("div.row", h("strong", name), local_only && badge("local only")), h("div.hint", source)],
    attached_to ? [attached_to, !shared && h("div.hint", "Its grants do not open them")] : h("span.muted", "None"),
    number(notes),
    [workspace.repos.length > 0 && button("Attach", attach, "quiet small"), button("Destroy", destroy, "quiet small")],
  ];
}
