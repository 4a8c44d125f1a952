// Makes the names in a block of code lead to their definitions and uses, by pointer and by keyboard.

import { h } from "../lib/dom.js";
import { short } from "../lib/format.js";
import { toSource, toSymbol } from "../lib/links.js";
import { url } from "../lib/router.js";
import { workspace } from "../lib/workspace.js";
import { codeBlock, colourAround } from "./code.js";
import { loadingDialog } from "./dialogs.js";
import { badge, path } from "./parts.js";
import { warnings } from "./states.js";

const NAME = /((?<![\p{L}\p{N}_$])[\p{L}_$][\p{L}\p{M}\p{N}_$]*)/u;
const NO_NAMES = ".t-comment, .t-string, .t-keyword, .invisible";
const KEYS = "Arrow keys move between names, and Enter looks one up";

/** `block` is a `codeBlock` of `file`. With `chooseLine`, Space calls it with the line's number and the Shift key. */
export function withNames(block, { repo, at, file }, chooseLine) {
  let cursor;
  const lineOf = (node) => Number(node.closest(".line").dataset.line);
  const lookUp = (name) => showDefinitions({ repo, at, file, line: lineOf(name), name: name.textContent });
  const moveTo = (node) => {
    cursor?.classList.remove("cursor");
    (cursor = node).classList.add("cursor");
  };

  function onKey(event) {
    if (event.target !== block || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" && cursor?.matches(".name")) lookUp(cursor);
    else if (event.key === " " && cursor && chooseLine) chooseLine(lineOf(cursor), event.shiftKey);
    else if (event.key.startsWith("Arrow")) {
      moveTo(cursor ? step(block, cursor, event.key) : firstStop(block.querySelector(".marked") ?? firstInView(block)));
      cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
    } else return;
    event.preventDefault();
  }

  Object.assign(block, { tabIndex: 0, role: "group", ariaLabel: `Code of ${file}. ${KEYS}` });
  block.addEventListener("keydown", onKey);
  block.addEventListener("jump", () => moveTo(firstStop(block.querySelector(".marked"))));
  // A file has too many names to give each an element up front.
  block.addEventListener("pointerover", ({ target }) => target.closest(".line") && namesIn(target.closest(".line")));
  block.addEventListener("click", ({ clientX, clientY }) => {
    const name = document.elementFromPoint(clientX, clientY); // a touch makes the element only as it lands
    if (!name?.matches(".name") || !getSelection().isCollapsed) return;
    moveTo(name);
    lookUp(name);
  });
  return block;
}

/** Gives `block` the focus, with the arrow keys starting at its first marked line. */
export function focusMarked(block) {
  block.focus({ preventScroll: true });
  block.dispatchEvent(new Event("jump"));
}

function namesIn(line) {
  colourAround(line);
  const text = line.querySelector(".text");
  if (!text.dataset.named) {
    text.dataset.named = true;
    const nodes = [text, ...text.children]
      .filter((each) => !each.matches(NO_NAMES))
      .flatMap((each) => [...each.childNodes]);
    for (const node of nodes.filter((each) => each.nodeType === Node.TEXT_NODE)) {
      node.replaceWith(...node.data.split(NAME).map((part, index) => (index % 2 ? h("span.name", part) : part)));
    }
  }
  return [...text.querySelectorAll(".name")];
}

function firstStop(line) {
  return namesIn(line)[0] ?? line;
}

function firstInView(block) {
  const lines = [...block.querySelectorAll(".line")];
  return lines.find((line) => line.getBoundingClientRect().top > 0) ?? lines[0];
}

function step(block, cursor, key) {
  const line = cursor.closest(".line");
  const across = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const names = namesIn(line);
  if (across) return names[names.indexOf(cursor) + across] ?? cursor;
  const next = block.querySelector(`[data-line="${Number(line.dataset.line) + (key === "ArrowUp" ? -1 : 1)}"]`);
  return next ? firstStop(next) : cursor;
}

async function showDefinitions(where) {
  const { content } = loadingDialog(where.name, "peek", (api) => definitions(api, where));
  await content.loaded;
  content.querySelector("a")?.focus();
}

/** Other repositories are opened only if this one cannot tell. */
async function definitions(api, where) {
  const { repo, at, name } = where;
  let found = await api.get("/api/definition", where);
  if (!found.resolved && workspace.repos.length > 1) found = await api.get("/api/definition", { ...where, repos: "*" });
  const row = (each) => {
    const commit = found.commit_by_repo[each.repo];
    return h(
      "div.card.excerpt",
      h(
        "header",
        each.repo !== repo && badge(each.repo, "accent"),
        h(
          "a.plain.grow",
          { href: toSource(each.repo, commit, each.file, each.line, each.end_line) },
          h("span.symbol", each.symbol),
          " ",
          path(`${each.file}:${each.line}`),
        ),
        h(
          "a.button.small",
          { href: toSymbol(each.repo, each.def_key, commit), "aria-label": `Uses of ${each.symbol}` },
          "Uses",
        ),
      ),
      codeBlock(each.snippet.trim(), { file: each.file }),
    );
  };
  const doubt = found.total
    ? `This use could not be resolved. These only have the same name${found.total > found.definitions.length ? `; there are ${found.total}` : ""}.`
    : `No symbol has this name at ${short(found.commit)}. It may be a local variable, or come from a package that is not indexed.`;
  return h(
    "div.stack.tight",
    warnings(found.warnings),
    !found.resolved && h("p.hint", doubt),
    found.definitions.map(row),
    h("a.small", { href: url("/search", { repo, at, q: name }) }, "Every line that holds it"),
  );
}
