// The only place that makes elements. Text goes in as text nodes, never as markup.

/**
 * h("a.quiet", {href}, "text"): an element, with classes, attributes and children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} name
 * @param {Record<string, Maybe<string | number | boolean>>} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(/** @type {Tag} */ (tag));
  if (classes.length > 0) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (value != null && value !== false) setAttribute(element, key, String(value));
  }
  append(element, children);
  return element;
}

/** @param {HTMLElement} element @param {string} name @param {string} value */
function setAttribute(element, name, value) {
  // The page's security policy forbids setting it as an attribute.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

/** @param {Element} parent @param {Child} child */
export function append(parent, child) {
  if (Array.isArray(child)) {
    for (const one of child) append(parent, one);
  } else if (child != null && child !== false) {
    parent.append(typeof child === "number" ? String(child) : child);
  }
}

/** @param {Element} parent @param {Child} content */
export function fill(parent, content) {
  parent.replaceChildren();
  append(parent, content);
}

const HANDLERS = /** @type {const} */ (["onclick", "oninput", "onchange", "onsubmit", "ontoggle", "onkeydown", "onkeyup", "onmouseover"]);

/**
 * Like `fill`, but it keeps the elements that are still wanted, and so the focus, the selection and
 * what was typed. Siblings are told apart by `data-key`. One that matches the selector in its
 * `data-keep` is left alone. A handler may end up on an older element: it must use `currentTarget`.
 * @param {HTMLElement} parent @param {Child} content
 */
export function patch(parent, content) {
  const focused = document.activeElement;
  const hadFocus = parent.contains(focused);
  mendChildren(parent, h("div", {}, content));
  if (!hadFocus || document.activeElement === focused) return;
  (focused instanceof HTMLElement && focused.isConnected ? focused : parent).focus({ preventScroll: true });
}

/** @param {Node} node */
const kindOf = (node) =>
  node instanceof HTMLElement ? `${node.tagName}.${node.className} ${node.dataset.key}` : "text";

/** @param {HTMLElement} parent @param {HTMLElement} model */
function mendChildren(parent, model) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of [...parent.childNodes].reverse()) {
    if (!spare.get(kindOf(child))?.push(child)) spare.set(kindOf(child), [child]);
  }
  const children = [...model.childNodes].map((fresh) => {
    const old = spare.get(kindOf(fresh))?.pop();
    if (old) mend(old, fresh);
    return old ?? fresh;
  });
  for (const unwanted of [...spare.values()].flat()) unwanted.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/** @param {Node} old @param {Node} fresh */
function mend(old, fresh) {
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.dataset.keep && old.matches(old.dataset.keep)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === old.getAttribute(name) || name === "open") continue;
    if (value === null) old.removeAttribute(name);
    else setAttribute(old, name, value);
  }
  for (const name of HANDLERS) if (fresh[name]) Object.assign(old, { [name]: fresh[name] });
  mendChildren(old, fresh);
}

/** @param {string} selector Of an element that index.html has. */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * A button that shows why its action failed, and can then be tried again.
 * @param {string} label @param {() => Promise<void>} action
 */
export function button(label, action) {
  const made = h("button", { type: "button", "data-key": label, "data-keep": "[aria-busy]" }, label);
  made.onclick = async ({ currentTarget }) => {
    const element = /** @type {HTMLElement} */ (currentTarget);
    if (element.hasAttribute("aria-busy")) return;
    element.setAttribute("aria-busy", "true");
    const failure = await action().catch((error) => ` (failed: ${error.message})`);
    element.textContent = label + (failure ?? "");
    element.removeAttribute("aria-busy");
  };
  return made;
}
