// Who last changed each line, in a column beside the code.

import { h } from "../lib/dom.js";
import { count, day, short, subject } from "../lib/format.js";
import { toCommit } from "../lib/links.js";
import { warnings } from "./states.js";

const OWNERS_SHOWN = 5;

/** Adds the column to `block`, which shows `body`, and gives a line about the file's authors. */
export async function addBlame(api, block, { repo, commit, file, line, end_line }) {
  const asked = { repo, at: commit, name: file, line, end_line };
  const blame = await api.get("/api/blame", asked);
  const stretches = [...blame.lines];
  while (stretches.length < blame.total) {
    const { lines } = await api.get("/api/blame", { ...asked, offset: stretches.length });
    if (!lines.length) break;
    stretches.push(...lines);
  }
  const starts = new Map(stretches.map((stretch) => [stretch.line, stretch]));
  const asksAbout = block.querySelector(".marked"); // its stretch may start out of view
  let stretch;
  for (const row of block.querySelectorAll(".line")) {
    const starting = starts.get(Number(row.dataset.line));
    stretch = starting ?? stretch;
    row.classList.toggle("stretch", Boolean(starting));
    row.prepend(stretch && (starting || row === asksAbout) ? origin(repo, stretch) : h("span.blame"));
  }
  const owners = blame.owners
    .slice(0, OWNERS_SHOWN)
    .map(({ author, lines }) => h("span", `${author}: ${count(lines, "line")}`));
  const named = blame.code_owners.length > 0 && h("span", `Code owners: ${blame.code_owners.join(", ")}`);
  return [warnings(blame.warnings), h("p.meta", owners, named)];
}

function origin(repo, { commit, author, date, message, complete }) {
  if (!complete)
    return h("span.blame.clip", { title: "The indexed history ends there." }, `${short(commit)} or earlier`);
  const title = `${short(commit)} by ${author}: ${subject(message)}`;
  return h(
    "a.blame.clip",
    { href: toCommit(repo, commit), title },
    h("span.muted", day(date)),
    ` ${author} · ${subject(message)}`,
  );
}
