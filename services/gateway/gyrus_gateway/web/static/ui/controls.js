// Buttons and form fields.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { here, refine } from "../lib/router.js";
import { icon } from "./icons.js";
import { sentence, toast } from "./states.js";

/** It cannot be pressed twice while `act` runs, and a failure is shown. `look` is its extra classes. */
export function button(label, act, look = "", attributes = {}) {
  const node = h("button.button", { type: "button", class: look, onclick, ...attributes }, label);
  async function onclick() {
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    try {
      await act();
    } catch (error) {
      if (error.status === undefined && error.name !== "AbortError") reportError(error);
      if (error.name !== "AbortError") toast(error.message, "bad");
    } finally {
      node.ariaBusy = null;
    }
  }
  return node;
}

export function iconButton(name, label, act) {
  return button(icon(name), act, "quiet square", { "aria-label": label, title: label });
}

export function copyButton(text, label = "Copy") {
  return iconButton("copy", label, async () => {
    // Browsers offer no clipboard to a page on plain http, unless it is on this machine.
    if (!navigator.clipboard) return toast("This browser allows copying only over https. Select the text.", "bad");
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  });
}

export function copyable(text, label) {
  return h("div.copyable", h("pre", text), copyButton(text, label));
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function field(label, control, hint) {
  return h("div.field", h("label", h("span", label), control), hint && h("p.hint", sentence(hint)));
}

export function input(name, attributes) {
  return h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes });
}

/** `options` maps values to labels. */
export function select(name, options, attributes) {
  const entries = Array.isArray(options) ? options : Object.entries(options);
  return h(
    "select",
    { name, ...attributes },
    entries.map(([value, label]) => h("option", { value }, label)),
  );
}

export function checkbox(name, label, attributes) {
  return h("label.check", h("input", { type: "checkbox", name, ...attributes }), h("span", label));
}

// Each filter is a parameter of the address.

export function textFilter(page, name, label, look = "") {
  const box = input(name, { type: "search", value: page.query[name] ?? "", placeholder: label, "aria-label": label });
  const apply = (event) => {
    event.preventDefault();
    refine({ [name]: box.value.trim() });
  };
  box.addEventListener("input", (event) => !box.value && page.query[name] && apply(event));
  return h("form.filter", { class: look, role: "search", onsubmit: apply }, icon("search"), box);
}

export function selectFilter(page, name, label, options) {
  const onchange = ({ target }) => refine({ [name]: target.value });
  return select(name, options, { value: page.query[name] ?? "", "aria-label": label, onchange });
}

export function checkFilter(page, name, label) {
  const onchange = ({ target }) => refine({ [name]: target.checked });
  return checkbox(name, label, { checked: Boolean(page.query[name]), onchange });
}

/** For a filter that a link sets, and that has no control of its own. */
export function filterChip(page, name, label) {
  const attributes = { href: here({ [name]: null, offset: null }), "aria-label": `Remove the ${label}'s filter` };
  return page.query[name] && h("a.badge.accent", attributes, `${page.query[name]} ×`);
}

export function paging(page, limit) {
  return { limit, offset: Math.max(0, Number.parseInt(page.query.offset, 10) || 0) };
}

export function pager({ limit, offset }, total) {
  if (total <= limit && !offset) return null;
  const step = (label, to, exists) =>
    exists && h("a.button", { href: here({ offset: Math.max(0, to) || null }) }, label);
  const shown = offset < total ? `${number(offset + 1)}–${number(Math.min(total, offset + limit))}` : "Past the end";
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span.muted", `${shown} of ${number(total)}`),
    step("Previous", Math.min(offset, total) - limit, offset > 0),
    step("Next", offset + limit, offset + limit < total),
  );
}
