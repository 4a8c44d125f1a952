// Modal dialogs. The browser keeps the focus inside one, closes it on Escape, and gives the focus back.

import { fill, h } from "../lib/dom.js";
import { refresh } from "../lib/router.js";
import { checkbox, iconButton } from "./controls.js";
import { notice, region, sentence, toast } from "./states.js";

const OVERRIDES = { force: "Do it anyway", reinstate: "This is the same person" };

export function dialog(title, content, look = "") {
  const node = h(
    "dialog",
    { class: look, "aria-label": title, onclose: () => node.remove() },
    h(
      "header",
      h("h2.grow", title),
      iconButton("close", "Close", () => node.close()),
    ),
    h("div.dialog-body", content),
  );
  // A stray click must not lose what was typed, or a key that is shown once.
  node.addEventListener("mousedown", ({ target }) => target === node && look && node.close());
  document.body.append(node);
  node.showModal();
  node.querySelector(".dialog-body :is(input, textarea, select)")?.focus();
  return node;
}

/** Its content is a `region`, which stops loading when the dialog closes. */
export function loadingDialog(title, look, load) {
  const closing = new AbortController();
  const content = region(closing, load);
  const node = dialog(title, content, look);
  node.addEventListener("close", () => closing.abort());
  return { node, content };
}

/**
 * `submit` gets the fields' values. If it fails, the dialog stays open with the reason and all that was typed.
 * `done` gets its result, unless the dialog was closed meanwhile: then `undo` does. Without `undo`, a request that is
 * on its way cannot be cancelled.
 */
export function formDialog(title, fields, { action, submit, done, undo, look = "primary" }) {
  const [problem, override] = [h("div", { role: "alert" }), h("div")];
  const confirm = h("button.button", { class: look }, action);
  const cancel = h("button.button", { type: "button", onclick: () => node.close() }, "Cancel");
  const form = h("form.stack", { onsubmit }, fields, problem, override, h("footer", cancel, confirm));
  const node = dialog(title, form);
  // Escape must not lose a text that was typed. Cancel still does.
  let hasText = false;
  form.addEventListener("input", ({ target }) => (hasText ||= target.matches("textarea")));
  node.addEventListener("keydown", (event) => event.key === "Escape" && hasText && event.preventDefault());

  async function onsubmit(event) {
    event.preventDefault();
    if (confirm.ariaBusy) return;
    [confirm.ariaBusy, cancel.disabled] = ["true", !undo];
    let result;
    try {
      result = await submit(Object.fromEntries(new FormData(form)), form);
    } catch (error) {
      return refuse(error);
    } finally {
      [confirm.ariaBusy, cancel.disabled] = [null, false];
    }
    if (node.open) {
      node.close();
      await done?.(result);
    } else if (undo) await undo(result).catch((error) => toast(`It could not be cancelled. ${error.message}`, "bad"));
    else if (done) toast(`“${action}” had been sent already, and is done.`);
  }

  function refuse(error) {
    if (!node.open) return undo || toast(error.message, "bad");
    fill(problem, notice("bad", sentence(error.message)));
    fill(override, error.override && checkbox(error.override, OVERRIDES[error.override]));
    form.querySelector("footer").scrollIntoView({ block: "nearest" });
  }
  return form;
}

export function confirmDialog(title, consequence, action, submit, done = refresh) {
  formDialog(title, h("p", consequence), { action, submit, done, look: "danger" });
}

export function closeDialogs() {
  for (const open of document.querySelectorAll("dialog")) open.close();
}
