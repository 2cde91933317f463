// A table of one of the API's lists, with filters that live in the address.

import { Refusal, get } from "./api.js";
import { append, button, fill, h } from "./dom.js";
import { countOf, number, sentence } from "./format.js";
import { heading, href, note, table, tableRows } from "./widgets.js";

const TYPING_PAUSE_MS = 150;

/**
 * A field with `choices` (values and their labels) is a menu; one without takes text.
 * @typedef {{name: string, label: string, hint?: string, choices?: string[][]}} Field
 */

/** @param {Field} field @param {string} value */
function control({ name, label, hint, choices }, value) {
  if (!choices)
    return h("label", {}, label, h("input", { type: "search", name, value, placeholder: hint }));
  const all = [["", hint ?? "Any"], ...choices];
  if (!all.some(([one]) => one === value)) all.push([value, value.replace(/,/g, ", ")]);
  const options = all.map(([one, text]) =>
    h("option", { value: one, selected: one === value }, text ?? one),
  );
  return h("label", {}, label, h("select", { name }, options));
}

/**
 * @template Row
 * @param {object} list
 * @param {string} list.route Of the API, and of the page.
 * @param {string} list.noun
 * @param {import("./widgets.js").Columns<Row>} list.columns
 * @param {Field[]} list.fields
 * @param {Query} [list.defaults]
 * @param {string} [list.about]
 * @param {(filters: () => Query) => Child} [list.actions]
 * @param {(query: Query) => Child} [list.whenEmpty]
 * @param {Query} query
 * @returns {Promise<View>}
 */
export async function listing(
  { route, noun, columns, fields, defaults, about, actions, whenEmpty },
  query,
) {
  // A filter from a shared address must not work unseen.
  const others = Object.keys(query).filter((name) => !fields.some((field) => field.name === name));
  const shown = [...fields, ...others.map((name) => ({ name, label: sentence(name) }))];
  const form = h(
    "form.filters",
    { role: "search", "aria-label": "Filters" },
    shown.map((field) => control(field, query[field.name] ?? "")),
  );
  const count = h("span", { role: "status" });
  const results = h("section.card.results");
  const filters = () => ({ ...defaults, ...query });

  /** @param {Page<Row>} page @param {Query} asked */
  function show(page, asked) {
    const rows = table(columns, page.items);
    const body = /** @type {HTMLTableSectionElement} */ (rows.querySelector("tbody"));
    const more = button("Show more", async () => {
      page = await get([route], { ...asked, cursor: page.next ?? "" });
      append(body, tableRows(columns, page.items));
      tally();
    });
    function tally() {
      more.hidden = page.next === null;
      count.textContent =
        (more.hidden ? "" : `${number(body.rows.length)} of `) + countOf(page.total, noun);
    }
    fill(
      results,
      page.total > 0 ? [rows, more] : note([`No ${noun}s to show. `, whenEmpty?.(query)]),
    );
    tally();
  }

  /** @param {Error} error */
  function showFailure(error) {
    count.textContent = `No ${noun}s`;
    fill(results, h("p.note.error", { role: "alert" }, error.message));
  }

  async function search() {
    const own = query;
    const page = await get([route], filters());
    if (own === query) show(page, filters());
  }

  let timer = 0;
  form.oninput = () => {
    clearTimeout(timer);
    const address = location.hash;
    timer = setTimeout(() => {
      if (location.hash !== address) return;
      const entries = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
      const own = (query = Object.fromEntries(entries.filter(([, value]) => value)));
      history.replaceState(null, "", href([route], query));
      search().catch((error) => own === query && showFailure(error));
    }, TYPING_PAUSE_MS);
  };
  form.onsubmit = (event) => event.preventDefault();

  await search().catch((error) => {
    if (!(error instanceof Refusal) || error.status !== 400) throw error;
    showFailure(error);
  });
  const title = sentence(route);
  const top = heading(title, [count, about && `. ${about}`], actions?.(filters));
  return { title, content: [top, form, results] };
}
