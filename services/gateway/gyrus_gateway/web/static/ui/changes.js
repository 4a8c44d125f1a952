// Changed symbols with their diffs.

import { h } from "../lib/dom.js";
import { toSource, toSymbol } from "../lib/links.js";
import { diffBlock } from "./code.js";
import { badge, disclosure, path } from "./parts.js";

const TONES = { added: "good", deleted: "bad", renamed: "accent", moved: "accent", discarded: "warn" };
const OPEN_LINES = 60; // a longer diff starts closed
const OPEN_LINES_IN_ALL = 2000; // and so do those that follow, which keeps a large commit quick to draw

export function changeBadge(change) {
  return badge(change, TONES[change]);
}

export function formerly({ old_file, old_symbol }) {
  return (
    (old_file || old_symbol) &&
    h("span.hint", `was ${[old_symbol, old_file && `in ${old_file}`].filter(Boolean).join(" ")}`)
  );
}

export function diffSize(diff) {
  const lines = (sign) => (diff ?? "").split("\n").filter((line) => line[0] === sign).length;
  return h(
    "span.diff-size",
    lines("+") > 0 && h("span.plus", `+${lines("+")}`),
    lines("-") > 0 && h("span.minus", `−${lines("-")}`),
  );
}

/** A card for each file. */
export function changesByFile(repo, commit, changes) {
  let room = OPEN_LINES_IN_ALL;
  const startsOpen = ({ diff }) => {
    const lines = diff?.split("\n").length;
    return Boolean(diff) && lines <= OPEN_LINES && (room -= lines) >= 0;
  };
  return [...Map.groupBy(changes, (change) => change.file)].map(([file, within]) => {
    const exists = within.some(({ change }) => change !== "deleted");
    return h(
      "article.card.excerpt",
      h("header", exists ? h("a.plain", { href: toSource(repo, commit, file) }, path(file)) : path(file)),
      h(
        "div.list",
        within.map((change) => changeRow(repo, commit, change, startsOpen(change))),
      ),
    );
  });
}

function changeRow(repo, commit, change, open) {
  const { symbol, def_key, diff, file } = change;
  const summary = [
    changeBadge(change.change),
    symbol ? h("a.symbol", { href: toSymbol(repo, def_key, commit) }, symbol) : h("span.muted", "Outside any symbol"),
    formerly(change),
    diffSize(diff),
  ];
  const content = () =>
    diff ? diffBlock(diff, file) : h("p.item.hint", change.edited ? "No diff to show." : "Its text is the same.");
  return disclosure(summary, content, { open });
}
