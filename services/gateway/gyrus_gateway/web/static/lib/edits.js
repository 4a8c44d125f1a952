// A page may have been open for long. So a form sends only what was edited in it, and never over a newer change.

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** The entered values that differ from those that were shown. */
export function editsOf(shown, entered) {
  return Object.fromEntries(Object.entries(entered).filter(([name, value]) => !same(value, shown[name])));
}

/** The same, unless someone else has since given one of those fields a third value. */
export function editsOver(present, shown, entered) {
  const edits = editsOf(shown, entered);
  const isOutdated = ([name, value]) => !same(present[name], shown[name]) && !same(present[name], value);
  if (Object.entries(edits).some(isOutdated)) throw outdated();
  return edits;
}

export function outdated() {
  const message = "Someone has changed this since the page was drawn. Reload it, and look again.";
  return Object.assign(new Error(message), { status: 409 });
}
