// Makes elements. Text is only ever set as text.

export const $ = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const h = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const s = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces an element's children. If one had the focus, so has the one that takes its place. */
export function refill(parent, children) {
  const index = [...parent.querySelectorAll("button, select")].indexOf(document.activeElement);
  parent.replaceChildren(...children);
  parent.querySelectorAll("button, select")[index]?.focus({ preventScroll: true });
}

/** An address for an image element, in which an SVG can run nothing. */
export const imageOf = (svg) => `data:image/svg+xml,${encodeURIComponent(svg)}`;

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Does some work, and says what went wrong in the element `place`. */
export async function attempt(place, work, button) {
  $(place).textContent = "";
  button?.setAttribute("aria-busy", "true");
  try {
    return await work();
  } catch (error) {
    $(place).textContent = sentence(error.message);
  } finally {
    button?.removeAttribute("aria-busy");
  }
}

export function onPress(id, place, work) {
  $(id).onclick = () => attempt(place, work, $(id));
}
