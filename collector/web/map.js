// A cell for each node. It is one stop for Tab, and the arrow keys move within it.

import { fill, h } from "./dom.js";
import { number } from "./format.js";
import { badge, href } from "./widgets.js";

const MOST_GROUPS = 12;
const HINT = "Point at a node, or move with the arrow keys.";

/**
 * Positions by the name without its number, if that gives a few groups.
 * @param {string[]} names
 */
function groupsOf(names) {
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  names.forEach((name, index) => {
    const stem = name.split(".")[0].replace(/[-_]?\d+$/, "");
    if (!groups.has(stem)) groups.set(stem, []);
    groups.get(stem)?.push(index);
  });
  const isUseful = groups.size > 1 && groups.size <= Math.min(MOST_GROUPS, names.length / 2);
  return isUseful ? groups : new Map([["", [...names.keys()]]]);
}

/** @param {HTMLElement[]} cells @param {HTMLElement} cell @param {string} key */
function neighbour(cells, cell, key) {
  const columns = getComputedStyle(cell.parentElement ?? cell).gridTemplateColumns.split(
    " ",
  ).length;
  /** @type {Record<string, number>} */
  const steps = {
    ArrowLeft: -1,
    ArrowRight: 1,
    ArrowUp: -columns,
    ArrowDown: columns,
    Home: -Infinity,
    End: Infinity,
  };
  return cells[Math.max(0, Math.min(cells.length - 1, cells.indexOf(cell) + steps[key]))];
}

/** @param {string[]} hostnames @param {string[]} states */
export function nodeMap(hostnames, states) {
  const density = hostnames.length > 3000 ? "small" : hostnames.length > 800 ? "medium" : "large";
  const map = h("div.map", { "data-cells": density, role: "group", "aria-label": "Every node" });
  /** @type {Map<EventTarget | null, number>} */
  const positions = new Map();
  /** @type {HTMLElement[]} */
  const cells = [];
  for (const [stem, members] of groupsOf(hostnames)) {
    const grid = h("div.cells");
    for (const index of members) {
      const cell = h("a", {
        href: href(["nodes", hostnames[index]]),
        tabindex: cells.length === 0 ? 0 : -1,
        "data-state": states[index],
        "aria-label": `${hostnames[index]}: ${states[index]}`,
      });
      positions.set(cell, index);
      cells.push(grid.appendChild(cell));
    }
    const name = stem && h("h3", {}, stem, h("small.quiet", {}, ` ${number(members.length)}`));
    map.append(h("div.group", {}, name, grid));
  }

  const caption = h("p.caption", { "aria-hidden": "true" }, HINT);
  const describe = (/** @type {Event} */ event) => {
    const index = positions.get(event.target);
    if (index !== undefined) fill(caption, [badge(states[index]), h("b", {}, hostnames[index])]);
  };
  map.addEventListener("mouseover", describe);
  map.addEventListener("focusin", describe);
  moveWithKeys(map, cells);
  return [map, caption];
}

/** @param {HTMLElement} map @param {HTMLElement[]} cells */
function moveWithKeys(map, cells) {
  map.onkeydown = (event) => {
    const cell = /** @type {HTMLElement} */ (event.target);
    const next = neighbour(cells, cell, event.key);
    if (!next || event.altKey) return;
    event.preventDefault();
    cell.tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  };
}
