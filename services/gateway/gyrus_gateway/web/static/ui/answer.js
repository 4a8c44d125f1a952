// An answer with its citations, the stages that lead to it, and what it took.

import { h } from "../lib/dom.js";
import { count, dollars, number, seconds, short } from "../lib/format.js";
import { toCommit, toNote } from "../lib/links.js";
import { previewOf } from "../lib/preview.js";
import { provider } from "../lib/workspace.js";
import { copyButton } from "./controls.js";
import { icon } from "./icons.js";
import { commitLink } from "./parts.js";
import { prose } from "./prose.js";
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

/** Given only `blocks`, it is one that is still being written. `action` stands in its footer. */
export function answerCard(reply, action) {
  const { answer, blocks, citations = [], unverified = [] } = reply;
  const failed = new Set(
    [...citations, ...unverified].filter((each) => each.problem).map((each) => `${each.text}: ${each.problem}`),
  );
  return h(
    "article.card.answer",
    { "aria-label": "Answer", "aria-busy": !reply.outcome },
    h("div.prose", blocks.length ? prose(blocks, (node) => claim(node, reply)) : h("p.written", answer)),
    failed.size > 0 &&
      notice(
        "warn",
        h("p", h("strong", "The evidence does not bear these out")),
        [...failed].map((line) => h("p", line)),
      ),
    reply.outcome &&
      h("footer.row", h("span.hint.grow", `Written by ${reply.writer}`), action, copyButton(answer, "Copy the answer")),
  );
}

/** One pair of brackets may hold several citations, of which only some fail. */
function claim(node, reply) {
  const cited = node.citations.map((place) => reply.citations[place]);
  if (cited.every((each) => each.problem)) return doubted(node.text, node.problem ?? cited[0].problem);
  const label = ({ file, line }) => (file ? `${file.split("/").pop()}:${line}` : "[?]");
  return cited.map((each) => (each.problem ? doubted(label(each), each.problem) : citationLink(each, reply)));
}

function doubted(text, problem) {
  return h("mark.doubted", { title: `Unverified: ${problem}` }, text);
}

function citationLink({ repo, line, end_line, commit, note, number: place }, { evidence, commit_by_repo }) {
  if (note) return h("a.citation", { href: toNote(note) }, `note ${place}`);
  if (commit) return h("a.citation", { href: toCommit(repo, commit), title: `Commit of ${repo}` }, short(commit));
  const excerpt = evidence[place - 1];
  const isWhole = line === excerpt.line && end_line === excerpt.end_line;
  const lines = isWhole ? previewOf(excerpt) : { line, end_line };
  const label = `${excerpt.file.split("/").pop()}:${lines.line}`;
  const title = `Excerpt ${place}: ${excerpt.file} in ${repo}, lines ${line}–${end_line}`;
  const where = { ...excerpt, ...lines, at: commit_by_repo[repo], ...(!isWhole && { def_key: null, symbol: null }) };
  return sourceLink(where, Object.keys(commit_by_repo).length > 1 ? `${repo} ${label}` : label, {
    class: "citation",
    title,
  });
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
