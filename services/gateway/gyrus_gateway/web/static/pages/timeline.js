// A repository's commits over time, and the choice of a range of them.

import { fill, h } from "../lib/dom.js";
import { count, short } from "../lib/format.js";
import { refine, remember, url } from "../lib/router.js";
import { currentRepo } from "../lib/workspace.js";
import { activityChart } from "../ui/activity.js";
import { commitList } from "../ui/commit-list.js";
import { button, textFilter } from "../ui/controls.js";
import { header } from "../ui/parts.js";
import { repoPicker, revisionPicker } from "../ui/pickers.js";
import { reviewRange } from "../ui/start-report.js";
import { empty, noRepos, region, warnings } from "../ui/states.js";

export async function timelinePage(page) {
  const [repo, { at, file }] = [await currentRepo(page), page.query];
  page.title = "Timeline";
  if (!repo) return noRepos();
  const activity = await page.api.get("/api/activity", { repo, at, file });
  const anew = { from: null, to: null, row: null, rows: null };
  const head = header("Timeline", {
    below: h("span", count(activity.total, "commit")),
    actions: [
      textFilter(page, "file", "A file, folder or glob"),
      repoPicker(repo, (name) => refine({ ...anew, repo: name, at: null, file: null })),
      revisionPicker(repo, at, (chosen) => refine({ ...anew, repo, at: chosen })),
    ],
  });
  if (!activity.total)
    return [
      head,
      empty("timeline", "No commit changes that", "Name the end of a path, a folder, or a glob such as `src/**/*.c`."),
    ];

  const bar = h("div.range-bar", { "aria-live": "polite" });
  const list = commitList(page, { repo, at: activity.commit, file }, activity.total, {
    onRange: select,
    onScroll: (row) => chart.showPosition(row),
  });
  const chart = activityChart(activity, { onJump: list.scrollToRow, onRange: select });

  /** A range is git's `from..to`. `rows` are the places of its ends in the list. */
  function select(range) {
    remember({ repo, from: range?.from, to: range?.to, rows: range?.rows?.join("-") });
    list.showRange(range?.rows);
    chart.showRange(range?.rows);
    fill(
      bar,
      range
        ? rangeSummary(page, repo, range, () => select(null))
        : h("p.hint", "To select a range, drag across the chart or tick its first and last commits."),
    );
  }

  page.onShown = () => {
    const { from, to, rows, row } = page.query;
    select(to && { from, to, rows: rows?.split("-").map(Number) });
    list.scrollToRow(Number(row) || 0);
  };
  return [head, warnings(activity.warnings), chart.node, h("div.card", bar, list.node)];
}

function rangeSummary(page, repo, { from, to }, clear) {
  const size = region(page, async (api) => {
    const { total } = await api.get("/api/timeline", { repo, from_commit: from, at: to, limit: 1 });
    return h("strong", count(total, "commit"));
  });
  return [
    h("div.row.grow", size, h("span.hash", `${from ? short(from) : "the start"}..${short(to)}`)),
    button("Clear", clear, "quiet small"),
    h("a.button.small", { href: url("/changes", { repo, from, to, file: page.query.file }) }, "Changed symbols"),
    button("Review", () => reviewRange(repo, from, to), "primary small"),
  ];
}
