// A question, its stages as they run, the answer, and the evidence.

import { api, apiFor, route, unlessMissing } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { day } from "../lib/format.js";
import { toAnswer } from "../lib/links.js";
import { go, remember, rememberPrivately, url } from "../lib/router.js";
import { currentRepo, provider, workspace } from "../lib/workspace.js";
import { answerCard, effortLine, stageList } from "../ui/answer.js";
import { button, select } from "../ui/controls.js";
import { evidenceView, foundNothing } from "../ui/evidence.js";
import { section } from "../ui/parts.js";
import { reposPicker, revisionPicker } from "../ui/pickers.js";
import { failure, noRepos, notice, region, sentence, warnings } from "../ui/states.js";

const NO_WRITER = "No writer is set, so the evidence is the answer. `GYRUS_WRITER` adds written answers.";
const STARTERS = [
  ["How it works", "How is the configuration loaded?"],
  ["Where it happens", "Where are errors reported to the user?"],
  ["Why it changed", "When and why did the build change?"],
];

export async function askPage(page) {
  const repo = await currentRepo(page);
  page.title = page.query.q || "Ask";
  if (!repo) return noRepos();
  const { q: question = "", at, style, profile } = page.query;
  const asked = { question, at, style, profile, repos: page.query.repo ? page.search.getAll("repo") : [repo] };
  const form = composer({ ...asked, at: isLatest(asked) ? null : at }, Boolean(question.trim()));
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
    provider("writer") && region(page, sharedAnswers),
  );
}

async function sharedAnswers(api) {
  const { answers, total } = await api.get("/api/answers");
  const row = ({ id, question, created_at }) =>
    h("a.item.row.plain", { href: toAnswer(id) }, h("span.clip.grow", question), h("small", day(created_at)));
  return total > 0 && section("Answers that you share", total, h("div.card.list.bounded", answers.map(row)));
}

function isLatest({ repos, at }) {
  return workspace.repos.some(({ name, commit }) => name === onlyRepo(repos) && commit === at);
}

function addressOf({ question, repos, at, style, profile }) {
  return url("/ask", { repo: repos, at, q: question, style, profile });
}

function onlyRepo(repos) {
  return repos.length === 1 && repos[0] !== "*" ? repos[0] : undefined;
}

/** While a reply is shown, another choice asks again, so that the two never disagree. */
function composer(draft, hasReply) {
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
    if (hasReply) go(addressOf({ ...draft, question: box.value.trim() }));
    else drawChoices();
  };
  const drawChoices = () => {
    const option = (name, label, options) =>
      select(name, options, {
        value: draft[name] ?? "",
        "aria-label": label,
        onchange: ({ target }) => change({ [name]: target.value }),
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
  drawChoices();
  return form;
}

function outcome(page, asked) {
  const [stages, answer, evidence, effort] = [h("div"), h("div.stack"), h("div.stack"), h("div.stack.tight")];
  const repo = onlyRepo(asked.repos);
  const request = { ...asked, repo, repos: repo ? undefined : asked.repos };
  const isFree = !provider("writer") && !provider("judge");
  const ask = () => go(addressOf(asked), "ask");

  /** The address then names the commit, or for several repositories the moment, so it shows the same code tomorrow. */
  function showEvidence(reply) {
    const at = reply.commit ?? asked.at ?? new Date().toISOString();
    if (!asked.at?.startsWith("overlay:")) remember({ repo: asked.repos, at });
    fill(evidence, evidenceView(reply, page));
  }

  function finish(reply, remark) {
    fill(stages, stageList("done", reply));
    fill(answer, remark, reply.answer && answerCard(reply, sharing(reply)), warnings(reply.warnings));
    if (!evidence.firstChild) showEvidence(reply);
    fill(effort, effortLine(reply), !provider("writer") && h("p.hint", sentence(NO_WRITER)));
  }

  async function run() {
    const stopping = new AbortController();
    const stop = button("Stop", () => stopping.abort(), "small");
    const body = { ...request, stream: true, formatted: true, keep: true };
    const events = apiFor(AbortSignal.any([page.signal, stopping.signal])).events("/api/ask", body);
    const blocks = [];
    let [found, stage, frame] = [null, "searching", 0];
    fill(stages, stageList(stage, null, stop));
    try {
      for await (const [name, data] of events) {
        if (name === "answer") {
          cancelAnimationFrame(frame);
          rememberPrivately({ answer: data.id });
          return finish(data);
        }
        if (name === "evidence") showEvidence((found = data));
        if (name === "blocks") {
          blocks.splice(data.start, Infinity, ...data.blocks);
          cancelAnimationFrame(frame);
          frame = requestAnimationFrame(() => fill(answer, answerCard({ blocks })));
        } else if ((data.stage ?? "waiting") !== stage) {
          fill(stages, stageList((stage = data.stage ?? "waiting"), found, stop));
        }
      }
    } catch (error) {
      if (!found && error.status !== undefined) throw error;
    }
    if (page.signal.aborted) return;
    cancelAnimationFrame(frame);
    const cause = stopping.signal.aborted ? "You stopped it." : "The connection broke.";
    const caveat = blocks.length > 0 && " What was written is incomplete and unchecked.";
    fill(stages);
    fill(
      answer,
      blocks.length > 0 && answerCard({ blocks }),
      notice("warn", h("p.grow", cause, caveat), button("Ask again", ask, "small")),
    );
  }

  /** Anyone can send a link, so opening one must not spend money. */
  async function preview() {
    fill(stages, stageList("searching", null));
    const reply = await page.api.post("/api/retrieve", { ...request, profile: "local" });
    const offer = button(provider("writer") ? "Write the answer" : "Ask the judge", ask, "primary small");
    const remark = notice("info", h("p.grow", "This is the evidence alone: no paid model was called."), offer);
    finish(reply, !isFree && !foundNothing(reply) && remark);
  }

  /** Back and a reload do not pay again. The answer comes from the gateway, which checks that it may still be read. */
  async function restore(id) {
    const kept = await page.api.get(route`/api/answers/${id}`).catch(unlessMissing);
    return kept ? finish(kept.reply) : preview();
  }

  const kept = history.state?.answer;
  const loading = (page.intent === "ask" && !isFree ? run() : kept ? restore(kept) : preview()).catch((error) => {
    if (page.signal.aborted) return;
    fill(stages);
    fill(answer, failure(error, ask));
  });
  const { scroll } = history.state ?? {};
  if (scroll) loading.then(() => page.signal.aborted || scrollTo(0, scroll));
  return [stages, answer, evidence, effort];
}

function sharing({ id, why_private }) {
  if (why_private) return h("span.hint", why_private);
  const share = async () => {
    await api.post(route`/api/answers/${id}/share`);
    await go(toAnswer(id));
  };
  return id && button("Share", share, "small", { title: "With those who may read its repositories" });
}
