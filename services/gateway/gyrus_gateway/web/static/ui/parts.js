// The small pieces that pages are laid out with.

import { fill, h } from "../lib/dom.js";
import { ago, moment, number, percent, short } from "../lib/format.js";
import { toCommit } from "../lib/links.js";
import { icon } from "./icons.js";

export function header(title, { above, below, actions } = {}) {
  return h(
    "header.page-head",
    h("div.grow", above && h("div.crumbs", above), h("h1", title), below && h("div.meta", below)),
    actions && h("div.row", actions),
  );
}

export function section(title, total, ...content) {
  return h("section.stack.tight", h("h2", title, total != null && h("span.total", number(total))), content);
}

/** Each is [label, address, whether it is the current one]. */
export function tabs(label, items) {
  const tab = ([text, href, current]) => h("a", { href, "aria-current": current && "page" }, text);
  return h("nav.tabs", { "aria-label": label }, items.filter(Boolean).map(tab));
}

export function badge(text, tone = "") {
  return h("span.badge", { class: tone }, text);
}

export function meter(share, label, tone = "") {
  const value = Math.min(1, Math.max(0, share || 0));
  const aria = { role: "meter", "aria-label": label, "aria-valuenow": Math.round(value * 100) };
  return h("span.meter", { class: tone, title: `${label}: ${percent(value)}`, variables: { share: value }, ...aria });
}

export function stat(label, value, ...more) {
  return h("div.stat", h("span.label", label), h("strong", value), more);
}

/** Each is [name, value]; one without a value is left out. */
export function facts(pairs) {
  return h(
    "dl.facts",
    pairs.map(([name, value]) => value && [h("dt", name), h("dd", value)]),
  );
}

/** A heading that starts with ">" is that of a column of numbers. On a narrow window each row becomes a card. */
export function table(headings, rows) {
  const look = (column) => headings[column].startsWith(">") && "right";
  const name = (column) => headings[column].replace(">", "");
  const cell = (content, column) => h("td", { class: look(column), "data-label": name(column) }, h("div", content));
  return h(
    "div.card.scroller",
    h(
      "table.table",
      h(
        "thead",
        h(
          "tr",
          headings.map((_, column) => h("th", { scope: "col", class: look(column) }, name(column))),
        ),
      ),
      h(
        "tbody",
        rows.map((row) => h("tr", row.map(cell))),
      ),
    ),
  );
}

/** Its content is made when it is first opened. */
export function disclosure(summary, makeContent, { open = false, look = "", ontoggle } = {}) {
  const body = h("div.disclosed");
  const draw = () => node.open && !body.firstChild && fill(body, makeContent());
  const node = h("details", { open, class: look, ontoggle: draw }, h("summary", icon("right"), summary), body);
  if (ontoggle) node.addEventListener("toggle", () => node.isConnected && ontoggle(node.open));
  draw();
  return node;
}

export function when(date) {
  return h("time", { datetime: date, title: moment(date) }, ago(date));
}

export function commitLink(repo, commit) {
  return h("a.hash", { href: toCommit(repo, commit), title: commit }, short(commit));
}

/** Its folder is dimmed, so that the name stands out. */
export function path(file) {
  const cut = file.lastIndexOf("/") + 1;
  return h("span.path", h("span.muted", file.slice(0, cut)), file.slice(cut));
}
