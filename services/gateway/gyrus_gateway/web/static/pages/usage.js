// What models have cost, what providers are sent, and the tenant's quotas.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { capital, count, dollars, number } from "../lib/format.js";
import { workspace } from "../lib/workspace.js";
import { button, selectFilter } from "../ui/controls.js";
import { facts, meter, section, stat, table } from "../ui/parts.js";
import { settingsHeader } from "../ui/settings.js";
import { explanation, notice, sentence } from "../ui/states.js";

const MONTH = new Intl.DateTimeFormat("en", { month: "long", year: "numeric", timeZone: "UTC" });

export async function usagePage(page) {
  const usage = await page.api.get("/api/usage", { month: page.query.month });
  const sum = (name) => usage.rows.reduce((total, row) => total + row[name], 0);
  const headings = ["Member", "Role", "Model", ">Calls", ">Tokens in", ">Tokens out", ">Cost"];
  return [
    settingsHeader(page, selectFilter(page, "month", "Month", lastMonths())),
    h(
      "div.stats",
      budget("The team's spend", usage.tenant),
      budget("Your key's spend", usage.key),
      stat("Questions", number(usage.questions.reduce((total, { questions }) => total + questions, 0))),
      stat("Model calls", number(sum("calls"))),
      stat("Tokens", number(sum("input_tokens") + sum("output_tokens"))),
    ),
    usage.questions.length > 0 &&
      section(
        "Questions by member",
        null,
        table(
          ["Member", ">Questions"],
          usage.questions.map(({ member, questions }) => [member, number(questions)]),
        ),
      ),
    section(
      "Spend by key and model",
      null,
      usage.rows.length
        ? table(headings, usage.rows.map(usageRow))
        : h("p.card.padded.muted", "No model was called in this month."),
    ),
    h(
      "div.pair",
      section("What leaves this server", null, providers()),
      section("Quotas", null, h("div.card.padded", quotas(workspace.me.quotas))),
    ),
  ];
}

function lastMonths() {
  const now = new Date();
  return Array.from({ length: 12 }, (_, back) => {
    const month = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - back));
    return [back ? month.toISOString().slice(0, 7) : "", MONTH.format(month)];
  });
}

function budget(label, { spent, cap }) {
  const used = cap !== null && meter(cap ? spent / cap : 1, "Cap used", spent >= 0.9 * cap ? "bad" : "");
  return stat(label, dollars(spent), h("span.hint", cap === null ? "no cap" : `of ${dollars(cap)}`), used);
}

function usageRow({ key_id, key_label, member, role, model, calls, input_tokens, output_tokens, cost }) {
  const detail = [`Key ${key_id}`, key_label].filter(Boolean).join(" · ");
  const key = key_id === null ? "Background work" : [h("strong", member), h("div.hint", detail)];
  return [key, role, model, number(calls), number(input_tokens), number(output_tokens), dollars(cost)];
}

function providers() {
  const item = ({ role, model, host, receives }) =>
    h("div.item", h("strong", `${capital(role)}: ${model}`), h("p.hint", `${host} receives ${receives}.`));
  const results = h("div.stack.tight", { "aria-live": "polite" });
  const result = ({ role, ok, detail }) => notice(ok ? "info" : "bad", `${capital(role)}: `, explanation(detail));
  const check = async () => fill(results, (await api.post("/api/providers/check")).checks.map(result));
  if (workspace.providers.length)
    return [
      h("div.card.list", workspace.providers.map(item)),
      h("div", button("Try each one", check, "small")),
      results,
    ];
  return h(
    "p.card.padded.muted",
    sentence("Nothing: no provider is set. An operator adds written answers with `GYRUS_WRITER`."),
  );
}

function quotas({ requests_per_minute, requests_per_day, max_repos, max_keys, audit_days }) {
  return facts([
    ["Requests", `${number(requests_per_minute)} a minute, ${number(requests_per_day)} a day`],
    ["Repositories", number(max_repos)],
    ["Active keys", number(max_keys)],
    ["Audit log", `kept for ${count(audit_days, "day")}`],
  ]);
}
