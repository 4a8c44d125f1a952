// Choosing repositories and revisions from a list that narrows as one types.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, day, short } from "../lib/format.js";
import { loadRepos, workspace } from "../lib/workspace.js";
import { button, input } from "./controls.js";
import { dialog } from "./dialogs.js";
import { icon } from "./icons.js";
import { notice, skeleton } from "./states.js";

const MAX_OPTIONS = 100;

export function repoPicker(repo, choose, { orAll = false } = {}) {
  const options = (text) => [
    orAll && !text && option("repos", "All repositories", "", () => choose(null)),
    matching(text).map(({ name, commits }) => option("repos", name, count(commits, "commit"), () => choose(name))),
  ];
  return trigger("repos", "Repository", repo ?? "All repositories", () => pickRepos("Choose a repository", options));
}

/** A click chooses one repository; its box adds it to the others. `["*"]` is all of them. */
export function reposPicker(repos, choose) {
  const label =
    repos[0] === "*" ? "All repositories" : repos.length > 2 ? `${repos.length} repositories` : repos.join(", ");
  return trigger("repos", "Repositories", label, () => {
    const chosen = new Set(repos.filter((name) => name !== "*"));
    let ticked = false;
    const box = (name) => {
      const onchange = ({ target }) => {
        chosen[target.checked ? "add" : "delete"](name);
        ticked = true;
      };
      return h("input", { type: "checkbox", checked: chosen.has(name), "aria-label": `Include ${name}`, onchange });
    };
    const only = (name) => () => {
      ticked = false;
      choose([name]);
    };
    const node = pickRepos("Choose repositories", (text) => [
      workspace.repos.length > 1 && !text && option("repos", "All repositories", "", only("*")),
      matching(text).map(({ name, commits }) =>
        h("div.row", box(name), option(null, name, count(commits, "commit"), only(name))),
      ),
    ]);
    node.append(
      h(
        "footer",
        h("span.hint.grow", "Tick several to ask them together."),
        button("Done", () => node.close()),
      ),
    );
    node.addEventListener("close", () => ticked && chosen.size && choose([...chosen]));
  });
}

/** With no `repo`, as for a question to several, only a date can be chosen. */
export function revisionPicker(repo, at, choose) {
  const tip = workspace.repos.find(({ name }) => name === repo)?.default_branch?.replace("refs/heads/", "") ?? "Latest";
  const options = async (text) => {
    const { refs } = repo ? await api.get("/api/refs", { repo, search: text, limit: MAX_OPTIONS }) : { refs: [] };
    const isTyped = text && !refs.some(({ name }) => name === text);
    return [
      !text && option("branch", tip, "the latest commit", () => choose(null)),
      refs
        .filter(({ name }) => text || name !== tip)
        .sort((a, b) => (b.name === text) - (a.name === text))
        .map(({ name, kind, date }) => option(kind, name, day(date), () => choose(name))),
      isTyped && option("commit", text, "as typed", () => choose(text)),
    ];
  };
  const hint = repo ? "A branch, tag, hash, main~3 or 2024-03-01" : "A date, such as 2024-03-01";
  return trigger("branch", "Revision", at ? short(at) : tip, () => pick("Choose a revision", hint, options));
}

function trigger(picture, name, value, open) {
  const attributes = { name, "aria-label": `${name}: ${value}`, "aria-haspopup": "dialog" };
  return button([icon(picture), h("span.clip", value), icon("down")], open, "picker", attributes);
}

function matching(text) {
  return workspace.repos.filter(({ name }) => name.toLowerCase().includes(text.toLowerCase())).slice(0, MAX_OPTIONS);
}

function option(picture, label, detail, choose) {
  const onclick = ({ target }) => {
    target.closest("dialog").close();
    choose();
  };
  return h(
    "button.option",
    { type: "button", onclick },
    picture && icon(picture),
    h("span.clip.grow", label),
    h("small", detail),
  );
}

function pickRepos(title, options) {
  const fresh = loadRepos().catch(() => {}); // the list at hand will do
  return pick(title, "Filter by name", (text) => fresh.then(() => options(text)));
}

function pick(title, hint, options) {
  const list = h("div.options", { "data-empty": "Nothing has that name." }, skeleton());
  const box = input("filter", { placeholder: hint, "aria-label": hint, oninput: () => (drawn = draw()) });
  async function draw() {
    const text = box.value.trim();
    const content = await options(text).catch((error) => notice("bad", error.message));
    if (text === box.value.trim()) fill(list, content);
  }
  async function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && !(event.key === "Enter" && event.target === box)) return;
    event.preventDefault();
    await drawn; // the options on screen may be those of an earlier text
    const stops = [box, ...list.querySelectorAll(".option")];
    if (step) stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
    else stops[1]?.click();
  }
  let drawn = draw();
  return dialog(title, h("div.stack.tight", { onkeydown }, box, list), "palette");
}
