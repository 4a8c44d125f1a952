// What the index proves about a report's commits: each finding beside the diff that causes it, and the tests to run.

import { route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { toNote, toSource } from "../lib/links.js";
import { diffBlock } from "./code.js";
import { badge, commitLink, disclosure, path, section } from "./parts.js";
import { region, sentence } from "./states.js";

const TONES = { broken: "bad", warning: "warn", info: "" };
const DIFFS_AT_ONCE = 4; // the others load when they are opened

export function findingBadges(counts) {
  return [
    counts.broken > 0 && badge(`${counts.broken} broken`, TONES.broken),
    counts.warning > 0 && badge(count(counts.warning, "warning"), TONES.warning),
  ];
}

export function findingSections(page, report) {
  const { tests = [], others = [] } = Object.groupBy(report.findings, ({ rule }) =>
    rule === "tests-to-run" ? "tests" : "others",
  );
  const groups = [...Map.groupBy(others, ({ change_id }) => change_id).values()];
  const test = (finding) => h("div.item.row.wide", place(report, finding), h("p.hint", sentence(finding.message)));
  return [
    others.length > 0 &&
      section(
        "Findings",
        others.length,
        groups.map((findings, order) => findingCard(page, report, findings, order < DIFFS_AT_ONCE)),
      ),
    tests.length > 0 && section("Tests to run", tests.length, h("div.card.list.bounded", tests.map(test))),
  ];
}

export function findingList(report, findings) {
  const item = (finding) =>
    h(
      "li",
      { class: TONES[finding.level] },
      h("div.row", badge(finding.level, TONES[finding.level]), h("span.hint", finding.rule)),
      h("p", sentence(finding.message)),
      h(
        "div.row",
        place(report, finding),
        finding.note_id && h("a.small", { href: toNote(finding.note_id) }, "The note"),
      ),
    );
  return findings.length > 0 && h("ul.signals", { "aria-label": "Findings" }, findings.map(item));
}

/** A line is that at the end of the range, or at the tip of another repository. */
function place(report, { repo, file, line }) {
  const href = toSource(repo ?? report.repo, repo ? null : report.head, file, line);
  return h("a.plain", { href }, repo && badge(repo), repo && " ", path(`${file}:${line}`));
}

function findingCard(page, report, findings, isOpen) {
  const [{ change_id }] = findings;
  async function cause(reader) {
    const change = await reader.get(route`/api/reports/${report.report_id}/changes/${change_id}`);
    return [
      h("div.row", h("span.symbol", change.symbol), path(change.file), commitLink(report.repo, change.commit)),
      change.diff ? h("div.card.bounded", diffBlock(change.diff, change.file)) : h("p.hint", "No diff to show."),
      !change.diff_is_whole && h("p.hint", "The diff is cut short."),
    ];
  }
  const diff = () => region(page, cause);
  return h(
    "article.card.padded.finding",
    findingList(report, findings),
    change_id && (isOpen ? diff() : disclosure("The change", diff, { look: "inline" })),
  );
}
