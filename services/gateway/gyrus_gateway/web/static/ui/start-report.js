// Starts a report, once its cost has been shown.

import { api, route } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, dollars, number, short } from "../lib/format.js";
import { toReport } from "../lib/links.js";
import { go } from "../lib/router.js";
import { workspace } from "../lib/workspace.js";
import { checkbox, field, input, select } from "./controls.js";
import { formDialog } from "./dialogs.js";
import { stat } from "./parts.js";
import { termFields, termsOf } from "./review-terms.js";
import { notice, sentence, skeleton, warnings } from "./states.js";

const TYPING_MILLISECONDS = 500;

/** With `commits`, exactly those are reviewed. Without `repo`, the dialog asks for one. */
export function startReport({ repo, range = "", inclusive = false, commits }) {
  const estimate = h("div.stack.tight", { "aria-live": "polite" });
  const shown = range.replace(/\b([0-9a-f]{12})[0-9a-f]{28}\b/g, "$1");
  const repos = [["", "Choose one"], ...workspace.repos.map(({ name }) => [name, name])];
  const fields = [
    !repo && field("Repository", select("repo", repos, { required: true })),
    commits
      ? h("p", `The ${count(commits.length, "commit")} that you ticked.`)
      : field(
          "Range",
          input("range", { value: shown, required: true, class: "mono", placeholder: "v1.0..main" }),
          "As git reads it: `A..B`, or one commit.",
        ),
    inclusive && checkbox("inclusive", "Review the first commit too", { checked: true }),
    termFields(),
    estimate,
  ];
  let [estimated, timer] = [null, 0];

  const form = formDialog(repo ? `Review ${repo}` : "New report", fields, {
    action: "Start the report",
    async submit() {
      if (estimated !== JSON.stringify(terms()))
        throw new Error("Wait for the estimate, and start once you have seen it.");
      return api.post("/api/reports", terms());
    },
    done: ({ report_id }) => go(toReport(report_id)),
    undo: ({ report_id }) => api.delete(route`/api/reports/${report_id}`),
  });
  const start = form.querySelector("footer .primary");

  function terms() {
    const values = Object.fromEntries(new FormData(form));
    const chosen = commits ? { commits } : { range: values.range.trim(), inclusive: Boolean(values.inclusive) };
    return { repo: repo ?? values.repo, ...chosen, ...termsOf(values) };
  }

  async function showEstimate() {
    const asked = JSON.stringify(terms());
    if (!terms().repo || !(commits || terms().range))
      return fill(
        estimate,
        h("p.hint", `${repo ? "Type" : "Choose a repository and type"} a range to see its size and cost.`),
      );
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
