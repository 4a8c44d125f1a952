// Modal dialogs. The browser keeps the focus inside one, closes it on Escape, and gives the focus back.

import { fill, h } from "../lib/dom.js";
import { iconButton } from "./controls.js";
import { notice, sentence } from "./states.js";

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

/** `submit` gets the fields' values. If it fails, the dialog stays open with the reason and all that was typed. */
export function formDialog(title, fields, { action, submit, look = "primary" }) {
  const problem = h("div", { role: "alert" });
  const confirm = h("button.button", { class: look }, action);
  const cancel = h("button.button", { type: "button", onclick: () => node.close() }, "Cancel");
  const form = h("form.stack", { onsubmit }, fields, problem, h("footer", cancel, confirm));
  const node = dialog(title, form);
  // Escape must not lose a text that was typed. Cancel still does.
  let hasText = false;
  form.addEventListener("input", ({ target }) => (hasText ||= target.matches("textarea")));
  node.addEventListener("keydown", (event) => event.key === "Escape" && hasText && event.preventDefault());

  async function onsubmit(event) {
    event.preventDefault();
    if (confirm.ariaBusy) return;
    confirm.ariaBusy = "true";
    try {
      await submit(Object.fromEntries(new FormData(form)), form);
      node.close();
    } catch (error) {
      fill(problem, notice("bad", sentence(error.message)));
    } finally {
      confirm.ariaBusy = null;
    }
  }
  return form;
}

export function confirmDialog(title, consequence, action, submit) {
  formDialog(title, h("p", consequence), { action, submit, look: "danger" });
}

export function closeDialogs() {
  for (const open of document.querySelectorAll("dialog")) open.close();
}
