// What reports say of a commit or a change: risk, verdict, signals, and what the models were shown.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, moment, percent, words } from "../lib/format.js";
import { toSource, toSymbol } from "../lib/links.js";
import { here } from "../lib/router.js";
import { may } from "../lib/workspace.js";
import { diffBlock } from "./code.js";
import { button } from "./controls.js";
import { findingList } from "./findings.js";
import { badge, disclosure, meter, path } from "./parts.js";
import { explanation, notice, region, sentence } from "./states.js";

// Worst first.
export const VERDICTS = {
  malicious: "bad",
  suspicious: "bad",
  major_flaw: "warn",
  error: "warn",
  unclear: "warn",
  minor_flaw: "accent",
  unjudged: "",
  benign: "good",
};
const STATUSES = {
  running: "accent",
  done: "good",
  incomplete: "warn",
  stopped: "",
  capped: "warn",
  failed: "bad",
};
const PURPOSES = { screen: "Screening", follow: "Choice of context", verdict: "Verdict", reconcile: "Reconciliation" };

export const verdictBadge = (verdict) => badge(words(verdict), VERDICTS[verdict]);
export const statusBadge = (status) => badge(status, STATUSES[status]);

export function pullRequestLink({ number, url }) {
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, `pull request #${number}`);
}

export function riskGauge(risk) {
  if (risk === null) return h("span.risk", badge("not reviewed", "warn"));
  return h(
    "span.risk",
    h("strong", risk.toFixed(2)),
    meter(risk, "Risk", risk >= 0.7 ? "bad" : risk >= 0.4 ? "warn" : "calm"),
  );
}

export function ruleBadges(signals) {
  return [...new Set(signals.map(({ rule }) => rule))].slice(0, 3).map((rule) => badge(rule));
}

export function signalList(signals) {
  const item = ({ rule, explanation: text, weight, file, line, quote }) =>
    h(
      "li",
      h(
        "div.row",
        h("a.badge", { href: here({ rule, offset: null }), title: "Show the commits with this signal" }, rule),
        h("span.hint", `weight ${weight.toFixed(2)}`),
        file && path(line ? `${file}:${line}` : file),
      ),
      h("p", sentence(text)),
      quote && h("pre.quote", quote),
    );
  return signals.length > 0 && h("ul.signals", { "aria-label": "Signals" }, signals.map(item));
}

export function reviewedChange(page, report, change, { onRerun, ...opening }) {
  const summary = [
    riskGauge(change.risk),
    h(
      "div.grow",
      h(
        "div.row",
        change.symbol && h("span.symbol", change.symbol),
        path(change.file),
        h("span.hint", change.change),
        ruleBadges(change.signals),
      ),
    ),
    change.verdict !== "unjudged" && verdictBadge(change.verdict),
  ];
  const address = route`/api/reports/${report.report_id}/changes/${change.change_id}`;
  const rerun = async () => onRerun(await api.post(`${address}/rerun`));
  return disclosure(
    summary,
    () => region(page, async (reader) => changeDetail(report, await reader.get(address), rerun)),
    opening,
  );
}

function changeDetail(report, change, rerun) {
  const { repo, models, findings } = report;
  const { commit, file, def_key, line, reason, judged_by, error, signals, screening, diff, diff_is_whole, evidence } =
    change;
  const odds = screening && [
    `Fits its message ${percent(screening.matches_message)}`,
    `Defect ${percent(screening.defect)}`,
    `Harmful ${percent(screening.harmful)}`,
  ];
  return h(
    "div.padded.stack.tight",
    error && notice("warn", explanation(error)),
    reason && h("div", h("span.label", judged_by ? `The ${judged_by}'s reason` : "Reason"), h("p.written", reason)),
    odds &&
      h(
        "p.meta",
        odds.map((text) => h("span", text)),
      ),
    findingList(
      report,
      findings.filter(({ change_id }) => change_id === change.change_id),
    ),
    signalList(signals),
    diff && h("div.card.bounded", diffBlock(diff, file)),
    !diff_is_whole && h("p.hint", "The diff is cut short."),
    evidence.length > 0 && h("div", h("span.label", "What the models were shown"), evidence.map(exchange)),
    h(
      "div.row",
      def_key && change.symbol && h("a.button.small", { href: toSymbol(repo, def_key, commit) }, "Symbol's history"),
      diff &&
        change.change !== "deleted" &&
        h("a.button.small", { href: toSource(repo, commit, file, line) }, "Whole file"),
      may("write") && Object.keys(models).length > 0 && button("Judge it again", rerun, "small"),
    ),
  );
}

function exchange({ purpose, model, shown, answer, error, reused, created_at }) {
  const part = (title, value) =>
    h(
      "div",
      h("span.label", title),
      h("pre.quote.bounded", typeof value === "string" ? value : JSON.stringify(value, null, 2)),
    );
  const isBlocks = (value) => Array.isArray(value) && value.every((each) => each?.title && "text" in each);
  const content = () =>
    h(
      "div.stack.tight",
      Object.entries(shown).map(([name, value]) =>
        isBlocks(value) ? value.map(({ title, text }) => part(title, text)) : part(capital(name), value),
      ),
      error ? notice("warn", explanation(error)) : part("Answer", answer ?? "None has come."),
    );
  const summary = [PURPOSES[purpose], h("span.hint", `${model}, ${moment(created_at)}`), reused && badge("reused")];
  return disclosure(summary, content, { look: "inline" });
}
