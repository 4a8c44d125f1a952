// A repository's commits over time, and the choice of some of them.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { go, refine, remember, rememberFragment, url } from "../lib/router.js";
import { currentRepo } from "../lib/workspace.js";
import { activityChart } from "../ui/activity.js";
import { PAGE_ROWS, commitList } from "../ui/commit-list.js";
import { button, textFilter } from "../ui/controls.js";
import { header } from "../ui/parts.js";
import { repoPicker, revisionPicker } from "../ui/pickers.js";
import { startReport } from "../ui/start-report.js";
import { empty, noRepos, skeleton, toast, warnings } from "../ui/states.js";

const MAX_COMMITS = 10_000; // of one report
const HASHES_AT_ONCE = 1000;
const ROWS_IN_VIEW = 4; // at the least

export async function timelinePage(page) {
  const [repo, { at, file }] = [await currentRepo(page), page.query];
  page.title = "Timeline";
  if (!repo) return noRepos();
  const kept = location.hash.match(/\b[0-9a-f]{40}\b/g);
  const start = page.query.top ?? kept?.[0];
  const steps = (query) => page.api.get("/api/timeline", { repo, at, file, ...query });
  const [activity, newest, found] = await Promise.all([
    page.api.get("/api/activity", { repo, at, file }),
    steps({ limit: PAGE_ROWS }),
    start && steps({ start, limit: 1 }),
  ]);
  const hasGrown = newest.commit !== activity.commit || newest.total !== activity.total;
  const startAnew = (changes) => {
    rememberFragment("");
    refine({ from: null, to: null, top: null, ...changes });
  };
  const head = header("Timeline", {
    below: h("span", count(activity.total, "commit")),
    actions: [
      textFilter(page, "file", "A file, folder or glob"),
      repoPicker(repo, (name) => startAnew({ repo: name, at: null, file: null })),
      revisionPicker(repo, at, (chosen) => startAnew({ repo, at: chosen })),
    ],
  });
  if (!activity.total)
    return [
      head,
      empty("timeline", "No commit changes that", "Name the end of a path, a folder, or a glob such as `src/**/*.c`."),
    ];

  const bar = h("div.range-bar", { "aria-live": "polite" });
  const listed = { repo, at: activity.commit, file };
  let selection = null;
  const list = commitList(page, listed, activity.total, {
    newest: !hasGrown && newest.commits,
    onRange: (range) => select(range, range && (range.commits ?? hashesOfRows(page, listed, range.rows))),
    onScroll(row) {
      chart.showPosition(row);
      chart.showRange(selection?.rows ?? list.tickedRows());
    },
  });
  const selectRange = (range) => select(range, range && hashesOfRange(page, listed, range));
  const chart = activityChart(activity, { onJump: list.scrollToRow, onRange: selectRange });

  /**
   * The ticks are hashes, and exactly those are reviewed: with merges, no `from..to` holds just the rows between two
   * commits. `from` and `to` serve only to compare the code at the two ends.
   */
  async function select(range, hashes) {
    selection = range;
    remember({ repo, from: range?.from, to: range?.to });
    if (hashes instanceof Promise) {
      showTicks([], skeleton());
      hashes = await hashes.catch((error) => void (page.signal.aborted || toast(error.message, "bad")));
      if (selection !== range || page.signal.aborted) return;
      if (!hashes) return select(null);
    }
    const hint = h("p.hint", "To select commits, drag across the chart or tick the first and the last.");
    showTicks(hashes ?? [], hashes?.length ? summary(repo, file, range, hashes, () => select(null)) : hint);
  }

  function showTicks(hashes, content) {
    rememberFragment(hashes.join(","));
    list.showTicks(hashes);
    fill(bar, content);
  }

  page.onShown = () => {
    const { from, to } = page.query;
    if (kept) select({ from, to }, kept);
    else selectRange(to && { from, to });
    list.scrollToRow(page.query.top || found?.offset > ROWS_IN_VIEW ? found.offset : 0);
  };
  return [head, warnings(activity.warnings), chart.node, h("div.card", bar, list.node)];
}

const hashesOfRows = (page, listed, [first, last]) => fetchHashes(page, listed, first, last + 1);
const hashesOfRange = (page, listed, { from, to }) =>
  fetchHashes(page, { ...listed, from_commit: from, at: to }, 0, Infinity);

async function fetchHashes(page, query, start, end) {
  const hashes = [];
  for (let offset = start; offset < end; offset += HASHES_AT_ONCE) {
    const limit = Math.min(HASHES_AT_ONCE, end - offset);
    const { commits, total } = await page.api.get("/api/timeline", { ...query, offset, limit });
    end = Math.min(end, total);
    if (end - start > MAX_COMMITS) throw new Error(`Select at most ${number(MAX_COMMITS)} commits.`);
    hashes.push(...commits.map(({ commit }) => commit));
  }
  return hashes;
}

function summary(repo, file, { from, to }, commits, clear) {
  // Where the indexed history is cut, the oldest tick's parent is not there to compare with.
  async function compare() {
    const known = from && (await api.post("/api/known-commits", { repo, commits: [from] })).commits.length > 0;
    await go(url("/changes", { repo, from: known ? from : null, to, file }));
  }
  return [
    h("strong.grow", count(commits.length, "commit")),
    button("Clear", clear, "quiet small"),
    to && button("Changed symbols", compare, "small"),
    button("Review", () => startReport({ repo, commits }), "primary small"),
  ];
}
