// The addresses of things.

import { route } from "./api.js";
import { url } from "./router.js";

export const toSource = (repo, at, file, line, end) =>
  url("/source", { repo, at, file, lines: end > line ? `${line}-${end}` : line });
export const toFolder = (repo, at, path) => url("/code", { repo, at, path });
export const toAnswer = (id) => route`/answers/${id}`;
export const toSymbol = (repo, key, at) => url("/symbol", { repo, key, at });
export const toCommit = (repo, commit) => url("/commit", { repo, at: commit });
export const toRepo = (name) => route`/repos/${name}`;
export const toOrganisation = (name) => route`/organisations/${name}`;
export const toReport = (id) => route`/reports/${id}`;
export const toNote = (id) => route`/memory/notes/${id}`;
