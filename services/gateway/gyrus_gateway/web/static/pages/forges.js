// For each organisation, whether its forge decides who sees what, and whether its pull requests get a check.

import { h } from "../lib/dom.js";
import { toOrganisation } from "../lib/links.js";
import { mayEverywhere } from "../lib/workspace.js";
import { pager, paging } from "../ui/controls.js";
import { forgeSettings } from "../ui/forge-settings.js";
import { section } from "../ui/parts.js";
import { adminsOnly, settingsHeader } from "../ui/settings.js";
import { empty } from "../ui/states.js";

export async function forgesPage(page) {
  if (!mayEverywhere("admin")) return adminsOnly(page);
  const [window, { organisations }] = [paging(page, 10), await page.api.get("/api/organisations")];
  const settings = ({ name }) =>
    section(h("a.plain", { href: toOrganisation(name) }, name), null, forgeSettings(page, name));
  const advice = "Once one is added, its forge can decide who sees what, and its pull requests can get a check.";
  return [
    settingsHeader(page),
    organisations.length
      ? organisations.slice(window.offset, window.offset + window.limit).map(settings)
      : empty("repos", "No organisations yet", advice, h("a.button", { href: "/repos" }, "Repositories")),
    pager(window, organisations.length),
  ];
}
