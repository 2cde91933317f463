// What an admin does on the page. Each asks first, and for an admin's token where one is needed.

import { change, get, token } from "./api.js";
import { button, h } from "./dom.js";
import { capitalised, moment } from "./format.js";
import { refresh } from "./place.js";
import { code, placeOf, tokenField } from "./widgets.js";

/**
 * @typedef {object} Deed
 * @property {string} verb
 * @property {string} title
 * @property {Child} about
 * @property {Child} [fields]
 * @property {string} method
 * @property {string[]} path
 * @property {(values: Query) => object} [body]
 */

/** @param {Deed} deed */
async function confirm({ verb, title, about, fields, method, path, body }) {
  /** @type {Access} */
  const { managing, admin } = await get(["access"]);
  const dialog = h("dialog.card", { "aria-label": title });
  const trouble = h("p.error", { role: "alert" });
  const submit = h("button.primary", { disabled: managing === "nobody" }, verb);
  const form = h(
    "form",
    {},
    h("h2", {}, title),
    h("p.quiet", {}, about),
    managing === "nobody"
      ? h("p", {}, "This needs an admin, and the collector has no ", code("admin_token_file"), ".")
      : [fields, managing === "token" && !admin && tokenField("Admin token")],
    trouble,
    h("div.actions", {}, submit, button("Cancel", async () => dialog.close())),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    const values = /** @type {Query} */ (Object.fromEntries(new FormData(form)));
    const bearer = values.token?.trim() ?? token.get();
    submit.disabled = true;
    try {
      await change(method, path, body?.(values), bearer);
      if (bearer) token.set(bearer);
      dialog.close();
      refresh();
    } catch (error) {
      trouble.textContent = `${capitalised(/** @type {Error} */ (error).message.split(", as ")[0])}.`;
      submit.disabled = false;
    }
  };
  dialog.onclose = () => dialog.remove();
  dialog.append(form);
  document.body.appendChild(dialog).showModal();
}

/** @param {string} label @param {() => Deed} deed */
const deedButton = (label, deed) => button(label, () => confirm(deed()));

/**
 * For a node, one of its cards, or one finding.
 * @param {{node: string, device?: string | null, code?: string} & Place} scope
 */
export const acknowledgeButton = ({ node, device, code: finding, ...place }) =>
  deedButton("Acknowledge", () => ({
    verb: "Acknowledge",
    title: `Acknowledge ${[node, device && (placeOf(place) ?? device), finding].filter(Boolean).join(", ")}`,
    about:
      "What is wrong now leaves “Needs attention” and the messages, and keeps its state. A new " +
      "fault is not covered. On a node without a fault, this covers its next silence.",
    fields: [
      h("label", {}, "Note", h("input", { name: "note", required: true, maxlength: 250, placeholder: "Such as a ticket" })),
      h("label", {}, "Its last day (UTC); without one, it lasts until that is over", h("input", { name: "until", type: "date" })),
    ],
    method: "POST",
    path: ["acknowledgements"],
    body: ({ note, until }) => ({ node, device, code: finding, note, until }),
  }));

/** @param {Acknowledgement} acknowledgement */
export const acknowledgementNote = ({ by, until, note }) =>
  h("small.below", {}, `Acknowledged by ${by}${until ? ` until ${moment(until)}` : ""}: ${note}`);

/** @param {Acknowledgement} acknowledgement */
export const withdrawButton = ({ id, by, note }) =>
  deedButton("Withdraw", () => ({
    verb: "Withdraw",
    title: `Withdraw the acknowledgement by ${by}`,
    about: `“${note}” What it covers will need attention again.`,
    method: "DELETE",
    path: ["acknowledgements", String(id)],
  }));

/** @param {string} node */
export const retireButton = (node) =>
  deedButton("Retire", () => ({
    verb: "Retire",
    title: `Retire ${node}`,
    about: "It leaves the fleet and Slurm's files, and keeps its past. It is back with its next report.",
    method: "DELETE",
    path: ["nodes", node],
  }));

/** @param {string} node @param {string} device */
export const dismissButton = (node, device) =>
  deedButton("Meant to be gone", () => ({
    verb: "Let it go",
    title: `This card is meant to be gone from ${node}`,
    about: "Its incidents end as removed, and the node is judged without it.",
    method: "DELETE",
    path: ["nodes", node, "devices", device],
  }));
