// The only way that anything gets into the page. It makes elements and text nodes, and parses no markup.

const SVG = "http://www.w3.org/2000/svg";
const CONTROLS = "a, button, input, select, textarea, summary";
const SAFE_URL = /^(\/(?![/\\\s])|#|https?:\/\/|blob:)/;

/** `h("a.chip", {href, onclick}, "text")`. Children may nest in arrays; falsy ones are left out. */
export function h(spec, ...content) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElement(tag), classes, content);
}

export function svg(spec, ...content) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElementNS(SVG, tag), classes, content);
}

/**
 * Replaces an element's children. If that takes the focused control, the focus goes to the one with the same name and
 * the same place among its namesakes. If their number has changed, that may be another row's, so none gets it.
 */
export function fill(element, ...children) {
  const focused = document.activeElement;
  const name = element.contains(focused) && nameOf(focused);
  const namesakes = () => (name ? [...element.querySelectorAll(CONTROLS)].filter((each) => nameOf(each) === name) : []);
  const before = namesakes();
  element.replaceChildren(fragment(children));
  const after = namesakes();
  if (after.length === before.length) after[before.indexOf(focused)]?.focus({ preventScroll: true });
  return element;
}

/** Sets CSS variables, since the security policy allows no style attribute. */
export function setVariables(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, value);
}

export function joined(items, separator) {
  return items.filter(Boolean).flatMap((item, index) => (index ? [separator, item] : [item]));
}

function nameOf(control) {
  return `${control.tagName} ${control.name || control.ariaLabel || control.textContent.slice(0, 80)}`;
}

function build(element, classes, content) {
  element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  element.append(fragment(content));
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || (value === false && !name.startsWith("aria-"))) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.classList.add(...value.split(" ").filter(Boolean));
    else if (name === "variables") setVariables(element, value);
    else if (name === "value" && element.matches("input, textarea, select")) element.value = value;
    else if (name !== "href" || SAFE_URL.test(value)) element.setAttribute(name, value);
  }
  return element;
}

function fragment(children) {
  const nodes = new DocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child) nodes.append(child);
  }
  return nodes;
}
