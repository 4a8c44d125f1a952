// Who is signed in, and what their key sees.

import { api } from "./api.js";

const ROLES = ["read", "write", "admin"];
const LAST_REPO = "gyrus.repo";

export const workspace = { me: null, providers: [], repos: [], notice: null };

export async function loadWorkspace() {
  const [me, { providers }] = await Promise.all([api.get("/api/me"), api.get("/api/providers"), loadRepos()]);
  Object.assign(workspace, { me, providers });
}

export async function loadRepos() {
  const repos = [];
  for (let total = 1; repos.length < total;) {
    const page = await api.get("/api/repos", { limit: 1000, offset: repos.length });
    repos.push(...page.repos);
    workspace.notice = page.notice;
    total = page.repos.length && page.total;
  }
  return (workspace.repos = repos);
}

export function may(role) {
  return ROLES.indexOf(workspace.me.role) >= ROLES.indexOf(role);
}

/** Adding a repository or an organisation also needs a key that is not limited to some repositories. */
export function mayEverywhere(role) {
  return may(role) && workspace.me.key.repos === null;
}

export function provider(role) {
  return workspace.providers.find((each) => each.role === role);
}

/** The one in the address, or else the one last used; undefined if the key sees none. */
export async function currentRepo(page) {
  const named = page.query.repo;
  const known = (name) => workspace.repos.find((repo) => repo.name === name)?.name;
  if (!workspace.repos.length || (named && named !== "*" && !known(named))) await loadRepos();
  if (known(named)) localStorage.setItem(LAST_REPO, named);
  return named ?? lastRepo();
}

/** The one last used, or else the first. */
export function lastRepo() {
  const last = localStorage.getItem(LAST_REPO);
  return (workspace.repos.find(({ name }) => name === last) ?? workspace.repos[0])?.name;
}
