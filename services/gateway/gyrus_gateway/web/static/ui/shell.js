// What surrounds every page: the navigation, the theme and the keyboard's shortcuts.

import { signOut } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { go } from "../lib/router.js";
import { workspace } from "../lib/workspace.js";
import { iconButton } from "./controls.js";
import { closeDialogs, dialog } from "./dialogs.js";
import { icon } from "./icons.js";
import { facts } from "./parts.js";
import { accountsLink, failure, notice, toast } from "./states.js";

// Each has a label, an address, and the key that follows "g".
const SECTIONS = {
  ask: ["Ask", "/ask", "a"],
  search: ["Search", "/search", "s"],
  code: ["Code", "/code", "c"],
  timeline: ["Timeline", "/timeline", "t"],
  reports: ["Reports", "/reports", "r"],
  memory: ["Memory", "/memory", "m"],
  repos: ["Repositories", "/repos", "p"],
  settings: ["Settings", "/settings/agents", ","],
};

export function brand() {
  return [h("span.logo", icon("logo")), "Gyrus"];
}

export function shell() {
  const main = h("main", { tabindex: -1 });
  const links = Object.entries(SECTIONS).map(([name, [label, href]]) =>
    h("a", { href, "data-section": name }, icon(name), h("span", label)),
  );
  const { member, tenant, role, key } = workspace.me;
  const side = h(
    "header.side",
    h("a.brand", { href: "/ask" }, brand()),
    h("nav", { "aria-label": "Main" }, links),
    h("div.who", h("strong.clip", member), h("span.clip", `${tenant} · ${role}`), key.is_sign_in && accountsLink()),
    h(
      "div.tools",
      iconButton("theme", "Switch theme", switchTheme),
      iconButton("keyboard", "Keyboard shortcuts", showShortcuts),
      iconButton("leave", "Sign out", signOut),
    ),
  );
  const skip = h("button.button.skip", { type: "button", onclick: () => main.focus() }, "Skip to the content");
  listenForShortcuts(main);
  let shownPath = location.pathname;
  return {
    nodes: [skip, side, main],
    failure,
    begin(section) {
      closeDialogs();
      main.ariaBusy = "true";
      for (const link of links) link.ariaCurrent = link.dataset.section === section ? "page" : null;
    },
    show(content, title) {
      main.ariaBusy = null;
      const closed = workspace.notice && workspace.repos.length > 0;
      fill(main, h("div.page.stack", closed && notice("info", workspace.notice, " ", accountsLink()), content));
      document.title = title ? `${title} · Gyrus` : "Gyrus";
      // So that a screen reader, and the Tab key, start from the new page.
      if (shownPath !== location.pathname) main.focus({ preventScroll: true });
      shownPath = location.pathname;
    },
  };
}

/** To the other theme, and from there back to following the system. */
function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  const theme = document.documentElement.dataset.theme === other ? "system" : other;
  localStorage.setItem("gyrus.theme", (document.documentElement.dataset.theme = theme));
  toast(theme === "system" ? "The theme follows your system." : `The theme stays ${theme}.`);
}

function listenForShortcuts(main) {
  let previous;
  addEventListener("keydown", (event) => {
    const isTyping = event.target.closest?.("input:not([type=checkbox]), textarea, select, dialog");
    if (isTyping && event.key === "Escape" && !event.target.closest("dialog")) main.focus({ preventScroll: true });
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const section = previous === "g" && Object.values(SECTIONS).find(([, , key]) => key === event.key);
    previous = event.key;
    if (section) go(section[1]);
    else if (event.key === "?") showShortcuts();
    else if (event.key === "/") main.querySelector("textarea, input[type=search], .linkable .code")?.focus();
    else return;
    event.preventDefault();
  });
}

function showShortcuts() {
  const keys = (...names) => names.map((name) => h("kbd", name));
  const shortcuts = [
    [keys("/"), "Go to this page's question, search or source"],
    ...Object.values(SECTIONS).map(([label, , key]) => [keys("g", key), `Go to ${label}`]),
    [keys("↑", "↓"), "Move through commits, or a list of choices"],
    [keys("Space"), "Start or end a range at this commit"],
    [keys("←", "→"), "Move through the chart; with Shift, select a range"],
    [keys("Enter"), "In code, look up the name that the arrow keys have reached"],
    [keys("Esc"), "Leave a field, or close a dialog"],
    [keys("?"), "Show this sheet"],
  ];
  dialog("Keyboard shortcuts", facts(shortcuts), "sheet");
}
