// Every repository and organisation that the key sees, with the progress of indexing.

import { api, route } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, number, words } from "../lib/format.js";
import { toRepo } from "../lib/links.js";
import { poll } from "../lib/poll.js";
import { refresh, remember } from "../lib/router.js";
import { loadRepos, may, mayEverywhere } from "../lib/workspace.js";
import { button, pager, paging, textFilter } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { freshness, indexState } from "../ui/indexing.js";
import { badge, disclosure, header, section, table, when } from "../ui/parts.js";
import { keptNotes, removeOrganisation } from "../ui/removal.js";
import { addOrganisation, addRepo, setUpWebhook } from "../ui/repo-forms.js";
import { empty, noRepos, notice, region, sentence } from "../ui/states.js";

const LISTINGS = { listed: "good", failed: "bad", rate_limited: "warn" };

export async function reposPage(page) {
  const [window, wanted] = [paging(page, 50), (page.query.q ?? "").toLowerCase()];
  const [repoList, organisationList] = [h("div.stack"), h("div")];
  let drawnOrganisations;

  async function draw() {
    const [repos, { organisations }] = await Promise.all([loadRepos(), page.api.get("/api/organisations")]);
    const found = repos.filter(({ name, source }) => `${name} ${source}`.toLowerCase().includes(wanted));
    const rows = found.slice(window.offset, window.offset + window.limit).map(repoRow);
    const none = repos.length ? empty("repos", "None has that name", "Clear the filter to see them all.") : noRepos();
    fill(
      repoList,
      found.length ? table(["Name", "Index", ">Commits", ">Last checked"], rows) : none,
      pager(window, found.length),
    );
    if (drawnOrganisations !== (drawnOrganisations = JSON.stringify(organisations))) {
      const cards = organisations.map((each) => organisationCard(page, each));
      fill(organisationList, cards.length > 0 && section("Organisations", cards.length, cards));
    }
    return (
      repos.some(({ pending }) => pending) ||
      organisations.some(({ state }) => state === "queued" || state === "listing")
    );
  }

  if (await draw()) poll(page.signal, 2500, draw);
  page.title = "Repositories";
  page.onShown = () => {
    if (!page.query.add || !mayEverywhere("write")) return;
    remember({ add: null });
    addRepo();
  };
  const actions = [
    textFilter(page, "q", "Filter by name"),
    mayEverywhere("admin") && button("Add an organisation", addOrganisation),
    mayEverywhere("write") && button([icon("plus"), "Add a repository"], addRepo, "primary"),
  ];
  const limit =
    !mayEverywhere("write") && h("p.hint", "Adding one needs a write key that is not limited to some repositories.");
  const kept = mayEverywhere("admin") && (await keptNotes(page));
  return [header("Repositories", { actions }), repoList, limit, organisationList, kept];
}

function repoRow(repo) {
  const name = h(
    "div.row",
    h("a.title", { href: toRepo(repo.name) }, repo.name),
    repo.local_only && badge("local only"),
  );
  return [[name, h("div.hint", repo.source)], indexState(repo), number(repo.commits), freshness(repo)];
}

function organisationCard(page, organisation) {
  const { name, url, state, error, listed_at, repos, skipped, webhook_path } = organisation;
  const address = route`/api/organisations/${name}`;
  const { total, ...counts } = repos;
  const figures = Object.entries(counts)
    .filter(([, n]) => n)
    .map(([kind, n]) => h("span", `${number(n)} ${kind}`));
  const skippedList = async (reader) =>
    (await reader.get(`${address}/skipped`)).skipped.map(({ path, reason }) =>
      h("p", path, h("span.muted", `: ${reason}`)),
    );
  return h(
    "article.card.padded.stack.tight",
    h(
      "div.row",
      h("div.row.grow", h("strong", name), badge(words(state), LISTINGS[state] ?? "accent")),
      may("write") && button("List again", () => api.post(`${address}/sync`).then(refresh), "small"),
      mayEverywhere("admin") && [
        button("Webhook", () => setUpWebhook(address, webhook_path), "small"),
        button("Remove", () => removeOrganisation(name), "quiet small"),
      ],
    ),
    h(
      "div.meta",
      h("span", url),
      h("span", count(total, "repository", "repositories")),
      figures,
      listed_at && h("span", "listed ", when(listed_at)),
    ),
    error && notice("warn", sentence(error)),
    skipped > 0 && disclosure(`${number(skipped)} left out`, () => region(page, skippedList), { look: "inline" }),
  );
}
