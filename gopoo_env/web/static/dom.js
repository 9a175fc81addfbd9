// Building the page. Strings only ever become text nodes, so a name can never be markup.

const SVG = "http://www.w3.org/2000/svg";
const HANDLERS = ["onclick", "oninput", "onsubmit"];

/** h("button.big.primary", { onclick }, "text", [more]): a child or attribute that is false is left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const { is = {}, vars = {}, key, ...rest } = attributes ?? {};
  const names = [...classes, ...Object.keys(is).filter((name) => is[name])];
  if (names.length) element.className = names.join(" ");
  if (key !== undefined) element.dataset.key = key;
  for (const [name, value] of Object.entries(vars)) element.style.setProperty(`--${name}`, value);
  for (const [name, value] of Object.entries(rest)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (name.startsWith("aria-") || (value !== false && value != null))
      element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** A drawing from art.svg. */
export function art(name, className = "") {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", `art ${className}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `art.svg#${name}`);
  return svg;
}

/**
 * Gives `parent` these children, but keeps the nodes that it has where it can. So focus, typing
 * and a finger on a card all outlast an update, and only a node with a new key animates in.
 */
export function patch(parent, children) {
  const spare = new Map();
  for (const old of parent.childNodes) {
    const kind = kindOf(old);
    if (!spare.has(kind)) spare.set(kind, []);
    spare.get(kind).push(old);
  }
  const nodes = children.filter(Boolean).map((fresh) => {
    const old = spare.get(kindOf(fresh))?.shift();
    return old ? update(old, fresh) : fresh;
  });
  for (const unused of [...spare.values()].flat()) unused.remove();
  nodes.forEach((node, place) => {
    if (parent.childNodes[place] !== node) parent.insertBefore(node, parent.childNodes[place] ?? null);
  });
}

function kindOf(node) {
  return [node.nodeName, node.classList?.[0], node.dataset?.key].join();
}

function update(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value; // the page's policy forbids it as an attribute
    else old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = fresh[name];
  patch(old, [...fresh.childNodes]);
  return old;
}
