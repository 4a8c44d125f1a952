// One repository: its indexing jobs, its freshness, and how its files are covered.

import { api, route } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, number, percent } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { here, refresh, url } from "../lib/router.js";
import { may } from "../lib/workspace.js";
import { button } from "../ui/controls.js";
import { STAGES, freshness, indexState, jobProgress } from "../ui/indexing.js";
import { badge, commitLink, facts, header, meter, section, stat, table, when } from "../ui/parts.js";
import { removeRepo } from "../ui/removal.js";
import { setUpWebhook } from "../ui/repo-forms.js";
import { notice, region, sentence, toast } from "../ui/states.js";

const JOB_TONES = { done: "good", running: "accent", failed: "bad", cancelled: "warn" };
const NO_VECTORS = "It has no vectors, so questions match by words alone. `gyrus index --embed-only` adds them.";
const TREATMENTS = { symbols: ["By symbol", "good"], whole: ["Stored whole", "accent"], skipped: ["Skipped", ""] };

export async function repoPage(page) {
  const address = route`/api/repos/${page.params.name}`;
  const top = h("div.stack");
  let repo;
  async function draw() {
    fill(top, overview((repo = await page.api.get(address)), address));
    return repo.pending > 0;
  }
  if (await draw()) poll(page.signal, 1000, draw);
  page.title = repo.name;
  return [top, section("Coverage", null, coverage(page, repo))];
}

function overview(repo, address) {
  const { name, source, commit, jobs, pending, check_error, webhook_path, webhook_delivered_at } = repo;
  const act = (verb) => () => api.post(`${address}/${verb}`).then(refresh);
  const update = async () => {
    await api.post("/api/repos", { source, name, keep_scope: true });
    await refresh();
    toast("Looking for new commits.");
  };
  const isHalted = jobs.some(({ state }) => state === "failed" || state === "cancelled");
  const actions = [
    commit && [
      h("a.button", { href: url("/ask", { repo: name }) }, "Ask"),
      h("a.button", { href: url("/timeline", { repo: name }) }, "Timeline"),
    ],
    !pending && button("Update now", update),
    may("write") && pending > 0 && button("Cancel indexing", act("cancel")),
    may("write") && isHalted && button("Retry", act("retry"), "primary"),
    may("admin") && button("Remove", () => removeRepo(name), "quiet"),
  ];
  const hook = webhook_path
    ? webhook_delivered_at
      ? ["Last delivery ", when(webhook_delivered_at)]
      : "No delivery yet"
    : "None; it is polled";
  const details = facts([
    ["Default branch", repo.default_branch],
    ["Latest commit", commit && commitLink(name, commit)],
    ["Commits", number(repo.commits)],
    ["Last checked", freshness(repo)],
    ["Last fetched", repo.fetched_at && when(repo.fetched_at)],
    ["Organisation", repo.organisation],
    ["Worker pool", repo.pool],
    ["Providers", repo.local_only && "Sent to none"],
    [
      "Webhook",
      h(
        "div.row",
        h("span", hook),
        may("admin") &&
          button(webhook_path ? "New secret" : "Set up", () => setUpWebhook(address, webhook_path), "small"),
      ),
    ],
  ]);
  return [
    header(name, {
      above: h("a", { href: "/repos" }, "Repositories"),
      below: [!pending && indexState(repo), h("span", source)],
      actions,
    }),
    check_error && notice("warn", "The last look for new commits failed. ", sentence(check_error)),
    h(
      "div.pair",
      section(
        "Indexing",
        null,
        h(
          "div.card.list",
          jobs.map(jobRow),
          !jobs.some(({ stage }) => stage === "vectors") && !pending && h("p.item.hint", sentence(NO_VECTORS)),
        ),
      ),
      section("Freshness", null, h("div.card.padded", details)),
    ),
  ];
}

function jobRow(job) {
  const { stage, state, done, total, error } = job;
  return h(
    "div.item.progress",
    h(
      "div.row",
      h("span.grow", STAGES[stage]),
      state !== "done" && total > 0 && h("span.hint", jobProgress(job)),
      badge(state, JOB_TONES[state]),
    ),
    state !== "done" && meter(done / total, STAGES[stage]),
    error && notice("bad", sentence(error)),
  );
}

/** It reads every file anew, so it waits to be asked for. */
function coverage(page, { source }) {
  if (!may("write")) return h("p.hint", "Measuring the coverage needs a write key.");
  if (!page.query.coverage) {
    const start = h("a.button", { href: here({ coverage: true }) }, "Measure the coverage");
    return h(
      "div.card.padded.row",
      h("p.muted.grow", "See which files are split by symbol, stored whole or skipped, and why."),
      start,
    );
  }
  return region(page, async (reader) => {
    const { files, groups, roles } = await reader.post("/api/coverage", { source });
    const tile = ([treatment, [label]]) => {
      const within = groups
        .filter((group) => group.treatment === treatment)
        .reduce((sum, group) => sum + group.files, 0);
      return stat(label, number(within), h("span.hint", `${percent(within / (files || 1))} of the files`));
    };
    const row = (group) => [
      [h("div", group.explanation ?? group.language), h("div.hint", group.examples.slice(0, 3).join(", "))],
      badge(...TREATMENTS[group.treatment]),
      number(group.files),
      bytes(group.bytes),
    ];
    const roleRow = (group) => [
      [h("div", group.role), h("div.hint", group.examples.slice(0, 3).join(", "))],
      number(group.files),
      bytes(group.bytes),
    ];
    return [
      h("div.stats", Object.entries(TREATMENTS).map(tile)),
      table(["Kind", "Treatment", ">Files", ">Size"], groups.map(row)),
      table(["Role", ">Files", ">Size"], roles.map(roleRow)),
    ];
  });
}
