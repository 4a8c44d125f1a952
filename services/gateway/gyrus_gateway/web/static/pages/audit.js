// Who asked what.

import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { here } from "../lib/router.js";
import { may } from "../lib/workspace.js";
import { checkFilter, textFilter } from "../ui/controls.js";
import { badge, table } from "../ui/parts.js";
import { adminsOnly, settingsHeader } from "../ui/settings.js";
import { empty } from "../ui/states.js";

export async function auditPage(page) {
  if (!may("admin")) return adminsOnly(page);
  const { member, repo, failed, offset: before } = page.query; // called offset, so that a new filter drops it
  const { entries, next } = await page.api.get("/api/audit", { member, repo, failed, before, limit: 50 });
  return [
    settingsHeader(page),
    h(
      "div.row",
      textFilter(page, "member", "A member's name"),
      textFilter(page, "repo", "A repository's name"),
      checkFilter(page, "failed", "Failures only"),
    ),
    entries.length
      ? table(["Request", "Member", "Repository", "Status", ">When"], entries.map(row))
      : empty("settings", "No entries", "Give whole names, or clear the filters."),
    h(
      "nav.pager",
      before && h("a.button", { href: here({ offset: null }) }, "Newest"),
      next && h("a.button", { href: here({ offset: next }) }, "Older"),
    ),
  ];
}

function row({ at, member, action, tool, repos, asked, status }) {
  const fields = Object.entries(asked)
    .filter(([, value]) => value)
    .map(([name, value]) => `${name}: ${value}`);
  return [
    [h("div.row", h("span.mono", action), tool && badge(`MCP ${tool}`)), h("div.hint", fields.join(" · "))],
    member,
    repos.join(", "),
    badge(String(status), status >= 400 ? "bad" : ""),
    moment(at),
  ];
}
