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
    if (value != null && value !== false) element.setAttribute(key, String(value));
  }
  append(element, children);
  return element;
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

/** @param {string} selector Of an element that index.html has. */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * A button that shows why its action failed, and can then be tried again.
 * @param {string} label @param {() => Promise<void>} action
 */
export function button(label, action) {
  const element = h("button", { type: "button" }, label);
  element.onclick = async () => {
    if (element.hasAttribute("aria-busy")) return;
    element.setAttribute("aria-busy", "true");
    const failure = await action().catch((error) => ` (failed: ${error.message})`);
    element.textContent = label + (failure ?? "");
    element.removeAttribute("aria-busy");
  };
  return element;
}
