// What an organisation's forge does besides hosting code: it can decide who sees what, and show a check on pull requests.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { outdated } from "../lib/edits.js";
import { count, moment, number } from "../lib/format.js";
import { toReport } from "../lib/links.js";
import { follow } from "../lib/poll.js";
import { refresh } from "../lib/router.js";
import { mayEverywhere } from "../lib/workspace.js";
import { button } from "./controls.js";
import { confirmDialog } from "./dialogs.js";
import { badge, facts, when } from "./parts.js";
import { editStandingReview, termsText } from "./review-terms.js";
import { explanation, notice, region, warnings } from "./states.js";
import { pullRequestLink } from "./verdicts.js";

const RIGHTS = {
  off: ["", "Admissions decide which members see its repositories."],
  unread: ["warn", "Until they are read, its repositories are closed to members who sign in."],
  current: ["good", "The forge decides which members see its repositories."],
  expired: ["bad", "They are too old, so its repositories are closed to members who sign in."],
};
const CHECK_TONES = { pending: "accent", success: "good", failure: "bad", error: "warn" };

export function forgeSettings(page, name) {
  const [rights, checks] = ["rights", "checks"].map((part) => route`/api/organisations/${name}/${part}`);
  const followRights = (reader) =>
    follow(page, {
      load: () => reader.get(rights),
      draw: (loaded) => rightsCard(rights, loaded),
      isChanging: ({ is_reading }) => is_reading,
    });
  return h(
    "div.pair",
    mayEverywhere("admin") && region(page, followRights),
    region(page, async (reader) => checksCard(checks, await reader.get(checks))),
  );
}

function card(title, state, ...content) {
  return h(
    "div.card.padded.stack.tight",
    { role: "group", "aria-label": title },
    h("div.row", h("h3.grow", title), state),
    content,
  );
}

function rightsCard(address, rights) {
  const { organisation, state, is_reading, read_at, valid_until, error, collaborators, unlinked_members } = rights;
  const [tone, meaning] = RIGHTS[state];
  // One request both switches them on and reads them again.
  async function readAgain() {
    if ((await api.get(address)).state === "off") throw outdated();
    await api.post(address);
    await refresh();
  }
  const switchOn = () =>
    confirmDialog(
      `Let the forge decide for ${organisation}?`,
      "Members who sign in then see only what their linked account sees there, and nothing until the first reading ends.",
      "Switch on",
      () => api.post(address),
    );
  const switchOff = () =>
    confirmDialog(
      `Let admissions decide for ${organisation}?`,
      "Members at once see all that their admissions name, also what the forge keeps from them.",
      "Switch off",
      () => api.delete(address),
    );
  const { total, unread, failed } = collaborators;
  return card(
    "Rights from the forge",
    is_reading ? badge("reading", "accent") : badge(state, tone),
    h("p.muted", meaning),
    read_at &&
      facts([
        ["Teams", ["read ", when(read_at), valid_until && `, relied on until ${moment(valid_until)}`]],
        ["Collaborators", `${number(total - unread)} of ${count(total, "list")} read`],
      ]),
    error && notice("bad", "The last reading failed. ", explanation(error)),
    failed > 0 && notice("bad", `${count(failed, "list")} failed. `, explanation(collaborators.error)),
    unlinked_members > 0 &&
      notice("info", `${count(unlinked_members, "member")} must still link an account on this forge.`),
    h(
      "div.row",
      state === "off"
        ? button("Switch on", switchOn, "small")
        : [button("Read again", readAgain, "small"), button("Switch off", switchOff, "quiet small")],
    ),
  );
}

function checksCard(address, checks) {
  const texts = {
    title: `Pull requests of ${checks.organisation}`,
    label: "Review each one, and post the result on it",
  };
  const needs = "Its token must be allowed to post statuses and comments, and its webhook must send pull requests.";
  const row = (pull) =>
    h(
      "div.item",
      h(
        "div.row",
        h("span.grow", `${pull.repo}, `, pullRequestLink(pull)),
        pull.report_id && h("a.small", { href: toReport(pull.report_id) }, "Report"),
        badge(pull.state, CHECK_TONES[pull.state]),
      ),
      pull.error && h("p.hint", explanation(pull.error)),
    );
  return card(
    "Checks on pull requests",
    checks.enabled ? badge("on", "good") : badge("off"),
    h(
      "p.muted",
      checks.enabled ? `${termsText(checks)}.` : `Each can get a review, as a status and a comment. ${needs}`,
    ),
    warnings(checks.warnings),
    checks.recent.length > 0 && h("div.card.list.bounded", checks.recent.map(row)),
    mayEverywhere("admin") &&
      h(
        "div.row",
        button("Change", () => editStandingReview(address, checks, texts), "small"),
      ),
  );
}
