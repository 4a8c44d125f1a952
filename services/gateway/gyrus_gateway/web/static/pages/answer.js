// An answer that someone has shared, as it was written.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { day } from "../lib/format.js";
import { go, url } from "../lib/router.js";
import { may, workspace } from "../lib/workspace.js";
import { answerCard, effortLine } from "../ui/answer.js";
import { button, copyButton } from "../ui/controls.js";
import { confirmDialog } from "../ui/dialogs.js";
import { evidenceView } from "../ui/evidence.js";
import { header } from "../ui/parts.js";
import { warnings } from "../ui/states.js";

export async function answerPage(page) {
  const address = route`/api/answers/${page.params.id}`;
  const { question, member, shared, created_at, expires_at, reply } = await page.api.get(address);
  const repos = Object.keys(reply.commit_by_repo);
  const remove = () =>
    confirmDialog("Delete this answer?", "Its link stops working for everyone.", "Delete", async () => {
      await api.delete(address);
      go("/ask");
    });
  page.title = question;
  return [
    header(h("span.clamped", question), {
      above: shared ? "Shared answer" : "Your answer",
      below: [
        h("span", `Asked by ${member} on ${day(created_at)}`),
        h("span", shared ? `Open to those who may read ${repos.join(", ")}` : "Not shared"),
        h("span", `Kept until ${day(expires_at)}`),
      ],
      actions: [
        shared && copyButton(location.href, "Copy the link"),
        h("a.button", { href: url("/ask", { repo: repos, q: question }) }, "Ask at the latest commit"),
        (member === workspace.me.member || may("admin")) && button("Delete", remove),
      ],
    }),
    reply.answer && answerCard(reply),
    warnings(reply.warnings),
    evidenceView(reply, page),
    effortLine(reply),
  ];
}
