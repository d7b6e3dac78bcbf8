// Makes elements and shows errors. Text is only ever set as text.

export const $ = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

export const h = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const s = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Gives an element these children, without touching those that it has already. If one that goes had
 * the focus, so has the one that takes its place.
 */
export function refill(parent, children) {
  const controls = () => [...parent.querySelectorAll("button, select, input")];
  const focused = document.activeElement, index = parent.contains(focused) ? controls().indexOf(focused) : -1;
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
  if (parent.role === "toolbar") controls().forEach((each, at) => (each.tabIndex = at ? -1 : 0));
  if (index >= 0 && !focused.isConnected) (controls()[index] ?? controls().at(-1))?.focus({ preventScroll: true });
}

/** Shows a value in a field, unless it is being typed in. */
export function showValue(field, value) {
  if (field !== document.activeElement) field.value = value;
}

// A toolbar can have hundreds of buttons, so Tab passes it in one step, and the arrows move in it.
for (const toolbar of document.querySelectorAll("[role=toolbar]")) {
  toolbar.addEventListener("focusin", ({ target }) => {
    for (const each of toolbar.children) each.tabIndex = each === target ? 0 : -1;
  });
  toolbar.addEventListener("keydown", (event) => {
    const { previousSibling, nextSibling } = event.target, { firstChild, lastChild } = toolbar;
    const next = { ArrowLeft: previousSibling, ArrowRight: nextSibling, Home: firstChild, End: lastChild }[event.key];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}

/** A click handler that takes a double click as one. Its second half could hit another button. */
export const once = (action) => (event) => event.detail > 1 || action(event);

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const withSigns = (name) => name.replace(/(?<=[A-G0-9(])b|b(?=[0-9])/g, "♭").replaceAll("#", "♯");

/** Remarks as lines of text, without their advice on the command's options. */
export const lines = (remarks) => remarks.map((text) => sentence(text.replace(/: [^:]*--\w.*/, ""))).join("\n");

export function showError(place, error) {
  $(place).textContent = error ? sentence(error.message) : "";
  $(place).classList.toggle("unanswered", error?.status === 0);
}

export function clearErrors(selector = ".error:not(.lasting)") {
  for (const each of document.querySelectorAll(selector)) showError(each.id, null);
}
addEventListener("answered", () => clearErrors(".unanswered:not(.lasting)"));

/** Does a task, and says what went wrong in the element `place`. */
export async function attempt(place, task, button) {
  showError(place, null);
  button?.setAttribute("aria-busy", "true");
  try {
    return await task();
  } catch (error) {
    showError(place, error);
  } finally {
    button?.removeAttribute("aria-busy");
  }
}

/** Gives a button its task. It ignores presses until that is done. */
export function onPress(id, place, task) {
  $(id).onclick = once(() => $(id).ariaBusy || attempt(place, task, $(id)));
}

for (const dialog of document.querySelectorAll("dialog")) {
  for (const name of ["input", "close"]) {
    dialog.addEventListener(name, () => clearErrors(`#${dialog.id} .error:not(.lasting)`));
  }
}
