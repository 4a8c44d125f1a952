// What stands beside a folder or a file: the path to it, and the repository's files, opened along that path.

import { fill, h, joined } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { toFolder, toSource } from "../lib/links.js";
import { button } from "./controls.js";
import { disclosure } from "./parts.js";
import { region } from "./states.js";

const NAMES_AT_ONCE = 300;

/** The repository and each folder above `path`, as links. */
export function crumbs(repo, at, path) {
  const parts = path.split("/").slice(0, -1);
  const links = parts.map((name, depth) =>
    h("a", { href: toFolder(repo, at, parts.slice(0, depth + 1).join("/")) }, name),
  );
  return joined([h("a", { href: toFolder(repo, at) }, repo), ...links], " / ");
}

/** On a narrow window it starts closed, since it stands above the content there. */
export function sidePanel(title, makeContent) {
  return disclosure(h("span.label", title), makeContent, {
    open: matchMedia("(min-width: 68.01rem)").matches,
    look: "panel",
  });
}

/** Unlike `scrollIntoView`, it leaves the page where it is. */
export function centreCurrent(nav) {
  requestAnimationFrame(() => {
    const top = nav.querySelector("[aria-current=page]")?.getBoundingClientRect().top;
    if (top) nav.scrollTop += top - nav.getBoundingClientRect().top - nav.clientHeight / 2;
  });
}

export function fileTree(page, repo, at, current = "") {
  const list = (api, path, more) => api.get("/api/tree", { repo, at, path, limit: NAMES_AT_ONCE, ...more });

  function entries(folders, folder, offset = 0) {
    const { names, total } = folders[folder];
    const left = total - offset - names.length;
    const rest = h("div");
    const showMore = async () => {
      const next = offset + names.length;
      fill(rest, entries((await list(page.api, folder, { offset: next })).folders, folder, next));
    };
    if (left > 0) rest.append(button(`${count(left, "more name")}`, showMore, "small quiet"));
    return [names.map((name) => entry(folders, folder, name)), rest];
  }

  function entry(folders, folder, written) {
    const name = written.replace(/\/$/, "");
    const path = folder ? `${folder}/${name}` : name;
    const attributes = { title: name, "aria-current": path === current && "page" };
    if (name === written) return h("a.leaf.clip", { href: toSource(repo, at, path), ...attributes }, name);
    const isOpen = Object.hasOwn(folders, path);
    const inside = () =>
      isOpen ? entries(folders, path) : region(page, async (api) => entries((await list(api, path)).folders, path));
    return disclosure(h("span.clip", attributes, name), inside, { open: isOpen });
  }

  return sidePanel("Files", () => {
    const tree = region(page, async (api) => entries((await list(api, current, { above: true })).folders, ""));
    const nav = h("nav.tree", { "aria-label": "Files" }, tree);
    tree.loaded.then(() => centreCurrent(nav));
    return nav;
  });
}
