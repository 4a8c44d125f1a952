// Which page each path is, and what stands between a visitor and the first of them.

import { whenSessionEnds } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { startRouter, url } from "./lib/router.js";
import { loadWorkspace } from "./lib/workspace.js";
import { accountPage } from "./pages/account.js";
import { admissionsPage } from "./pages/admissions.js";
import { agentsPage } from "./pages/agents.js";
import { answerPage } from "./pages/answer.js";
import { askPage } from "./pages/ask.js";
import { auditPage } from "./pages/audit.js";
import { changesPage } from "./pages/changes.js";
import { codePage } from "./pages/code.js";
import { commitPage } from "./pages/commit.js";
import { consentPage, devicePage } from "./pages/consent.js";
import { forgesPage } from "./pages/forges.js";
import { gitAccessPage } from "./pages/git-access.js";
import { graphPage } from "./pages/graph.js";
import { keysPage } from "./pages/keys.js";
import { memoryPage } from "./pages/memory.js";
import { notePage } from "./pages/note.js";
import { organisationPage } from "./pages/organisation.js";
import { repoPage } from "./pages/repo.js";
import { reportPage } from "./pages/report.js";
import { reportsPage } from "./pages/reports.js";
import { reposPage } from "./pages/repos.js";
import { searchPage } from "./pages/search.js";
import { callbackPage, linkPage, signInPage } from "./pages/sign-in.js";
import { sourcePage } from "./pages/source.js";
import { specialistsPage } from "./pages/specialists.js";
import { symbolPage } from "./pages/symbol.js";
import { timelinePage } from "./pages/timeline.js";
import { usagePage } from "./pages/usage.js";
import { shell } from "./ui/shell.js";
import { failure } from "./ui/states.js";

// Path, page, and the section of the navigation that it belongs to. web/pages.py serves the same paths.
const ROUTES = [
  ["/", askPage, "ask"],
  ["/ask", askPage, "ask"],
  ["/answers/:id", answerPage, "ask"],
  ["/search", searchPage, "search"],
  ["/code", codePage, "code"],
  ["/source", sourcePage, "code"],
  ["/symbol", symbolPage, "code"],
  ["/timeline", timelinePage, "timeline"],
  ["/changes", changesPage, "timeline"],
  ["/commit", commitPage, "timeline"],
  ["/reports", reportsPage, "reports"],
  ["/reports/:id", reportPage, "reports"],
  ["/memory", memoryPage, "memory"],
  ["/memory/graph", graphPage, "memory"],
  ["/memory/specialists", specialistsPage, "memory"],
  ["/memory/notes/:id", notePage, "memory"],
  ["/repos", reposPage, "repos"],
  ["/repos/:name", repoPage, "repos"],
  ["/organisations/:name", organisationPage, "repos"],
  ["/settings/agents", agentsPage, "settings"],
  ["/settings/account", accountPage, "settings"],
  ["/settings/usage", usagePage, "settings"],
  ["/settings/keys", keysPage, "settings"],
  ["/settings/sign-in", admissionsPage, "settings"],
  ["/settings/git", gitAccessPage, "settings"],
  ["/settings/forges", forgesPage, "settings"],
  ["/settings/audit", auditPage, "settings"],
];

// These stand outside the navigation. The first need no session.
const ENTRANCES = { "/sign-in": signInPage, "/sign-in/callback": callbackPage };
const GATES = { "/sign-in/link": linkPage, "/consent": consentPage, "/device": devicePage };

async function start() {
  if (location.pathname in ENTRANCES) return fill(document.body, await ENTRANCES[location.pathname]());
  // The browser may keep a page whole for Back, which must not show it to a session that has ended.
  addEventListener("pagehide", () => fill(document.body));
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  whenSessionEnds((ended) => {
    location.replace(url("/sign-in", { next: location.pathname + location.search, ended }));
  });
  if (location.pathname in GATES) return fill(document.body, await GATES[location.pathname]());
  await loadWorkspace();
  const frame = shell();
  fill(document.body, frame.nodes);
  startRouter(ROUTES, frame);
}

start().catch((error) => {
  if (error.status !== 401)
    fill(
      document.body,
      h(
        "main.gate",
        failure(error, () => location.reload()),
      ),
    );
});
