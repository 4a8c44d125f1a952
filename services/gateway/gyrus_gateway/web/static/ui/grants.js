// The role and the repositories that a key or an admission gives.

import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { workspace } from "../lib/workspace.js";
import { checkbox, field, input, select } from "./controls.js";

const FILTER_FROM = 8;
const ROLES = {
  read: "Read: ask and look",
  write: "Write: also notes, reports, indexing",
  admin: "Admin: also keys and removal",
};

export function grantsText(repos) {
  return repos === null ? "All" : repos.join(", ") || "None";
}

/** `read()` gives `role` and `repos`. While those are untouched, they keep the order in which they came. */
export function grantFields({ role, repos }) {
  const names = [...new Set([...(repos ?? []), ...workspace.repos.map(({ name }) => name)])];
  const boxes = names.map((name) => checkbox(null, name, { checked: Boolean(repos?.includes(name)) }));
  const ticked = () => names.filter((_, place) => boxes[place].control.checked);
  const narrow = ({ target }) =>
    boxes.forEach((box, place) => (box.hidden = !names[place].toLowerCase().includes(target.value.toLowerCase())));
  const tally = h("p.hint");
  const list = h(
    "div.stack.tight",
    { role: "group", "aria-label": "Granted repositories", onchange: draw },
    names.length >= FILTER_FROM && input(null, { placeholder: "Filter", "aria-label": "Filter", oninput: narrow }),
    h("div.card.choices", boxes),
    tally,
  );
  const roles = select("role", ROLES, { value: role });
  const reach = select("reach", { all: "Every repository", some: "Only some" }, { value: repos ? "some" : "all" });
  reach.addEventListener("change", draw);
  function draw() {
    list.hidden = reach.value === "all";
    fill(tally, `${count(ticked().length, "repository", "repositories")} ticked`);
  }
  draw();
  return {
    nodes: [h("div.pair", field("Role", roles), field("Grants", reach)), list],
    read: () => ({ role: roles.value, repos: reach.value === "all" ? null : ticked() }),
  };
}
