// Draws the tree that the gateway makes of an answer's Markdown. An image is never loaded, and a link shows its host.

import { h } from "../lib/dom.js";
import { codeBlock } from "./code.js";

const PLAIN = new Set("p ul li blockquote thead tbody tr th td strong em s code hr br".split(" "));

/** `drawClaim` draws a citation, or a quotation that failed the check. */
export function prose(nodes, drawClaim) {
  return nodes.map((node) => {
    const { tag, text, children } = node;
    const inner = () => prose(children, drawClaim);
    if (tag === "citation" || tag === "unverified") return drawClaim(node);
    if (tag === "code" && children[0]?.tag === "citation") return inner();
    if (PLAIN.has(tag)) return h(tag, inner());
    if (/^h[1-6]$/.test(tag)) return h("h3", inner());
    if (tag === "ol") return h("ol", { start: node.start }, inner());
    if (tag === "table") return h("div.scroller", h("table", inner()));
    if (tag === "pre") return codeBlock(text, { file: node.language });
    if (tag === "image") return h("span.muted", `[image not shown${text && `: ${text}`}]`);
    if (tag === "a") return link(node);
    return text;
  });
}

function link({ href: target, children }) {
  const label = prose(children, ({ text }) => text);
  if (!URL.canParse(target)) return label;
  const { href, host } = new URL(target);
  const attributes = { href, target: "_blank", rel: "noopener noreferrer" };
  return [h("a", attributes, label.length ? label : href), h("span.muted", ` (${host})`)];
}
