// An answer with its citations, the stages that lead to it, and what it took.

import { h } from "../lib/dom.js";
import { count, dollars, number, seconds, short } from "../lib/format.js";
import { toCommit, toNote } from "../lib/links.js";
import { provider } from "../lib/workspace.js";
import { copyButton } from "./controls.js";
import { icon } from "./icons.js";
import { markdown } from "./markdown.js";
import { commitLink } from "./parts.js";
import { sourceLink } from "./source.js";
import { notice } from "./states.js";

const WRITING = {
  waiting: "Waiting for the writer",
  retrying: "Trying the writer again",
  thinking: "Thinking",
  writing: "Writing",
};
const TIMED = ["load", "embed", "rank", "judge", "pack", "history", "notes", "writer", "check"];

export function stageList(stage, reply, stop) {
  const { metrics = {}, evidence = [], citations = [] } = reply ?? {};
  const step = (state, label, time) =>
    h(
      "li",
      { class: state },
      state === "running" ? h("span.spinner") : icon(state === "done" ? "check" : "commit"),
      label,
      time != null && h("span.muted", seconds(time)),
    );
  const found = `${reply?.profile === "local" ? "Found" : "Judged and kept"} ${count(evidence.length, "excerpt")}`;
  const steps = [
    reply
      ? step("done", found, metrics.retrieve_secs ?? metrics.total_secs)
      : step("running", provider("judge") && stop ? "Searching and judging" : "Searching"),
  ];
  if (stage === "done" && reply.answer) {
    steps.push(
      step("done", reply.outcome === "complete" ? "Wrote the answer" : "Wrote part of an answer", metrics.writer_secs),
    );
    if ("check_secs" in metrics) steps.push(step("done", `Checked ${count(citations.length, "citation")}`));
  } else if (stop && provider("writer")) {
    steps.push(
      stage === "checking"
        ? step("done", "Wrote the answer")
        : step(stage in WRITING ? "running" : "ahead", WRITING[stage] ?? "Write"),
    );
    steps.push(stage === "checking" ? step("running", "Checking citations") : step("ahead", "Check citations"));
  }
  return h("div.row", h("ol.stages.grow", { "aria-label": "Stages", "aria-live": "polite" }, steps), stop);
}

/** Given only `answer`, it is one that is still being written. */
export function answerCard(reply) {
  const { answer, citations = [], unverified = [] } = reply;
  const marks = new Map();
  for (const claim of unverified) marks.set(claim.text, () => doubted(claim));
  for (const [text, all] of Map.groupBy(citations, (citation) => citation.text)) {
    // One pair of brackets may hold several citations, and the same pair may come again.
    const first = all.filter(({ start }) => start === all[0].start);
    marks.set(text, () => first.map((each) => (each.problem ? doubted(each) : citationLink(each, reply))));
  }
  const failed = new Set(
    [...citations, ...unverified].filter((each) => each.problem).map((each) => `${each.text}: ${each.problem}`),
  );
  return h(
    "article.card.answer",
    { "aria-label": "Answer", "aria-busy": !reply.outcome },
    h("div.prose", markdown(answer, marks)),
    failed.size > 0 &&
      notice(
        "warn",
        h("p", h("strong", "The evidence does not bear these out")),
        [...failed].map((line) => h("p", line)),
      ),
    reply.outcome &&
      h("footer.row", h("span.hint.grow", `Written by ${reply.writer}`), copyButton(answer, "Copy the answer")),
  );
}

function doubted({ text, problem }) {
  return h("mark.doubted", { title: `Unverified: ${problem}` }, text.replaceAll("`", ""));
}

function citationLink({ repo, file, line, end_line, commit, note, number: place }, reply) {
  if (note) return h("a.citation", { href: toNote(note) }, `note ${place}`);
  if (commit)
    return h("a.citation", { href: toCommit(repo, commit), "aria-label": `Commit ${short(commit)}` }, short(commit));
  const label = `${file.split("/").pop()}:${line}`;
  const where = { repo, at: reply.commit_by_repo[repo], file, line, end_line };
  return sourceLink(where, label, { class: "citation", title: `Excerpt ${place}: ${file}, lines ${line}–${end_line}` });
}

export function effortLine({ metrics, commit_by_repo, writer }) {
  const times = TIMED.filter((name) => metrics[`${name}_secs`] >= 0.001).map(
    (name) => `${name} ${seconds(metrics[`${name}_secs`])}`,
  );
  const isPriced = ["judge", "writer"].every((role) => !metrics[`${role}_calls`] || `${role}_cost` in metrics);
  const about = metrics.writer_tokens_estimated ? "about " : "";
  const spent = metrics.calls
    ? [
        count(metrics.calls, "model call"),
        about + count(metrics.tokens, "token"),
        isPriced ? about + dollars(metrics.cost) : "cost unknown",
      ]
    : ["no model called"];
  const speed =
    metrics.writer_tokens_per_sec && `${writer} at ${number(Math.round(metrics.writer_tokens_per_sec))} tokens/s`;
  return h(
    "p.meta.effort",
    Object.entries(commit_by_repo).map(([repo, commit]) => h("span", `${repo} at `, commitLink(repo, commit))),
    [`${seconds(metrics.total_secs)}${times.length ? ` (${times.join(", ")})` : ""}`, ...spent, speed].map(
      (part) => part && h("span", part),
    ),
  );
}
