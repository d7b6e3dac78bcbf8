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
  const controls = [...parent.querySelectorAll("button, select")];
  if (parent.role === "toolbar") controls.forEach((each, at) => (each.tabIndex = at ? -1 : 0));
  controls[Math.min(index, controls.length - 1)]?.focus({ preventScroll: true });
}

// A toolbar can have hundreds of buttons, so Tab passes it in one step, and the arrows move in it.
for (const toolbar of document.querySelectorAll("[role=toolbar]")) {
  toolbar.addEventListener("focusin", ({ target }) => {
    for (const each of toolbar.children) each.tabIndex = each === target ? 0 : -1;
  });
  toolbar.onkeydown = (event) => {
    const { previousSibling, nextSibling } = event.target, { firstChild, lastChild } = toolbar;
    const next = { ArrowLeft: previousSibling, ArrowRight: nextSibling, Home: firstChild, End: lastChild }[event.key];
    if (next) event.preventDefault(), next.focus();
  };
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
