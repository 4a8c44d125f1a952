// One organisation: its selection, its listing, and the repositories that it has added or left out.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { follow } from "../lib/poll.js";
import { refresh } from "../lib/router.js";
import { may, mayEverywhere } from "../lib/workspace.js";
import { button, pager, paging } from "../ui/controls.js";
import { formDialog } from "../ui/dialogs.js";
import { forgeSettings } from "../ui/forge-settings.js";
import { isAtWork, listingState, repoCounts, repoTable } from "../ui/indexing.js";
import { FORGES, editOrganisation } from "../ui/organisation-forms.js";
import { facts, header, section, table, when } from "../ui/parts.js";
import { pruneOrganisation, removeOrganisation } from "../ui/removal.js";
import { explanation, notice } from "../ui/states.js";
import { lastDelivery, webhookButtons } from "../ui/webhooks.js";

const SKIPPED_SHOWN = 200;

export async function organisationPage(page) {
  const [{ name }, window] = [page.params, paging(page, 50)];
  const address = route`/api/organisations/${name}`;
  // Its state is read first: if that says that the listing has ended, the lists are the final ones.
  const load = async () =>
    Promise.all([
      await page.api.get(address),
      page.api.get("/api/repos", { organisation: name, ...window }),
      page.api.get(`${address}/skipped`, { limit: SKIPPED_SHOWN }),
    ]);
  const settings = section("On the forge", null, forgeSettings(page, name));
  const draw = ([organisation, { repos, total }, skipped]) => [
    overview(organisation, address),
    settings,
    section(
      "Repositories",
      total,
      jobButtons(organisation),
      total ? repoTable(repos) : h("p.card.padded.muted", "None has been added."),
      pager(window, total),
    ),
    skipped.total > 0 && leftOut(address, skipped),
  ];
  page.title = name;
  return follow(page, { load, draw, isChanging: ([organisation]) => isAtWork(organisation) });
}

function overview(organisation, address) {
  const { name, url, forge, error, include, exclude, forks, archived, app_id, has_token, listed_at, repos } =
    organisation;
  const manages = mayEverywhere("admin");
  const actions = [
    may("write") && button("List again", () => api.post(`${address}/sync`).then(refresh)),
    manages && [
      button("Edit", () => editOrganisation(organisation)),
      repos.missing + repos.excluded + (archived ? 0 : repos.archived) > 0 &&
        button("Prune", () => pruneOrganisation(name)),
      button("Remove", () => removeOrganisation(name), "quiet"),
    ],
  ];
  const selection = facts([
    ["Only", include.join(", ") || "Every name"],
    ["Not", exclude.join(", ")],
    ["Forks", forks ? "Added" : "Left out"],
    ["Archived", archived ? "Added" : "Left out"],
    ["Vectors", organisation.embed ? "Made" : "Not made"],
    ["Providers", organisation.local_only && "Sent to none"],
  ]);
  const hook = h("span", organisation.webhook_path ? ["Set, ", lastDelivery(organisation)] : "None");
  const connection = facts([
    ["Forge", FORGES[forge]],
    ["Access", app_id ? `The GitHub App ${app_id}` : has_token ? "A token" : "No token"],
    ["Last listed", listed_at ? when(listed_at) : "not yet"],
    ["Webhook", h("div.row", hook, manages && webhookButtons(address, organisation))],
  ]);
  return [
    header(name, {
      above: h("a", { href: "/repos" }, "Repositories"),
      below: [listingState(organisation), h("span", url), repoCounts(repos)],
      actions,
    }),
    error && notice("warn", explanation(error)),
    h(
      "div.pair",
      section("Selection", null, h("div.card.padded", selection)),
      section("Connection", null, h("div.card.padded", connection)),
    ),
  ];
}

function jobButtons({ name, repos: { indexing, total } }) {
  const forEach = (verb, states) => async () => {
    for (let offset = 0; offset < total; offset += 1000) {
      const { repos } = await api.get("/api/repos", { organisation: name, limit: 1000, offset });
      for (const repo of repos.filter(({ jobs }) => jobs.some(({ state }) => states.includes(state))))
        await api.post(route`/api/repos/${repo.name}/${verb}`);
    }
    await refresh();
  };
  return (
    may("write") &&
    total > 0 &&
    h(
      "div.row",
      button("Retry failed and cancelled jobs", forEach("retry", ["failed", "cancelled"]), "small"),
      indexing > 0 && button("Cancel indexing", forEach("cancel", ["queued", "running"]), "small"),
    )
  );
}

function leftOut(address, { skipped, total }) {
  const restore = () =>
    formDialog("Restore removed repositories?", h("p", "Those that were removed one by one are indexed again."), {
      action: "Restore",
      submit: () => api.patch(address, { restore_removed: true }),
      done: refresh,
    });
  const hasRemoved = total > skipped.length || skipped.some(({ reason }) => reason.startsWith("It was removed"));
  return section(
    "Left out",
    total,
    hasRemoved && mayEverywhere("admin") && h("div.row", button("Restore the removed ones", restore, "small")),
    table(
      ["Path", "Why"],
      skipped.map(({ path, reason }) => [path, explanation(reason)]),
    ),
    total > skipped.length && h("p.hint", `These are the first ${SKIPPED_SHOWN}.`),
  );
}
