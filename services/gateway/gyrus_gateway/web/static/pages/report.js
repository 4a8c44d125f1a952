// One report: its progress while it runs, and its commits, riskiest first.

import { api, route } from "../lib/api.js";
import { fill, h, joined } from "../lib/dom.js";
import { count, day, dollars, number, shortRange, subject, words } from "../lib/format.js";
import { toRepo } from "../lib/links.js";
import { FIRST_PAUSE, poll } from "../lib/poll.js";
import { go, refresh, remember, url } from "../lib/router.js";
import { may } from "../lib/workspace.js";
import {
  button,
  checkFilter,
  download,
  field,
  filterChip,
  input,
  pager,
  paging,
  selectFilter,
  textFilter,
} from "../ui/controls.js";
import { confirmDialog, dialog, formDialog } from "../ui/dialogs.js";
import { findingSections } from "../ui/findings.js";
import { badge, commitLink, disclosure, header, meter, section, stat, when } from "../ui/parts.js";
import { empty, explanation, notice, region, warnings } from "../ui/states.js";
import {
  VERDICTS,
  pullRequestLink,
  reviewedChange,
  riskGauge,
  ruleBadges,
  signalList,
  statusBadge,
  verdictBadge,
} from "../ui/verdicts.js";

const STAGES = {
  signals: "Reading the commits",
  findings: "Looking for findings",
  screening: "Screening the changes",
  verdicts: "Writing verdicts",
  reconciling: "Reconciling verdicts",
};
const EXPORTS = { markdown: ["Markdown", "md"], json: ["JSON", "json"], sarif: ["SARIF", "sarif"] };
const CHANGES_AT_ONCE = 100;

export async function reportPage(page) {
  const address = route`/api/reports/${page.params.id}`;
  let report = await page.api.get(address);
  const top = h("div.stack", overview(report, address));
  const findings = h("div.stack", findingSections(page, report));
  const commits = region(page, (reader) => commitRows(reader, page, report, address));
  // Calls that were under way finish after a stop, and someone else may resume it.
  if (report.status !== "done") {
    poll(page.signal, FIRST_PAUSE, async () => {
      const [before, now] = [report, (report = await page.api.get(address))];
      if (JSON.stringify(before) === JSON.stringify(now)) return true;
      fill(top, overview(now, address));
      if (JSON.stringify(before.findings) !== JSON.stringify(now.findings)) fill(findings, findingSections(page, now));
      // The list holds still under someone who is reading in it, until the end.
      if (now.status !== "running" || !commits.querySelector("details[open]")) await commits.reload();
      return now.status !== "done";
    });
  }
  page.title = `Report on ${shortRange(report.range)}`;
  const verdicts = Object.fromEntries(Object.keys(VERDICTS).map((verdict) => [verdict, words(verdict)]));
  const filters = h(
    "div.row",
    textFilter(page, "text", "Message or author", "grow"),
    textFilter(page, "file", "Part of a path"),
    selectFilter(page, "verdict", "Verdict", { "": "Any verdict", ...verdicts }),
    selectFilter(page, "min_risk", "Least risk", {
      "": "Any risk",
      0.2: "0.2 or more",
      0.5: "0.5 or more",
      0.8: "0.8 or more",
    }),
    checkFilter(page, "flagged", "Flagged only"),
    filterChip(page, "rule", "signal"),
  );
  return [top, findings, section("Commits, riskiest first", null, filters, commits)];
}

function overview(report, address) {
  const { repo, range, status, problem, progress, spend, cap, models, verdicts } = report;
  const isPaid = Object.keys(models).length > 0;
  const [isRunning, stage] = [status === "running", STAGES[progress.stage] ?? "Starting"];
  const below = [
    statusBadge(status),
    h("a", { href: toRepo(repo) }, repo),
    report.pull_request && pullRequestLink(report.pull_request),
    report.pushed_ref && h("span", `a push to ${report.pushed_ref}`),
    h("span", "started ", when(report.created_at)),
    h("span", isPaid ? Object.values(models).join(" and ") : "no model"),
  ];
  const tally = Object.keys(VERDICTS).filter((verdict) => verdicts[verdict]);
  return [
    header(h("span.mono", shortRange(range)), {
      above: h("a", { href: "/reports" }, "Reports"),
      below,
      actions: actions(report, address, isPaid),
    }),
    (isRunning || progress.stage) &&
      h(
        "div.card.padded.progress",
        h(
          "div.row",
          isRunning && h("span.spinner"),
          h("span.grow", isRunning ? stage : `It got as far as ${stage.toLowerCase()}`),
          progress.total > 0 && h("span.muted", `${number(progress.done)} of ${number(progress.total)}`),
        ),
        meter(progress.done / progress.total, "Progress"),
      ),
    problem && notice(status === "running" || status === "stopped" ? "info" : "warn", explanation(problem)),
    warnings(report.warnings),
    h(
      "div.stats",
      stat("Commits", number(report.total_commits)),
      report.unreviewed_commits > 0 && stat("Not reviewed", number(report.unreviewed_commits)),
      (report.flagged_commits > 0 || !report.unreviewed_commits) &&
        stat(report.unreviewed_commits ? "Flagged so far" : "Flagged", number(report.flagged_commits)),
      stat(
        "Changes",
        number(report.total_changes),
        h(
          "span.hint",
          joined(
            tally.map((verdict) => `${number(verdicts[verdict])} ${words(verdict)}`),
            ", ",
          ),
        ),
      ),
      stat(
        "Cost",
        dollars(spend.cost),
        h("span.hint", isPaid ? `of ${dollars(cap)}, in ${count(spend.calls, "call")}` : "no model called"),
      ),
    ),
  ];
}

