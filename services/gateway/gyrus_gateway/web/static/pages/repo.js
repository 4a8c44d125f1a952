// One repository: its indexing jobs, its freshness, and how its files are covered.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, number, percent } from "../lib/format.js";
import { toFolder, toOrganisation } from "../lib/links.js";
import { follow } from "../lib/poll.js";
import { here, refresh, url } from "../lib/router.js";
import { may } from "../lib/workspace.js";
import { button } from "../ui/controls.js";
import { STAGES, freshness, indexState, jobProgress } from "../ui/indexing.js";
import { badge, commitLink, facts, header, meter, section, stat, table, when } from "../ui/parts.js";
import { removeRepo } from "../ui/removal.js";
import { editRepo, makeVectors } from "../ui/repo-forms.js";
import { editStandingReview, termsText } from "../ui/review-terms.js";
import { explanation, notice, region, toast, warnings } from "../ui/states.js";
import { lastDelivery, webhookButtons } from "../ui/webhooks.js";

const JOB_TONES = { done: "good", running: "accent", failed: "bad", cancelled: "warn" };
const TREATMENTS = { symbols: ["By symbol", "good"], whole: ["Stored whole", "accent"], skipped: ["Skipped", ""] };

export async function repoPage(page) {
  const address = route`/api/repos/${page.params.name}`;
  let [repo, organisation, pushes] = [];
  async function load() {
    const before = repo;
    [repo, pushes] = await Promise.all([page.api.get(address), pushes ?? pushReview(page, address)]);
    // Unlike the repository's status, each look at its organisation is an entry in the audit log.
    if (repo.organisation && repo.checked_at !== before?.checked_at)
      organisation = await page.api.get(route`/api/organisations/${repo.organisation}`).catch(() => null);
    return { repo, organisation, pushes };
  }
  // A push may come at any time.
  const top = await follow(page, { load, draw: (loaded) => overview(loaded, address), isChanging: () => true });
  page.title = repo.name;
  return [top, section("Coverage", null, coverage(page, repo))];
}

/** The rest of the page does not need the review service. */
function pushReview(page, address) {
  return page.api.get(`${address}/push-review`).catch(() => null);
}

function webhook(repo, organisation, address) {
  const isServed = !repo.webhook_path && repo.organisation && organisation?.webhook_path;
  if (isServed)
    return [
      h("a", { href: toOrganisation(organisation.name) }, `That of ${organisation.name}`),
      ", ",
      lastDelivery(organisation),
    ];
  const state = repo.webhook_path ? ["Set, ", lastDelivery(repo)] : "None; it is polled";
  return h("div.row", h("span", state), may("admin") && webhookButtons(address, repo));
}

function pushTerms(pushes, address) {
  const texts = { title: "Push review", label: "Review the commits of each push" };
  const edit = () => editStandingReview(`${address}/push-review`, pushes, texts);
  return h("div.row", h("span", termsText(pushes)), may("write") && button("Change", edit, "quiet small"));
}

function overview({ repo, organisation, pushes }, address) {
  const { name, source, commit, jobs, pending, check_error } = repo;
  const act = (verb) => () => api.post(`${address}/${verb}`).then(refresh);
  const update = async () => {
    await api.post("/api/repos", { source, name, keep_scope: true });
    await refresh();
    toast("Looking for new commits.");
  };
  const isHalted = jobs.some(({ state }) => state === "failed" || state === "cancelled");
  const actions = [
    commit && [
      h("a.button", { href: toFolder(name) }, "Code"),
      h("a.button", { href: url("/ask", { repo: name }) }, "Ask"),
      h("a.button", { href: url("/timeline", { repo: name }) }, "Timeline"),
    ],
    !pending && button("Update now", update),
    may("write") && pending > 0 && button("Cancel indexing", act("cancel")),
    may("write") && isHalted && button("Retry", act("retry"), "primary"),
    may("write") && button("Edit", () => editRepo(repo)),
    may("admin") && button("Remove", () => removeRepo(name), "quiet"),
  ];
  const details = facts([
    ["Default branch", repo.default_branch],
    ["Latest commit", commit && commitLink(name, commit)],
    ["Commits", number(repo.commits)],
    ["Last checked", freshness(repo)],
    ["Last fetched", repo.fetched_at && when(repo.fetched_at)],
    ["Organisation", repo.organisation && h("a", { href: toOrganisation(repo.organisation) }, repo.organisation)],
    ["Worker pool", repo.pool],
    ["Providers", repo.local_only && "Sent to none"],
    ["Only", repo.include.join(", ")],
    ["Not", repo.exclude.join(", ")],
    ["Webhook", webhook(repo, organisation, address)],
    ["Push review", pushes && pushTerms(pushes, address)],
  ]);
  return [
    header(name, {
      above: h("a", { href: "/repos" }, "Repositories"),
      below: [!pending && indexState(repo), h("span", source)],
      actions,
    }),
    check_error && notice("warn", "The last look for new commits failed. ", explanation(check_error)),
    warnings(pushes?.warnings),
    h(
      "div.pair",
      section(
        "Indexing",
        null,
        h(
          "div.card.list",
          jobs.map((job) => jobRow(job, address)),
          commit && !pending && vectorsRow(repo),
        ),
      ),
      section("Details", null, h("div.card.padded", details)),
    ),
  ];
}

function vectorsRow(repo) {
  return h(
    "div.item.row",
    h(
      "p.hint.grow",
      repo.embed ? "A new embedder needs new vectors." : "It has no vectors, so questions match by words alone.",
    ),
    may("write") && button("Make vectors", () => makeVectors(repo), "small"),
  );
}

function jobRow(job, address) {
  const { stage, state, done, total, error } = job;
  const verb = { queued: "Cancel", running: "Cancel", failed: "Retry", cancelled: "Retry" }[state];
  const act = () => api.post(`${address}/${verb.toLowerCase()}`, { stage }).then(refresh);
  return h(
    "div.item.progress",
    h(
      "div.row",
      h("span.grow", STAGES[stage]),
      state !== "done" && total > 0 && h("span.hint", jobProgress(job)),
      badge(state, JOB_TONES[state]),
      verb && may("write") && button(verb, act, "quiet small", { "aria-label": `${verb}: ${STAGES[stage]}` }),
    ),
    state !== "done" && meter(done / total, STAGES[stage]),
    error && notice("bad", explanation(error)),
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
