// How far a repository is indexed, and how fresh it is.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { badge, meter, when } from "./parts.js";

export const STAGES = {
  tip: "Latest commit",
  history: "History",
  vectors: "Vectors",
  old_vectors: "Vectors of old code",
};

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
