// A table of one of the API's lists, with filters that live in the address.

import { download, getRows, isRefusal, literal } from "./api.js";
import { button, h } from "./dom.js";
import { countOf, number, sentence } from "./format.js";
import { currentAddress, rowsUnrolled, setQuery, unroll } from "./place.js";
import { heading, note, pastBanner, table } from "./widgets.js";

const ROWS_AT_ONCE = 100;
export const AT_FIELD = { name: "at", label: "As of", isDate: true };

/**
 * A field with `choices` (values and their labels) is a menu, and `negates` offers their opposites
 * too. One without takes text, or a date.
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string} [hint]
 * @property {string[][]} [choices]
 * @property {boolean} [negates]
 * @property {string[]} [suggestions]
 * @property {boolean} [isDate]
 */

/**
 * A menu of these values, each of which matches only itself.
 * @param {string} name @param {string} label @param {(string | null)[]} values
 * @returns {Field}
 */
export const menuOf = (name, label, values) => ({
  name,
  label,
  negates: true,
  choices: [...new Set(values)].map((value) => [literal(value), value ?? "unknown"]),
});

/** @param {Field} field @param {string} value */
function menu({ name, hint, choices = [], negates }, value) {
  const plain = [["", hint ?? "Any"], ...choices];
  const opposites = negates ? choices.map(([one, text]) => [`!${one}`, `not ${text}`]) : [];
  if (![...plain, ...opposites].some(([one]) => one === value)) {
    plain.push([value, value.replace(/,/g, ", ")]);
  }
  const option = (/** @type {string[]} */ [one, text]) =>
    h("option", { value: one, selected: one === value, "data-key": one }, text);
  const allBut = opposites.length > 0 && h("optgroup", { label: "All but" }, opposites.map(option));
  return h("select", { name }, plain.map(option), allBut);
}

/** @param {Field} field @param {string} value */
function control(field, value) {
  const { name, label, hint, choices, suggestions, isDate } = field;
  // A date's field cannot show the time or the age that an address may hold.
  const type = isDate && /^(\d{4}-\d\d-\d\d)?$/.test(value) ? "date" : "search";
  const list = suggestions && `${name}-suggestions`;
  const options = suggestions?.map((one) => h("option", { value: one }));
  return h(
    "label",
    { "data-key": name },
    label,
    choices ? menu(field, value) : h("input", { type, name, value, placeholder: hint, list }),
    options && h("datalist", { id: list }, options),
  );
}

/** @param {Field[]} fields @param {Query} query */
export function filterForm(fields, query) {
  // A filter from a shared address must not work unseen.
  const others = Object.keys(query).filter((name) => !fields.some((field) => field.name === name));
  const shown = [...fields, ...others.map((name) => ({ name, label: sentence(name) }))];
  const form = h(
    "form.filters",
    { role: "search", "aria-label": "Filters" },
    shown.map((field) => control(field, query[field.name] ?? "")),
  );
  form.oninput = form.onchange = ({ currentTarget }) => {
    const data = [...new FormData(/** @type {HTMLFormElement} */ (currentTarget))];
    const entries = data.map(([name, value]) => [name, String(value).trim()]);
    // While a year is being typed, it is 0002, 0020 and 0202.
    if (entries.some(([, value]) => /^0\d{3}-\d\d-\d\d$/.test(value))) return;
    const asked = currentAddress().query;
    if (entries.some(([name, value]) => value !== (asked[name] ?? ""))) {
      setQuery(Object.fromEntries(entries));
    }
  };
  form.onsubmit = (event) => event.preventDefault();
  return form;
}

/**
 * What was asked for, or else the collector's reason why that makes no sense.
 * @template Answer
 * @param {Promise<Answer>} answer
 */
export const orComplaint = (answer) =>
  answer.catch((/** @type {Error} */ error) => {
    if (!isRefusal(error, 400)) throw error;
    return h("p.note.error", { role: "alert" }, error.message);
  });

/**
 * By the filters in the address at the click, whatever is shown yet.
 * @param {string} label @param {string[]} path @param {Query} defaults
 */
export const downloadButton = (label, path, defaults = {}) =>
  button(label, () => {
    const { sort, ...filters } = currentAddress().query;
    return download(path[path.length - 1], path, { ...defaults, ...filters });
  });

/** @param {string} route @param {Query} defaults */
export const csvButton = (route, defaults = {}) =>
  downloadButton("Download CSV", [`${route}.csv`], { ...defaults, spreadsheet: "true" });

/**
 * @template Row
 * @param {object} list
 * @param {string[]} list.path Of the API.
 * @param {string} [list.title]
 * @param {string} list.noun
 * @param {import("./widgets.js").Columns<Row>} list.columns
 * @param {Field[] | Promise<Field[]>} list.fields
 * @param {Query} [list.defaults]
 * @param {Child} [list.about]
 * @param {Child} [list.actions]
 * @param {Child} [list.whenEmpty]
 * @param {Query} query
 * @returns {Promise<View>}
 */
export async function listing(list, query) {
  const { path, title = sentence(path[0]), noun, columns, defaults, about, actions } = list;
  const wanted = rowsUnrolled() ?? ROWS_AT_ONCE;
  const [fields, page] = await Promise.all([
    list.fields,
    orComplaint(getRows(path, { ...defaults, ...query }, wanted)),
  ]);
  /** @param {string} count @param {Child} results */
  const view = (count, results) => ({
    title,
    content: [
      heading(title, [h("span", { role: "status" }, count), about && [". ", about]], actions),
      pastBanner(query.at),
      filterForm(fields, query),
      h("section.card.results", {}, results),
    ],
  });
  if (page instanceof Element) return view("Not searched", page);
  const count = countOf(page.total, noun);
  if (page.total === 0) return view(count, note([`No ${noun}s to show. `, list.whenEmpty]));
  const rows = table(columns, page.items);
  if (page.next === null) return view(count, rows);
  const more = button("Show more", async () => unroll(wanted + ROWS_AT_ONCE));
  return view(`${number(page.items.length)} of ${count}`, [rows, more]);
}
