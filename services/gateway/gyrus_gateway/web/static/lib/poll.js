/** Calls `step` again and again while it returns true and the page is open. A failure only slows it down. */
export async function poll(signal, milliseconds, step) {
  for (let pause = milliseconds; ;) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (signal.aborted) return;
    if (document.hidden) continue;
    try {
      if (!(await step())) return;
      pause = milliseconds;
    } catch (error) {
      if (error.status === 404) return;
      pause = Math.min(2 * pause, 30_000);
    }
  }
}
