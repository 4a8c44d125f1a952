// What one commit did.

import { h, joined } from "../lib/dom.js";
import { bytes, moment, short, subject, words } from "../lib/format.js";
import { toFolder, toSource } from "../lib/links.js";
import { url } from "../lib/router.js";
import { currentRepo } from "../lib/workspace.js";
import { changeBadge, changesByFile, formerly } from "../ui/changes.js";
import { button, copyButton, pager, paging } from "../ui/controls.js";
import { badge, commitLink, header, path, section } from "../ui/parts.js";
import { startReport } from "../ui/start-report.js";
import { noRepos, warnings } from "../ui/states.js";

export async function commitPage(page) {
  const repo = await currentRepo(page);
  if (!repo) return noRepos();
  const window = paging(page, 50); // of each of four lists, which keeps within the 200 diffs of a reply
  const at = page.query.at ?? (await page.api.get("/api/refs", { repo, limit: 1 })).commit;
  const facts = await page.api.get(`/api/commit/${encodeURIComponent(at)}`, { repo, diffs: true, ...window });
  const { commit, message, author, date, parents, files, totals } = facts;
  const known = parents.length
    ? await page.api.post("/api/known-commits", { repo, commits: parents })
    : { commits: [] };
  const parentLink = (parent) =>
    known.commits.includes(parent) ? commitLink(repo, parent) : [h("span.hash", short(parent)), " (not indexed)"];
  // One that moved and was edited is in both lists.
  const changes = [...facts.new, ...facts.updated, ...facts.moved.filter((each) => !each.edited), ...facts.obsoleted];
  changes.sort((a, b) => a.file.localeCompare(b.file));
  const description = message.trim().split("\n").slice(1).join("\n").trim();
  const longest = Math.max(...Object.values(totals));
  const isMerge = parents.length > 1;
  const merged = url("/changes", { repo, from: parents[0], to: commit });
  page.title = subject(message);
  return [
    header(subject(message), {
      above: h("a", { href: url("/timeline", { repo, top: commit }) }, `${repo} timeline`),
      below: [
        h("span", author),
        h("span", moment(date)),
        commitLink(repo, commit),
        parents.length > 0 && h("span", isMerge ? "merges " : "after ", joined(parents.map(parentLink), " and ")),
        isMerge && known.commits.includes(parents[0]) && h("a", { href: merged }, "All that it brings in"),
      ],
      actions: [
        copyButton(commit, "Copy the hash"),
        h("a.button", { href: toFolder(repo, commit) }, "Code"),
        h("a.button", { href: url("/ask", { repo, at: commit }) }, "Ask at this commit"),
        button("Review", () => startReport({ repo, range: commit })),
      ],
    }),
    description && h("p.card.padded.written", description),
    warnings(facts.warnings),
    files.length > 0 &&
      section(
        "Files",
        totals.files,
        h(
          "div.card.list",
          files.map((file) => fileRow(repo, commit, file)),
        ),
      ),
    changes.length > 0
      ? section("Changed symbols", longest > window.limit ? null : changes.length, changesByFile(repo, commit, changes))
      : h("p.muted", isMerge ? "This merge changes no symbol itself." : "No symbol changes here."),
    pager(window, longest),
  ];
}

function fileRow(repo, commit, changed) {
  const { file, change, stored, reason, mode, old_mode, size, own } = changed;
  const hasText = size > 0 && change !== "deleted" && stored !== "skipped";
  return h(
    "div.item.row",
    changeBadge(change),
    hasText ? h("a.plain", { href: toSource(repo, commit, file) }, path(file)) : path(file),
    formerly(changed),
    mode && old_mode && mode !== old_mode && badge(`mode ${old_mode} → ${mode}`, "warn"),
    stored === "skipped" && reason && badge(`not indexed: ${words(reason)}`),
    !own && h("span.hint", "from the merged branch"),
    size !== null && h("span.hint.last", bytes(size)),
  );
}
