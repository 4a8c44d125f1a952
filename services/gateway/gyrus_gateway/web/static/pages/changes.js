// What a range of commits did to symbols, all told.

import { h } from "../lib/dom.js";
import { count, number, short } from "../lib/format.js";
import { url } from "../lib/router.js";
import { currentRepo } from "../lib/workspace.js";
import { changesByFile } from "../ui/changes.js";
import { button, pager, paging, textFilter } from "../ui/controls.js";
import { header, section } from "../ui/parts.js";
import { startReport } from "../ui/start-report.js";
import { empty, noRepos, warnings } from "../ui/states.js";

export async function changesPage(page) {
  const [repo, { from, to, file }] = [await currentRepo(page), page.query];
  if (!repo) return noRepos();
  const window = paging(page, 50);
  const range = await page.api.get("/api/changes", { repo, from_commit: from, at: to, file, diffs: true, ...window });
  const name = `${from ? short(from) : "The start"} to ${short(to ?? range.commit)}`;
  const review = () =>
    startReport({
      repo,
      range: `${range.from_commit ?? range.oldest}..${range.commit}`,
      inclusive: !range.from_commit,
    });
  page.title = name;
  return [
    header(name, {
      above: h("a", { href: url("/timeline", { repo, from, to }) }, `${repo} timeline`),
      below: [
        count(range.commits, "commit"),
        ...Object.entries(range.counts).map(([kind, n]) => `${number(n)} ${kind}`),
      ].map((text) => h("span", text)),
      actions: [
        textFilter(page, "file", "A file, folder or glob"),
        range.commits > 0 && button("Review this range", review, "primary"),
      ],
    }),
    warnings(range.warnings),
    range.total
      ? section("Changed symbols", range.total, changesByFile(repo, range.commit, range.changes))
      : empty(
          "commit",
          "No symbol differs",
          file ? "Clear the filter to see the other files." : "Select a wider range on the timeline.",
        ),
    pager(window, range.total),
  ];
}
