// The webhook of a repository or an organisation. `address` is its owner's route.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { outdated } from "../lib/edits.js";
import { refresh } from "../lib/router.js";
import { button, copyable, field, input } from "./controls.js";
import { confirmDialog, dialog, formDialog } from "./dialogs.js";
import { when } from "./parts.js";

export function lastDelivery({ webhook_delivered_at }) {
  return webhook_delivered_at ? ["last delivery ", when(webhook_delivered_at)] : "no delivery yet";
}

export function webhookButtons(address, { webhook_path }) {
  const consequence = "Its deliveries are refused from now on, and pushes are found by polling.";
  const remove = () =>
    confirmDialog("Remove the webhook?", consequence, "Remove", () => api.delete(`${address}/webhook`));
  const setUp = () => setUpWebhook(address, webhook_path);
  return webhook_path
    ? h("span", button("New secret", setUp, "quiet small"), button("Remove webhook", remove, "quiet small"))
    : button("Set up a webhook", setUp, "small");
}

function setUpWebhook(address, shownPath) {
  const effect = shownPath
    ? "The present secret stops working at once, so give the forge the new one."
    : "With a webhook, a push is indexed at once rather than at the next check.";
  const own = input("secret", { type: "password", minlength: 16, autocomplete: "new-password" });
  const fields = [
    h("p", effect),
    field("Your own secret", own, "Or GitLab's signing token. Without one, Gyrus makes it."),
  ];
  async function submit({ secret }) {
    // Making one where someone else just has would replace their secret.
    if ((await api.get(address)).webhook_path !== shownPath) throw outdated();
    return api.post(`${address}/webhook`, { secret: secret.trim() || null });
  }
  formDialog("Webhook", fields, {
    action: shownPath ? "Replace the secret" : "Make a webhook",
    submit,
    done: showTerms,
  });
}

async function showTerms({ path, secret }) {
  await refresh();
  const part = (label, text) => text && h("div", h("span.label", label), copyable(text, `Copy the ${label}`));
  const advice = h("p.hint", "Choose JSON and push events.", secret && " The secret is shown this once.");
  dialog(
    "Give these to the forge",
    h("div.stack", part("Payload URL", location.origin + path), part("Secret", secret), advice),
  );
}
