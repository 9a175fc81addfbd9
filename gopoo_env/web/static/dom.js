// Building the page. Screens describe it with h(), and patch() changes only what differs.
// Strings only ever become text nodes, so a name can never be markup.

const SVG = "http://www.w3.org/2000/svg";
const SVG_TAGS = ["svg", "use"];
const drawnFrom = new WeakMap(); // each node's latest description

/** The drawings join the page, since browsers are far quicker to reuse them from there. */
export function loadDrawings(sheet) {
  const drawings = new DOMParser().parseFromString(sheet, "image/svg+xml").documentElement;
  drawings.classList.add("drawings");
  document.body.append(drawings);
}

/**
 * Describes an element: h("button.big", { onclick }, "text", [more]). Whatever is false is left out.
 * Besides attributes there are `is` (classes to switch), `vars` (CSS variables) and `key`.
 */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const { is = {}, vars = {}, key, ...rest } = attributes ?? {};
  const names = [...classes, ...Object.keys(is).filter((name) => is[name])];
  const style = Object.entries(vars).map(([name, value]) => `--${name}: ${value};`);
  return {
    tag,
    kind: `${tag}.${classes[0]} ${key}`,
    attributes: { ...rest, class: names.join(" ") || null, style: style.join("") || null },
    children,
  };
}

/** A drawing from art.svg. */
export function art(name, className = "plain") {
  return h(`svg.art.${className}`, { "aria-hidden": true }, h("use", { href: `#${name}` }));
}

/**
 * Gives `parent` these children, but keeps the nodes that it has where it can. So focus, typing
 * and a finger on a card all outlast an update, and only a node with a new key animates in.
 */
export function patch(parent, children) {
  const spare = new Map();
  for (const old of parent.childNodes) {
    const kind = drawnFrom.get(old)?.kind;
    if (!spare.has(kind)) spare.set(kind, []);
    spare.get(kind).push(old);
  }
  const nodes = children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (typeof child === "object" ? child : { kind: "text", text: String(child) }))
    .map((wanted) => update(spare.get(wanted.kind)?.shift() ?? blank(wanted), wanted));
  for (const unused of spare.values()) for (const node of unused) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function blank({ tag }) {
  if (!tag) return document.createTextNode("");
  return SVG_TAGS.includes(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

function update(node, wanted) {
  const { text, attributes = {} } = drawnFrom.get(node) ?? {};
  drawnFrom.set(node, wanted);
  if (!wanted.tag) {
    if (text !== wanted.text) node.data = wanted.text;
    return node;
  }
  for (const name in { ...attributes, ...wanted.attributes }) {
    const value = wanted.attributes[name];
    if (value == null ? attributes[name] != null : value !== attributes[name]) set(node, name, value);
  }
  patch(node, wanted.children);
  return node;
}

function set(node, name, value) {
  if (name.startsWith("on")) node[name] = value;
  else if (name === "style") node.style.cssText = value ?? ""; // our policy forbids the attribute
  else if (value == null || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
  else node.setAttribute(name, value);
}
