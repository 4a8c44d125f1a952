// Who asked what.

import { h } from "../lib/dom.js";
import { moment, words } from "../lib/format.js";
import { here } from "../lib/router.js";
import { may } from "../lib/workspace.js";
import { checkFilter, selectFilter, textFilter } from "../ui/controls.js";
import { badge, table } from "../ui/parts.js";
import { adminsOnly, settingsHeader } from "../ui/settings.js";
import { empty } from "../ui/states.js";

const KINDS = {
  "": "Changes, questions and MCP calls",
  change: "Changes",
  question: "Questions",
  mcp: "MCP calls",
  all: "Every request",
};

export async function auditPage(page) {
  if (!may("admin")) return adminsOnly(page);
  const { member, repo, failed, kind: chosen, offset: before } = page.query; // called offset, so that a new filter drops it
  const kind = chosen === "all" ? null : chosen || ["change", "question", "mcp"];
  const { entries, next } = await page.api.get("/api/audit", { member, repo, failed, kind, before, limit: 50 });
  return [
    settingsHeader(page),
    h(
      "div.row",
      selectFilter(page, "kind", "Kind of request", KINDS),
      textFilter(page, "member", "A member's name"),
      textFilter(page, "repo", "A repository's name"),
      checkFilter(page, "failed", "Failures only"),
    ),
    entries.length
      ? table(["Request", "Member", "Repository", "Status", ">When"], entries.map(row))
      : empty("settings", "No entries", "Give whole names, or choose another kind of request."),
    h(
      "nav.pager",
      before && h("a.button", { href: here({ offset: null }) }, "Newest"),
      next && h("a.button", { href: here({ offset: next }) }, "Older"),
    ),
  ];
}

function row({ at, member, action, tool, repos, asked, status }) {
  const request = action.replace(/\{(\w+)\}/g, (template, name) => asked[name] ?? template);
  const fields = Object.entries(asked)
    .filter(([name, value]) => value && !action.includes(`{${name}}`))
    .map(([name, value]) => `${words(name)}: ${value}`);
  return [
    [h("div.row", h("span.mono", request), tool && badge(`MCP ${tool}`)), h("div.hint", fields.join(" · "))],
    member,
    repos.join(", "),
    badge(String(status), status >= 400 ? "bad" : ""),
    moment(at),
  ];
}
