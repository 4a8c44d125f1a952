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
