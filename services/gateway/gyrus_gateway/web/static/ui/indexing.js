// How far a repository is indexed, and how fresh it is.

import { h } from "../lib/dom.js";
import { number, words } from "../lib/format.js";
import { toFolder, toRepo } from "../lib/links.js";
import { badge, meter, table, when } from "./parts.js";

export const STAGES = {
  tip: "Latest commit",
  history: "History",
  vectors: "Vectors",
  old_vectors: "Vectors of old code",
};
const LISTINGS = { listed: "good", failed: "bad", rate_limited: "warn" };

export function indexState({ jobs, upstream, commit }) {
  const among = (state) => jobs.find((job) => job.state === state);
  const busy = among("running") ?? among("queued");
  if (among("failed")) return badge("failed", "bad");
  if (busy)
    return h(
      "div.progress",
      h("span.hint", `${STAGES[busy.stage]}: ${jobProgress(busy)}`),
      meter(busy.done / busy.total, "Indexing"),
    );
  if (among("cancelled")) return badge("cancelled", "warn");
  if (upstream && upstream !== "active") return badge(upstream, "warn");
  return commit ? badge("ready", "good") : badge("empty");
}

export function jobProgress({ state, done, total }) {
  return total ? `${number(done)} of ${number(total)}` : state;
}

export function freshness({ checked_at, fetched_at, check_error }) {
  if (check_error) return badge("cannot be checked", "warn");
  return checked_at || fetched_at ? when(checked_at ?? fetched_at) : "not yet";
}

export function repoTable(repos) {
  const row = (repo) => [
    [
      h("div.row", h("a.title", { href: toRepo(repo.name) }, repo.name), repo.local_only && badge("local only")),
      h("div.hint", repo.source),
    ],
    indexState(repo),
    number(repo.commits),
    freshness(repo),
    repo.commit && h("a.button.small", { href: toFolder(repo.name), "aria-label": `Code of ${repo.name}` }, "Code"),
  ];
  return table(["Name", "Index", ">Commits", ">Last checked", ">"], repos.map(row));
}

export function listingState({ state }) {
  return badge(words(state), LISTINGS[state] ?? "accent");
}

export function repoCounts({ total, awaited, ...counts }) {
  const figures = Object.entries(counts).filter(([, n]) => n);
  return h("span", figures.map(([kind, n]) => `${number(n)} ${kind}`).join(", ") || number(total));
}

/** Of an organisation. */
export function isAtWork({ state, repos }) {
  return state === "queued" || state === "listing" || repos.indexing > 0;
}
