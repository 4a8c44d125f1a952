// Starts a report, once its cost has been shown.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, dollars, number, short } from "../lib/format.js";
import { toReport } from "../lib/links.js";
import { go } from "../lib/router.js";
import { may, provider } from "../lib/workspace.js";
import { checkbox, field, input } from "./controls.js";
import { formDialog } from "./dialogs.js";
import { stat } from "./parts.js";
import { notice, sentence, skeleton, warnings } from "./states.js";

const DEFAULT_CAP = 5;
const TYPING_MILLISECONDS = 500;
const MODELS = { judge: "Screen every change with", writer: "Have verdicts written by" };

/** Without `from`, the range begins with the first commit. */
export async function reviewRange(repo, from, to) {
  if (from) return startReport({ repo, range: `${from}..${to}` });
  const { total } = await api.get("/api/timeline", { repo, at: to, limit: 1 });
  const { commits } = await api.get("/api/timeline", { repo, at: to, limit: 1, offset: total - 1 });
  return startReport({ repo, range: `${commits[0].commit}..${to}`, inclusive: true });
}

/** With `commits`, exactly those are reviewed. */
export function startReport({ repo, range = "", inclusive = false, commits }) {
  const offered = Object.keys(MODELS).filter((role) => may("write") && provider(role));
  const estimate = h("div.stack.tight", { "aria-live": "polite" });
  const shown = range.replace(/\b([0-9a-f]{12})[0-9a-f]{28}\b/g, "$1");
  const fields = [
    commits
      ? h("p", `The ${count(commits.length, "commit")} that you ticked.`)
      : field(
          "Range",
          input("range", { value: shown, required: true, class: "mono", placeholder: "v1.0..main" }),
          "As git reads it: `A..B`, or one commit.",
        ),
    inclusive && checkbox("inclusive", "Review the first commit too", { checked: true }),
    offered.map((role) => checkbox(role, `${MODELS[role]} ${provider(role).model}`, { checked: true })),
    offered.length === 2 && checkbox("thorough", "Send every change to the writer, not only the doubtful ones"),
    offered.length > 0
      ? field(
          "Spend at most, in US dollars",
          input("cap", { type: "number", min: 0, step: "any", value: DEFAULT_CAP, required: true }),
        )
      : h(
          "p.hint",
          may("write")
            ? "No model is set, so the report has signals and no verdicts. It is free."
            : "A read key's report has signals and calls no model.",
        ),
    estimate,
  ];
  let [estimated, timer] = [null, 0];

  const form = formDialog(`Review ${repo}`, fields, {
    action: "Start the report",
    async submit() {
      if (estimated !== JSON.stringify(terms()))
        throw new Error("Wait for the estimate, and start once you have seen it.");
      await go(toReport((await api.post("/api/reports", terms())).report_id));
    },
  });
  const start = form.querySelector("footer .primary");

  function terms() {
    const values = Object.fromEntries(new FormData(form));
    const models = offered.filter((role) => values[role]);
    const flags = { inclusive: Boolean(values.inclusive), thorough: Boolean(values.thorough) };
    const chosen = commits ? { commits } : { range: values.range.trim() };
    return { repo, ...chosen, models, cap: Number(values.cap ?? DEFAULT_CAP), ...flags };
  }

  async function showEstimate() {
    const asked = JSON.stringify(terms());
    if (!commits && !terms().range) return fill(estimate, h("p.hint", "Type a range to see its size and cost."));
    fill(estimate, skeleton());
    const reply = await api.post("/api/report-estimate", terms()).catch((error) => error);
    if (asked !== JSON.stringify(terms())) return;
    if (reply instanceof Error) return fill(estimate, notice("bad", sentence(short(reply.message))));
    [estimated, start.disabled] = [asked, false];
    fill(estimate, figures(reply), warnings(reply.warnings));
  }

  form.addEventListener("input", () => {
    start.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(showEstimate, TYPING_MILLISECONDS);
  });
  start.disabled = true;
  showEstimate();
}

function figures({ commits, changes, sampled, expected_cost, high_cost }) {
  return h(
    "div.stats",
    stat("Commits", number(commits)),
    stat("Changes", `${sampled ? "about " : ""}${number(changes)}`),
    stat("Likely cost", dollars(expected_cost), high_cost > 0 && h("span.hint", `${dollars(high_cost)} at most`)),
  );
}