function actions({ report_id, repo, status, cap }, address, isPaid) {
  const act = (verb) => api.post(`${address}/${verb}`).then(refresh);
  const raiseCap = () => {
    const box = input("cap", { type: "number", min: 0, step: "any", required: true, value: 2 * cap || 1 });
    const fields = field("Spend at most, in US dollars", box, "For the whole report, with what it has spent.");
    formDialog("Resume the report", fields, {
      action: "Resume",
      submit: (values) => api.post(`${address}/resume`, { cap: Number(values.cap) }),
      done: refresh,
    });
  };
  const consequence = "Its verdicts go with it. The repository's index stays.";
  const leave = () => go(url("/reports", { repo }));
  const remove = () => confirmDialog("Delete this report?", consequence, "Delete", () => api.delete(address), leave);
  const mayChange = may("write") || !isPaid;
  return [
    mayChange && status === "running" && button("Stop", () => act("stop")),
    mayChange &&
      !["running", "done"].includes(status) &&
      button("Resume", status === "capped" ? raiseCap : () => act("resume"), "primary"),
    button("Export", () => offerExports(report_id, address)),
    mayChange && button("Delete", remove, "quiet"),
  ];
}

function offerExports(id, address) {
  const save = async (format, extension) => {
    download(await api.file(`${address}/export`, { format }), `review-${id}.${extension}`);
    node.close();
  };
  const choices = Object.entries(EXPORTS).map(([format, [label, extension]]) =>
    button(label, () => save(format, extension)),
  );
  const advice = h("p.muted", "Markdown is for people, JSON has every change, and SARIF is for code scanning.");
  const node = dialog("Export the report", h("div.stack", advice, h("div.row", choices)), "sheet");
}

async function commitRows(reader, page, report, address) {
  const { text, file, verdict, min_risk, flagged, rule } = page.query;
  const [window, filters] = [paging(page, 30), { text, file, verdict, min_risk, flagged, rule }];
  const { commits, total } = await reader.get(`${address}/commits`, { ...filters, ...window });
  if (total)
    return [
      h(
        "div.card.list",
        commits.map((commit) => commitRow(page, report, address, commit)),
      ),
      pager(window, total),
    ];
  if (Object.values(filters).some(Boolean)) {
    return empty(
      "reports",
      "No commit passes these filters",
      "Loosen one, or start again.",
      h("a.button", { href: location.pathname }, "Clear the filters"),
    );
  }
  return empty(
    "reports",
    "No commits here",
    report.status === "running" ? "They appear as they are read." : "The range holds none.",
  );
}

/** The open commit and change are in the address, so that a finding can be linked to. */
function opening(name, id, byDefault = false) {
  const isNamed = () => new URLSearchParams(location.search).get(name) === id;
  return {
    open: isNamed() || byDefault,
    ontoggle: (open) => open !== isNamed() && remember({ [name]: open ? id : null }),
  };
}

function commitRow(page, report, address, reviewed) {
  const { commit, risk, flagged, verdict, signals, message, author, date, summary, error, changes, total_changes } =
    reviewed;
  const ofChanges = new Set(changes.flatMap((change) => change.signals).map((signal) => JSON.stringify(signal)));
  const head = [
    riskGauge(risk),
    h(
      "div.grow",
      h("span.title", subject(message)),
      h("div.meta", commitLink(report.repo, commit), h("span", author), h("span", day(date)), ruleBadges(signals)),
    ),
    flagged && badge("flagged", "bad"),
    verdict !== "unjudged" && verdictBadge(verdict),
  ];
  const changeList = (listed) => {
    const showMore = async () => {
      const more = await page.api.get(`${address}/changes`, { commit, limit: CHANGES_AT_ONCE, offset: listed.length });
      list.replaceWith(changeList([...listed, ...more.changes]));
    };
    const list = h(
      "div.card.list",
      listed.map((change, place) =>
        reviewedChange(page, report, change, {
          onRerun: refresh,
          ...opening("change", change.change_id, Boolean(flagged) && place === 0 && !page.query.change),
        }),
      ),
      total_changes > listed.length && button(`Show more of its ${number(total_changes)} changes`, showMore, "more"),
    );
    return list;
  };
  const body = () =>
    h(
      "div.padded.stack.tight",
      error && notice("warn", explanation(error)),
      summary && h("p.written", summary),
      signalList(signals.filter((signal) => !ofChanges.has(JSON.stringify(signal)))),
      changes.length > 0
        ? changeList(changes)
        : h("p.hint", reviewed.reviewed ? "It changes nothing itself." : "None of its changes has been read."),
    );
  return disclosure(head, body, opening("commit", commit));
}
