// The frame of the pages that stand outside the app: signing in, and consent.

import { fill, h } from "../lib/dom.js";
import { brand } from "./shell.js";
import { notice, sentence } from "./states.js";

export function gate({ title, about, onsubmit, footer }, ...content) {
  document.title = `${title} · Gyrus`;
  const submit = (event) => {
    event.preventDefault();
    onsubmit?.();
  };
  return h(
    "main.gate",
    h("div.brand", brand()),
    h("form.card.padded.stack", { onsubmit: submit }, h("div", h("h1", title), h("p.muted", about)), content),
    footer && h("p.muted", footer),
  );
}

/** Where a refusal is shown, and the function that shows one. */
export function problemArea(...content) {
  const area = h("div", { role: "alert" }, ...content);
  return [area, (error) => fill(area, notice("bad", sentence(error.message)))];
}
