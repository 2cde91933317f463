// Shows the view that the address names. All of a view's state is in its address.

import { Refusal, token } from "./api.js";
import { deviceHistory } from "./device.js";
import { fill, find } from "./dom.js";
import { deviceList, eventList, nodeList, outlierList } from "./lists.js";
import { nodePage } from "./node.js";
import { failure, signIn } from "./notices.js";
import { overview } from "./overview.js";
import { href } from "./widgets.js";

const REFRESH_MS = 30_000;
const THEME_KEY = "gpuinv-theme";

/** @type {Record<string, (query: Query, name: string) => Promise<View>>} */
const VIEWS = {
  "": overview,
  nodes: nodeList,
  "nodes/": (_, name) => nodePage(name),
  devices: deviceList,
  "devices/": (query, name) => deviceHistory(name, query),
  events: eventList,
  outliers: outlierList,
};

function currentAddress() {
  const [path, ...search] = location.hash.replace(/^#\/?/, "").split("?");
  const [section, name = ""] = path.split("/");
  return { section, name, query: Object.fromEntries(new URLSearchParams(search.join("?"))) };
}

/** @param {() => void} retry @returns {Promise<View>} */
async function load(retry) {
  const { section, name, query } = currentAddress();
  const key = name ? `${section}/` : section;
  try {
    if (!Object.hasOwn(VIEWS, key)) throw new Refusal(404, "there is no such view");
    return await VIEWS[key](query, decodeURIComponent(name));
  } catch (error) {
    const needsToken = error instanceof Refusal && error.status === 401;
    return needsToken ? signIn(retry) : failure(/** @type {Error} */ (error), retry);
  }
}

function startViews() {
  const main = find("main");
  let latest = 0;

  /** @param {boolean} arriving Else it only brings the same view up to date. */
  async function show(arriving) {
    const own = ++latest;
    main.setAttribute("aria-busy", "true");
    const view = await load(() => show(true));
    if (own !== latest) return;
    fill(main, view.content);
    main.removeAttribute("aria-busy");
    document.title = `${view.title} · gpuinv`;
    find("#sign-out").hidden = !token.get();
    for (const tab of document.querySelectorAll("nav a")) {
      const isCurrent = tab.getAttribute("href") === href([currentAddress().section]);
      tab.setAttribute("aria-current", isCurrent ? "page" : "false");
    }
    if (!arriving) return;
    scrollTo(0, 0);
    const first = main.querySelector("[autofocus]") ?? (own > 1 ? main : null);
    if (first instanceof HTMLElement) first.focus({ preventScroll: true });
  }

  addEventListener("hashchange", () => show(true));
  find("#sign-out").onclick = () => {
    token.forget();
    show(true);
  };
  setInterval(() => {
    const inUse = main.querySelector(":focus, form") !== null;
    if (currentAddress().section === "" && !document.hidden && !inUse) show(false);
  }, REFRESH_MS);
  show(true);
}

function startSearch() {
  const input = /** @type {HTMLInputElement} */ (find("#search input"));
  find("#search").onsubmit = (event) => {
    event.preventDefault();
    location.hash = href(["devices"], { q: input.value.trim() });
    input.value = "";
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    input.focus();
  });
}

function startTheme() {
  const { style } = document.documentElement;
  style.colorScheme = localStorage.getItem(THEME_KEY) ?? "";
  find("#theme").onclick = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const chosen = (style.colorScheme || system) === "dark" ? "light" : "dark";
    style.colorScheme = chosen === system ? "" : chosen;
    localStorage.setItem(THEME_KEY, style.colorScheme);
  };
}

find("#skip").onclick = () => find("main").focus();
startTheme();
startSearch();
startViews();
