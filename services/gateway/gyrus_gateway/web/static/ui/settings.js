// What the pages of the settings have in common.

import { may } from "../lib/workspace.js";
import { header, tabs } from "./parts.js";
import { empty } from "./states.js";

const SECTIONS = [
  ["Coding agents", "/settings/agents", "read"],
  ["Usage", "/settings/usage", "read"],
  ["Keys", "/settings/keys", "admin"],
  ["Audit log", "/settings/audit", "admin"],
];

export function settingsHeader(page, actions) {
  page.title = SECTIONS.find(([, path]) => path === location.pathname)[0];
  const shown = SECTIONS.filter(([, , role]) => may(role));
  return [
    header("Settings", { actions }),
    tabs(
      "Settings",
      shown.map(([label, path]) => [label, path, path === location.pathname]),
    ),
  ];
}

export function adminsOnly(page) {
  return [
    settingsHeader(page),
    empty(
      "settings",
      "This page is for admins",
      "Your key does not have the admin role. Ask an admin for what you need.",
    ),
  ];
}
