import { fill, h } from "./dom.js";

export const FIRST_PAUSE = 500;
const SLOWEST = 30_000;

/**
 * Calls `step` again and again while it returns true and the page is open. A failure only slows it down, and so does
 * time: most looks are entries in the audit log, and a page may be left open for hours.
 */
export async function poll(signal, milliseconds, step) {
  const started = performance.now();
  for (let pause = milliseconds; ;) {
    await new Promise((resolve) => setTimeout(resolve, Math.min(pause, SLOWEST)));
    if (signal.aborted) return;
    if (document.hidden) continue;
    try {
      if (!(await step())) return;
      pause = Math.max(milliseconds, (performance.now() - started) / 10);
    } catch (error) {
      if (error.status === 404) return;
      pause *= 2;
    }
  }
}

/** Draws what `load` gives, and draws it again whenever that differs, for as long as it `isChanging`. */
export async function follow(page, { load, draw, isChanging }) {
  const node = h("div.stack");
  let drawn;
  async function step() {
    const loaded = await load();
    if (drawn !== (drawn = JSON.stringify(loaded))) fill(node, draw(loaded));
    return isChanging(loaded);
  }
  if (await step()) poll(page.signal, FIRST_PAUSE, step);
  return node;
}
