// A list of any number of commits. Only the rows in view exist, and only the pages that they are on are fetched.

import { fill, h, setVariables } from "../lib/dom.js";
import { day, number, short, subject } from "../lib/format.js";
import { toCommit } from "../lib/links.js";
import { remember } from "../lib/router.js";
import { badge } from "./parts.js";
import { toast } from "./states.js";

const ROW_HEIGHT = 56;
const MAX_HEIGHT = 15_000_000; // browsers allow no taller element; past it, a pixel of scrolling moves the rows further
export const PAGE_ROWS = 100;
const SPARE_ROWS = 6;
const SETTLE_MILLISECONDS = 60; // dragging the scroll bar must not fetch every page on the way
const SYMBOLS_SHOWN = 3;

export function commitList(page, query, total, { newest, onRange, onScroll }) {
  const pages = new Map(newest ? [[0, newest]] : []); // by number: its commits, or null while they are on their way
  const rows = new Map(); // by place: its element
  const height = Math.min(total * ROW_HEIGHT, MAX_HEIGHT);
  const canvas = h("div", { role: "list", "aria-label": "Commits", variables: { height: `${height}px` } });
  const node = h("div.commits", { variables: { row: `${ROW_HEIGHT}px` }, onscroll: draw, onkeydown }, canvas);
  const commitAt = (place) => pages.get(Math.floor(place / PAGE_ROWS))?.[place % PAGE_ROWS];
  const speed = () =>
    height < MAX_HEIGHT ? 1 : (total * ROW_HEIGHT - node.clientHeight) / (height - node.clientHeight);
  let [ticked, anchor, timer] = [new Set(), null, 0];

  function draw() {
    const top = node.scrollTop * speed();
    const topRow = Math.round(top / ROW_HEIGHT);
    const first = Math.max(0, topRow - SPARE_ROWS);
    const last = Math.min(total - 1, topRow + Math.ceil(node.clientHeight / ROW_HEIGHT) + SPARE_ROWS);
    for (const [place, row] of rows) {
      if (place >= first && place <= last) continue;
      row.remove();
      rows.delete(place);
    }
    for (let place = first; place <= last; place++) {
      const row = rows.get(place) ?? addRow(place, first);
      if (!row.firstChild && commitAt(place))
        fill(
          row,
          rowContent(query.repo, commitAt(place), () => tick(place)),
        );
      const isSelected = ticked.has(commitAt(place)?.commit);
      row.classList.toggle("selected", isSelected);
      if (row.firstChild) row.querySelector("input").checked = isSelected;
      setVariables(row, { top: `${place * ROW_HEIGHT - top + node.scrollTop}px` });
    }
    onScroll(topRow);
    clearTimeout(timer);
    timer = setTimeout(() => settle(topRow, first, last), SETTLE_MILLISECONDS);
  }

  /** In the document's order too, for the Tab key and for screen readers. */
  function addRow(place, first) {
    const row = h("div.commit", { role: "listitem", "aria-posinset": place + 1, "aria-setsize": total });
    if (place === first) canvas.prepend(row);
    else rows.get(place - 1).after(row);
    rows.set(place, row);
    return row;
  }

  function settle(topRow, first, last) {
    if (page.signal.aborted) return;
    const top = topRow ? commitAt(topRow)?.commit : null;
    if (top !== undefined && new URLSearchParams(location.search).get("top") !== top) remember({ top });
    for (const wanted of [first, last].map((place) => Math.floor(place / PAGE_ROWS))) {
      if (!pages.has(wanted)) load(wanted);
    }
  }

  async function load(wanted) {
    pages.set(wanted, null);
    try {
      pages.set(
        wanted,
        (await page.api.get("/api/timeline", { ...query, limit: PAGE_ROWS, offset: wanted * PAGE_ROWS })).commits,
      );
      draw();
    } catch (error) {
      pages.delete(wanted);
      if (!page.signal.aborted) toast(`${error.message} Scroll to try again.`, "bad");
    }
  }

  /** The first tick selects one commit, the second all between the two, and a third starts anew. */
  function tick(place) {
    if (anchor === place) return onRange(null);
    const ends = [Math.min(anchor ?? place, place), Math.max(anchor ?? place, place)];
    onRange({
      from: commitAt(ends[1]).parents[0],
      to: commitAt(ends[0]).commit,
      rows: ends,
      commits: loadedBetween(...ends),
    });
    if (ends[0] === ends[1]) anchor = place;
  }

  /** Their hashes, or null if some have not been fetched. */
  function loadedBetween(first, last) {
    const hashes = Array.from({ length: last - first + 1 }, (_, step) => commitAt(first + step)?.commit);
    return hashes.every(Boolean) ? hashes : null;
  }

  function onkeydown(event) {
    const place = event.target.closest(".commit")?.ariaPosInSet - 1;
    const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
    if (Number.isNaN(place) || !(step || (event.key === " " && event.target.matches("a")))) return;
    event.preventDefault();
    if (!step) return tick(place);
    rows.get(place + step)?.scrollIntoView({ block: "nearest" });
    rows
      .get(place + step)
      ?.querySelector("a")
      ?.focus({ preventScroll: true });
  }

  addEventListener("resize", draw, { signal: page.signal });
  return {
    node,
    scrollToRow(place) {
      node.scrollTop = (place * ROW_HEIGHT) / speed();
      draw();
    },
    showTicks(hashes) {
      [ticked, anchor] = [new Set(hashes), null];
      draw();
    },
    /** The first and last places of the ticked commits, among those that have been fetched. */
    tickedRows() {
      const places = [...pages].flatMap(([page, commits]) =>
        (commits ?? []).flatMap(({ commit }, step) => (ticked.has(commit) ? [page * PAGE_ROWS + step] : [])),
      );
      return places.length ? [Math.min(...places), Math.max(...places)] : null;
    },
  };
}

function rowContent(repo, { commit, message, author, date, parents, changes, total_changes }, tick) {
  const names = [...new Set(changes.map(({ symbol, file }) => symbol || file.split("/").pop()))];
  const more = names.length > SYMBOLS_SHOWN && ` +${number(total_changes - SYMBOLS_SHOWN)}`;
  return [
    h("label", h("input", { type: "checkbox", tabindex: -1, "aria-label": `Select ${short(commit)}`, onchange: tick })),
    h(
      "a",
      { href: toCommit(repo, commit) },
      h("span.title.clip", subject(message)),
      h("span.hash", short(commit)),
      h("span.hint.clip", `${author} · ${day(date)}`),
      h("span.hint.clip.names", parents.length > 1 && badge("merge"), names.slice(0, SYMBOLS_SHOWN).join(", "), more),
    ),
  ];
}
