// A question, its stages as they run, the answer, and the evidence.

import { apiFor } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { go, url } from "../lib/router.js";
import { currentRepo, provider } from "../lib/workspace.js";
import { answerCard, effortLine, stageList } from "../ui/answer.js";
import { button, select } from "../ui/controls.js";
import { evidenceView } from "../ui/evidence.js";
import { reposPicker, revisionPicker } from "../ui/pickers.js";
import { failure, noRepos, notice, sentence, warnings } from "../ui/states.js";

const KEPT_REPLIES = 20;
const NO_WRITER = "No writer is set, so the evidence is the answer. `GYRUS_WRITER` adds written answers.";
const STARTERS = [
  ["How it works", "How is the configuration loaded?"],
  ["Where it happens", "Where are errors reported to the user?"],
  ["Why it changed", "When and why did the build change?"],
];

// By address, so that going back neither waits nor pays again.
const replies = new Map();

export async function askPage(page) {
  const repo = await currentRepo(page);
  page.title = page.query.q || "Ask";
  if (!repo) return noRepos();
  const { q: question = "", at, style, profile } = page.query;
  const asked = { question, at, style, profile, repos: page.query.repo ? page.search.getAll("repo") : [repo] };
  const form = composer({ ...asked });
  if (question.trim()) return [h("h1.unseen", "Ask"), form, outcome(page, asked)];

  page.onShown = () => form.elements.question.focus();
  const starter = ([kind, text]) => {
    const onclick = () => Object.assign(form.elements.question, { value: text }).focus();
    return h("button.card.starter", { type: "button", onclick }, h("span.label", kind), text);
  };
  const promise = provider("writer")
    ? "Get an answer that cites the source, at any commit."
    : "Get the source that answers it, at any commit.";
  return h(
    "div.welcome.stack",
    h("div", h("h1", "Ask your code a question"), h("p.muted", promise)),
    form,
    h("div.starters", STARTERS.map(starter)),
  );
}

function addressOf({ question, repos, at, style, profile }) {
  return url("/ask", { repo: repos, at, q: question, style, profile });
}

function onlyRepo(repos) {
  return repos.length === 1 && repos[0] !== "*" ? repos[0] : undefined;
}

function composer(draft) {
  const box = h("textarea", {
    name: "question",
    value: draft.question,
    rows: 1,
    required: true,
    maxlength: 20_000,
    placeholder: "Ask how something works, where it happens or why it changed",
    "aria-label": "Question",
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    },
  });
  const choices = h("div.row.grow");
  const change = (changes) => {
    Object.assign(draft, changes);
    const option = (name, label, options) =>
      select(name, options, {
        value: draft[name] ?? "",
        "aria-label": label,
        onchange: (e) => (draft[name] = e.target.value),
      });
    fill(
      choices,
      reposPicker(draft.repos, (repos) => change({ repos, at: null })),
      revisionPicker(onlyRepo(draft.repos), draft.at, (at) => change({ at })),
      provider("judge") && option("profile", "Judging", { "": "Fast", thorough: "Thorough", local: "No judge" }),
      provider("writer") && option("style", "Wording", { "": "Technical", plain: "Plain words" }),
    );
  };
  const onsubmit = (event) => {
    event.preventDefault();
    if (box.value.trim()) go(addressOf({ ...draft, question: box.value.trim() }), "ask");
  };
  const form = h("form.composer", { onsubmit }, box, h("div.row", choices, h("button.button.primary", "Ask")));
  change({});
  return form;
}

function outcome(page, asked) {
  const [stages, answer, evidence, effort] = [h("div"), h("div.stack"), h("div.stack"), h("div.stack.tight")];
  const address = addressOf(asked);
  const repo = onlyRepo(asked.repos);
  const request = { ...asked, repo, repos: repo ? undefined : asked.repos };
  const ask = () => go(address, "ask");

  function finish(reply, remark) {
    fill(stages, stageList("done", reply));
    fill(answer, remark, reply.answer && answerCard(reply), warnings(reply.warnings));
    if (!evidence.firstChild) fill(evidence, evidenceView(reply));
    fill(effort, effortLine(reply), !provider("writer") && h("p.hint", sentence(NO_WRITER)));
  }

  async function run() {
    const stopping = new AbortController();
    const stop = button("Stop", () => stopping.abort(), "small");
    const events = apiFor(AbortSignal.any([page.signal, stopping.signal])).events("/api/ask", {
      ...request,
      stream: true,
    });
    let [found, text, stage, frame] = [null, "", "searching", 0];
    fill(stages, stageList(stage, null, stop));
    try {
      for await (const [name, data] of events) {
        if (name === "answer") {
          cancelAnimationFrame(frame);
          replies.set(address, data);
          if (replies.size > KEPT_REPLIES) replies.delete(replies.keys().next().value);
          finish(data);
          found = "all";
        } else if (name === "evidence") {
          fill(evidence, evidenceView((found = data)));
        } else if (name === "token") {
          text += data.text;
          cancelAnimationFrame(frame);
          frame = requestAnimationFrame(() => fill(answer, answerCard({ answer: text })));
        }
        const reached = data.stage ?? "waiting";
        if (name !== "answer" && reached !== stage) fill(stages, stageList((stage = reached), found, stop));
      }
    } catch (error) {
      if (!found && error.status !== undefined) throw error;
    }
    if (found === "all" || page.signal.aborted) return;
    cancelAnimationFrame(frame);
    const cause = stopping.signal.aborted ? "You stopped it." : "The connection broke.";
    const caveat = text && " What was written is incomplete and unchecked.";
    fill(stages);
    fill(
      answer,
      text && answerCard({ answer: text }),
      notice("warn", h("p.grow", cause, caveat), button("Ask again", ask, "small")),
    );
  }

  /** Anyone can send a link, so opening one must not spend money. */
  async function preview() {
    fill(stages, stageList("searching", null));
    const reply = await page.api.post("/api/retrieve", { ...request, profile: "local" });
    const offer = button(provider("writer") ? "Write the answer" : "Ask the judge", ask, "primary small");
    finish(
      reply,
      notice("info", h("p.grow", "This is the evidence alone: opening a link calls no paid model."), offer),
    );
  }

  if (page.intent !== "ask" && replies.has(address)) {
    finish(replies.get(address));
  } else {
    const isFree = !provider("writer") && !provider("judge");
    (page.intent === "ask" || isFree ? run() : preview()).catch((error) => {
      if (page.signal.aborted) return;
      fill(stages);
      fill(answer, failure(error, ask));
    });
  }
  return [stages, answer, evidence, effort];
}
