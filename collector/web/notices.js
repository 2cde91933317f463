// What stands in for a view: a request for the token, a failure, or a fleet without nodes.

import { get, isRefusal, token } from "./api.js";
import { button, h } from "./dom.js";
import { capitalised } from "./format.js";
import { refresh } from "./place.js";
import { code, link, tokenField } from "./widgets.js";

/** @param {string} title @param {Child[]} content @returns {View} */
const notice = (title, ...content) => ({
  title,
  content: h("section.card.notice", { "data-key": title }, h("h1", {}, title), content),
});

export function signIn() {
  const wasRefused = token.get() !== null;
  token.forget();
  const form = h("form.filters", {}, tokenField("Read or admin token"), h("button.primary", {}, "Sign in"));
  form.onsubmit = (event) => {
    event.preventDefault();
    const shown = /** @type {HTMLFormElement} */ (event.currentTarget);
    token.set(String(new FormData(shown).get("token")).trim());
    shown.reset();
    refresh();
  };
  return notice(
    "Sign in",
    h("p", {}, "This collector asks for a token from its ", code("read_token_file"), "."),
    form,
    wasRefused && h("p.error", { role: "alert" }, "That token was refused."),
  );
}

/** @param {Error} error */
export function failure(error) {
  const isFinal = isRefusal(error, 400, 404);
  return notice(
    isRefusal(error, 404) ? "Not found" : "That did not work",
    h("p", { role: "alert" }, `${capitalised(error.message)}.`),
    isFinal ? link("Back to the overview", [], { at: "" }) : button("Try again", async () => void refresh()),
  );
}

// For each way in which nodes prove who they are: lines for the agent, and flags for curl.
const CREDENTIALS = {
  open: ["", ""],
  token: ["\n    token_file: /etc/gpuinv/token", ' -H "Authorization: Bearer $(cat /etc/gpuinv/token)"'],
  certificate: [
    "\n    cert_file: /etc/gpuinv/node.pem\n    key_file: /etc/gpuinv/node.key",
    " --cert /etc/gpuinv/node.pem --key /etc/gpuinv/node.key",
  ],
};

export async function emptyFleet() {
  /** @type {Access} */
  const { reporting } = await get(["access"]);
  const [lines, flags] = CREDENTIALS[reporting];
  const url = new URL("api/v1/inventories", location.href).href;
  const config = `collectors:\n  - url: ${url}${lines}`;
  const step = (/** @type {Child} */ text, /** @type {string} */ command) => [
    h("p", {}, text),
    h("pre", { tabindex: 0 }, command),
  ];
  return notice(
    "Connect the first node",
    step(
      ["No node has reported yet. On one, add this to ", code("/etc/gpuinv/config.yaml")],
      config,
    ),
    reporting === "token" &&
      h("p", {}, "put a token of the collector's ", code("write_token_file"), " into that file,"),
    step("and start its agent:", "systemctl enable --now gpuinv-agent"),
    step("Or send one report by hand:", `gpuinv --json | curl${flags} --data-binary @- ${url}`),
    h(
      "p.quiet",
      {},
      "Other machines reach this collector only if its ",
      code("--listen"),
      " address is not loopback. This page keeps looking.",
    ),
  );
}
