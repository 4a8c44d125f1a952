// Every repository and organisation that the key sees, with the progress of indexing.

import { h } from "../lib/dom.js";
import { toOrganisation } from "../lib/links.js";
import { follow } from "../lib/poll.js";
import { remember } from "../lib/router.js";
import { loadRepos, mayEverywhere } from "../lib/workspace.js";
import { button, pager, paging, textFilter } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { isAtWork, listingState, repoCounts, repoTable } from "../ui/indexing.js";
import { addOrganisation } from "../ui/organisation-forms.js";
import { header, section, table, when } from "../ui/parts.js";
import { keptNotes } from "../ui/removal.js";
import { addRepo } from "../ui/repo-forms.js";
import { empty, explanation, noRepos } from "../ui/states.js";

export async function reposPage(page) {
  const [window, wanted] = [paging(page, 50), (page.query.q ?? "").toLowerCase()];
  async function load() {
    const organisations = await page.api.get("/api/organisations"); // first, since their listings add repositories
    return [await loadRepos(), organisations];
  }
  const isChanging = ([repos, { organisations }]) =>
    repos.some(({ pending }) => pending) || organisations.some(isAtWork);

  function draw([repos, { organisations }]) {
    const found = repos.filter(({ name, source }) => `${name} ${source}`.toLowerCase().includes(wanted));
    const none = repos.length ? empty("repos", "None has that name", "Clear the filter to see them all.") : noRepos();
    const headings = ["Name", "Listing", "Repositories", ">Last listed"];
    return [
      found.length ? repoTable(found.slice(window.offset, window.offset + window.limit)) : none,
      pager(window, found.length),
      !mayEverywhere("write") && h("p.hint", "Adding one needs a write key that is not limited to some repositories."),
      organisations.length > 0 &&
        section("Organisations", organisations.length, table(headings, organisations.map(organisationRow))),
    ];
  }

  const lists = await Promise.all([
    follow(page, { load, draw, isChanging }),
    mayEverywhere("admin") && keptNotes(page),
  ]);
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
  return [header("Repositories", { actions }), lists];
}

function organisationRow(organisation) {
  const { name, url, error, listed_at, repos } = organisation;
  return [
    [
      h("a.title", { href: toOrganisation(name) }, name),
      h("div.hint", url),
      error && h("div.hint", explanation(error)),
    ],
    listingState(organisation),
    repoCounts(repos),
    listed_at ? when(listed_at) : "not yet",
  ];
}
