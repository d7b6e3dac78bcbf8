// The tools, of which one shows at a time.

import { $ } from "../dom.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
const nameOf = (tab) => tab.getAttribute("aria-controls");

export function showTab(name) {
  for (const tab of tabs) {
    const on = nameOf(tab) === name;
    Object.assign(tab, { ariaSelected: on, tabIndex: on ? 0 : -1 });
    $(nameOf(tab)).hidden = !on;
  }
  history.replaceState(null, "", `#${name}-tab`);
  $(name).dispatchEvent(new Event("shown"));
}

/** A function that calls `draw` if a tool shows, and otherwise when it next does. */
export function whenShown(name, draw) {
  let due = false;
  const run = () => {
    due = $(name).hidden;
    if (!due) draw();
  };
  $(name).addEventListener("shown", () => due && run());
  return run;
}

tabs.forEach((tab, index) => {
  tab.onclick = () => showTab(nameOf(tab));
  tab.onkeydown = ({ key }) => {
    const next = tabs.at((index + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0)) % tabs.length);
    if (next === tab) return;
    next.focus();
    next.click();
  };
});
showTab(tabs.map(nameOf).find((name) => location.hash === `#${name}-tab`) ?? nameOf(tabs[0]));
