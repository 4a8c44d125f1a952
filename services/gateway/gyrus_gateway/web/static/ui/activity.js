// Commits per period, as bars. A click goes to a period's commits, and a drag selects a range.

import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";

const TICKS = 7;
const DATE = { day: "numeric", month: "short", year: "numeric" };
const FORMATS = {
  hour: { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" },
  day: DATE,
  week: DATE,
  month: { month: "short", year: "numeric" },
  year: { year: "numeric" },
};

export function activityChart({ periods, unit }, { onJump, onRange }) {
  const format = new Intl.DateTimeFormat("en-GB", { ...FORMATS[unit], timeZone: "UTC" });
  const nameOf = (index) => format.format(new Date(periods[index].start));
  const most = Math.max(...periods.map((period) => period.commits));
  const bars = periods.map(({ commits }) =>
    h("span.bar", { variables: { share: commits && Math.max(0.025, commits / most) } }),
  );
  const readout = h("span.hint", `at most ${number(most)}`);
  const clamped = (index) => Math.max(0, Math.min(periods.length - 1, index));
  const mark = (name, isMarked) => bars.forEach((bar, index) => bar.classList.toggle(name, isMarked(index)));
  let [cursor, anchor] = [periods.length - 1, null];

  function moveTo(index) {
    cursor = clamped(index);
    const text = `${unit === "week" ? "Week of " : ""}${nameOf(cursor)}: ${count(periods[cursor].commits, "commit")}`;
    fill(readout, text);
    Object.assign(plot, { ariaValueNow: cursor, ariaValueText: text });
    mark("pointed", (each) => each === cursor);
    if (anchor !== null && anchor !== cursor) mark("selected", (each) => (each - anchor) * (each - cursor) <= 0);
  }

  function settle() {
    const [first, last] = [Math.min(anchor ?? cursor, cursor), Math.max(anchor ?? cursor, cursor)];
    const used = periods.slice(first, last + 1).filter((period) => period.commits);
    if (used.length) onJump(used.at(-1).offset);
    if (first === last) return;
    const rows = used.length && [used.at(-1).offset, used[0].offset + used[0].commits - 1];
    onRange(rows && periods[last].head ? { from: periods[first - 1]?.head, to: periods[last].head, rows } : null);
  }

  const indexAt = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    return clamped(Math.floor(((clientX - left) / width) * periods.length));
  };
  const plot = h(
    "div.plot",
    {
      class: periods.length > 90 && "dense",
      role: "slider",
      tabindex: 0,
      "aria-label": `Commits per ${unit}`,
      "aria-valuemin": 0,
      "aria-valuemax": cursor,
      "aria-valuenow": cursor,
      onpointerdown(event) {
        plot.setPointerCapture(event.pointerId);
        moveTo((anchor = indexAt(event)));
      },
      onpointermove: (event) => moveTo(indexAt(event)),
      onpointerup() {
        settle();
        anchor = null;
      },
      onpointercancel: () => (anchor = null),
      onpointerleave: () => mark("pointed", () => false),
      onblur: () => (anchor = null),
      onkeydown(event) {
        const target = { ArrowLeft: cursor - 1, ArrowRight: cursor + 1, Home: 0, End: Infinity }[event.key];
        if (target === undefined) return;
        event.preventDefault();
        anchor = event.shiftKey ? (anchor ?? cursor) : null;
        moveTo(target);
        settle();
      },
      onkeyup: ({ key }) => key === "Shift" && (anchor = null),
    },
    bars,
  );

  const step = Math.ceil(periods.length / TICKS);
  const ticks = periods.map(
    (_, index) =>
      index % step === 0 &&
      index / periods.length < 0.9 &&
      h("span", { variables: { at: index / periods.length } }, nameOf(index)),
  );
  const holds = (index, first, last) => {
    const { offset, commits } = periods[index];
    return commits > 0 && offset <= last && first < offset + commits;
  };
  return {
    node: h(
      "figure.card.chart",
      h("figcaption.row", h("span.label.grow", `Commits per ${unit}`), readout),
      plot,
      h("div.ticks", { "aria-hidden": true }, ticks),
    ),
    showRange: (rows) => mark("selected", (index) => Boolean(rows) && holds(index, ...rows)),
    showPosition: (row) => mark("current", (index) => holds(index, row, row)),
  };
}
