// Who reviews and for how much: in one report, and in those that pushes and pull requests start.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { editsOver } from "../lib/edits.js";
import { dollars } from "../lib/format.js";
import { refresh } from "../lib/router.js";
import { may, provider } from "../lib/workspace.js";
import { checkbox, field, input } from "./controls.js";
import { formDialog } from "./dialogs.js";

const DEFAULT_CAP = 5;
const MODELS = { judge: "Screen every change with", writer: "Have verdicts written by" };

const offered = () => Object.keys(MODELS).filter((role) => may("write") && provider(role));
const among = (models) => offered().filter((role) => models?.includes(role) ?? true);

export function termFields({ models, thorough, cap = DEFAULT_CAP } = {}) {
  const free = may("write")
    ? "No model is set, so a report has signals and findings, and no verdicts. It is free."
    : "A read key's report has signals and findings, and calls no model.";
  if (!offered().length) return h("p.hint", free);
  return [
    offered().map((role) =>
      checkbox(role, `${MODELS[role]} ${provider(role).model}`, { checked: among(models).includes(role) }),
    ),
    offered().includes("writer") &&
      checkbox("thorough", "Send every change to the writer, not only the doubtful ones", { checked: thorough }),
    field(
      "Spend at most, in US dollars",
      input("cap", { type: "number", min: 0, step: "any", value: cap, required: true }),
    ),
  ];
}

/** What has no field stays as it was shown. */
export function termsOf(values, { thorough = false, cap = DEFAULT_CAP } = {}) {
  return {
    models: offered().filter((role) => values[role]),
    thorough: offered().includes("writer") ? Boolean(values.thorough) : thorough,
    cap: Number(values.cap ?? cap),
  };
}

export function termsText({ enabled, models, cap }) {
  if (!enabled) return "Off";
  const used = (models ?? Object.keys(MODELS)).filter(provider);
  return used.length ? `On, with the ${used.join(" and the ")}, for at most ${dollars(cap)} each` : "On, with no model";
}

/** For a route that reads and replaces `enabled` and the terms. */
export function editStandingReview(address, shown, { title, label }) {
  const fields = [
    checkbox("enabled", label, { checked: shown.enabled }),
    termFields(shown),
    offered().length > 0 && h("p.hint", "The cap is that of each report. Once you save, your key pays."),
  ];
  async function submit(values) {
    const present = await api.get(address);
    const asShown = (terms) => ({ ...terms, models: among(terms.models) });
    const entered = { enabled: Boolean(values.enabled), ...termsOf(values, shown) };
    const { enabled, models, thorough, cap } = { ...present, ...editsOver(asShown(present), asShown(shown), entered) };
    await api.post(address, { enabled, models, thorough, cap });
  }
  formDialog(title, fields, { action: "Save", submit, done: refresh });
}
