// Adding a repository, and changing how it is indexed.

import { api, route } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { editsOver } from "../lib/edits.js";
import { count, dollars, listed, number } from "../lib/format.js";
import { toRepo } from "../lib/links.js";
import { go, refresh } from "../lib/router.js";
import { loadRepos, may, mayEverywhere, provider, workspace } from "../lib/workspace.js";
import { button, checkbox, field, input } from "./controls.js";
import { formDialog } from "./dialogs.js";
import { disclosure } from "./parts.js";
import { toast } from "./states.js";

export function embedField(checked) {
  const where = provider("embedder")
    ? `at ${provider("embedder").host}, which charges for it`
    : "on the server, in the background";
  return checkbox("embed", `Search by meaning too: make vectors ${where}`, { checked });
}

export function localOnlyField(checked) {
  return (
    (checked || workspace.providers.length > 0) &&
    checkbox("local_only", "Send none of it to any provider", { checked })
  );
}

export function tokenField(hint, attributes) {
  return field(
    "Access token",
    input("token", { type: "password", autocomplete: "new-password", ...attributes }),
    `${hint} It is stored encrypted, and never shown.`,
  );
}

function fileFields({ include = [], exclude = [] }) {
  return [
    field("Only these files", input("include", { value: include.join(", "), placeholder: "src/, *.md" })),
    field("Not these files", input("exclude", { value: exclude.join(", "), placeholder: "vendor/" })),
  ];
}

function planText({ new_commits, files, embedding }) {
  const work = `${count(new_commits, "new commit")}, and ${count(files, "file")} at the latest.`;
  return embedding ? `${work} ${vectorsText(embedding)}` : work;
}

function vectorsText({ provider: name, model, passages, sampled, tokens, cost }) {
  const price = cost === null ? "at an unknown price" : `for about ${dollars(cost)}`;
  const terms = name === "local" ? "on the server, at no cost" : `in ${number(tokens)} tokens, ${price}`;
  return `${model} would embed ${sampled ? "about " : ""}${count(passages, "passage")}, ${terms}.`;
}

export function addRepo() {
  const plan = h("p.hint", { "aria-live": "polite" });
  const estimate = async () => fill(plan, planText(await api.post("/api/index-plan", requestOf(form))));
  const moreOptions = () =>
    h(
      "div.pair",
      fileFields({}),
      field("History since", input("since", { placeholder: "A tag or a hash" })),
      field("Only the newest commits", input("max_commits", { type: "number", min: 1, placeholder: "All" })),
    );
  const fields = [
    field(
      "URL or path",
      input("source", { required: true, placeholder: "https://github.com/team/project.git" }),
      "A git URL, or a path on the server.",
    ),
    field("Name", input("name", { placeholder: "The last part of the URL" })),
    mayEverywhere("admin") && tokenField("Only for a private repository."),
    embedField(true),
    localOnlyField(false),
    disclosure("Index less of it", moreOptions, { look: "inline" }),
    plan,
  ];
  const form = formDialog("Add a repository", fields, {
    action: "Add and index",
    submit: ({ token }) => api.post("/api/repos", { ...requestOf(form), token: token?.trim() || null, exists: false }),
    async done({ name }) {
      await loadRepos();
      await go(toRepo(name));
    },
    undo: takeBack,
  });
  form.querySelector("footer").prepend(button("Estimate", () => form.reportValidity() && estimate(), "quiet first"));
  form.addEventListener("input", () => fill(plan));
}

function requestOf(form) {
  const { source, name, embed, local_only, include, exclude, since, max_commits } = Object.fromEntries(
    new FormData(form),
  );
  return {
    source: source.trim(),
    name: name.trim() || null,
    embed: Boolean(embed),
    local_only: local_only ? true : null,
    include: include ? listed(include) : null,
    exclude: exclude ? listed(exclude) : null,
    since: since?.trim() || null,
    max_commits: Number(max_commits) || null,
  };
}

/** The gateway sees an addition through once it has begun. One with commits is an old one whose folder has moved. */
async function takeBack({ name, commits }) {
  if (commits) return;
  const address = route`/api/repos/${name}`;
  await (may("admin") ? api.delete(address) : api.post(`${address}/cancel`));
  toast(may("admin") ? `${name} was not added.` : `The indexing of ${name} is cancelled. An admin can remove it.`);
}

export function editRepo(shown) {
  const { name, source } = shown;
  const fields = [
    h("div.pair", fileFields(shown)),
    h("p.hint", "Changing these rebuilds the index, which answers meanwhile."),
    localOnlyField(shown.local_only),
    checkbox("whole", "Index all of its history, if only a part is"),
  ];
  async function submit({ include, exclude, local_only, whole }) {
    const present = await api.get(route`/api/repos/${name}`);
    const globs = { include: listed(include, shown.include), exclude: listed(exclude, shown.exclude) };
    const edits = editsOver(present, shown, { ...globs, local_only: Boolean(local_only) });
    await api.post("/api/repos", { source, name, exists: true, keep_scope: !whole, embed: present.embed, ...edits });
  }
  formDialog(`Index of ${name}`, fields, { action: "Save", submit, done: refresh });
}

/** Also how one agrees to a new embedder. */
export async function makeVectors({ name, source }) {
  const request = { source, name, embed_only: true };
  const { embedding } = await api.post("/api/index-plan", request);
  const submit = () => api.post("/api/repos", request);
  formDialog(`Vectors for ${name}`, h("p", vectorsText(embedding)), { action: "Make them", submit, done: refresh });
}
