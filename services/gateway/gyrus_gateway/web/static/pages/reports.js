// The reports that have been made, and the way to start one.

import { fill, h } from "../lib/dom.js";
import { dollars, number, shortRange } from "../lib/format.js";
import { toReport } from "../lib/links.js";
import { poll } from "../lib/poll.js";
import { refine, url } from "../lib/router.js";
import { currentRepo, workspace } from "../lib/workspace.js";
import { button, pager, paging } from "../ui/controls.js";
import { findingBadges } from "../ui/findings.js";
import { badge, header, table, when } from "../ui/parts.js";
import { repoPicker } from "../ui/pickers.js";
import { startReport } from "../ui/start-report.js";
import { empty, noRepos } from "../ui/states.js";
import { statusBadge } from "../ui/verdicts.js";

export async function reportsPage(page) {
  const repo = await currentRepo(page);
  page.title = "Reports";
  if (!repo) return noRepos();
  const [window, list] = [paging(page, 50), h("div.stack")];

  async function draw() {
    const { reports, total } = await page.api.get("/api/reports", { repo: page.query.repo, ...window });
    const timeline = h("a.button", { href: url("/timeline", { repo }) }, "Select a range on the timeline");
    const advice = "A report ranks the commits of a range by risk, and says why. You see its cost before it starts.";
    const headings = ["Range", "Repository", "Status", "Problems", ">Commits", ">Flagged", ">Cost", ">Started"];
    fill(
      list,
      total ? table(headings, reports.map(row)) : empty("reports", "No reports yet", advice, timeline),
      pager(window, total),
    );
    return reports.some(({ status }) => status === "running");
  }

  if (await draw()) poll(page.signal, 3000, draw);
  const actions = [
    repoPicker(page.query.repo, (name) => refine({ repo: name }), { orAll: true }),
    button(
      "New report",
      () => startReport({ repo: page.query.repo ?? (workspace.repos.length === 1 ? repo : undefined) }),
      "primary",
    ),
  ];
  return [header("Reports", { actions }), list];
}

function row(report) {
  const { report_id, range, repo, pushed_ref, status, total_commits, spend, created_at } = report;
  return [
    [
      h("a.symbol", { href: toReport(report_id) }, shortRange(range)),
      report.pull_request && h("div.hint", `pull request #${report.pull_request.number}`),
      pushed_ref && h("div.hint", `a push to ${pushed_ref}`),
    ],
    repo,
    statusBadge(status),
    problems(report),
    number(total_commits),
    flagged(report),
    dollars(spend.cost),
    when(created_at),
  ];
}

function problems({ finding_counts, status }) {
  const badges = findingBadges(finding_counts).filter(Boolean);
  return badges.length ? h("div.row", badges) : status === "done" && h("span.muted", "None found");
}

function flagged({ flagged_commits, unreviewed_commits }) {
  if (flagged_commits) return badge(number(flagged_commits), "bad");
  return unreviewed_commits ? badge(`${number(unreviewed_commits)} not reviewed`, "warn") : "0";
}
