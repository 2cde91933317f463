// What stands in for a view: a request for the token, a failure, or a fleet without nodes.

import { Refusal, token } from "./api.js";
import { button, h } from "./dom.js";
import { sentence } from "./format.js";
import { code, link } from "./widgets.js";

/** @param {string} title @param {Child[]} content @returns {View} */
const notice = (title, ...content) => ({
  title,
  content: h("section.card.notice", {}, h("h1", {}, title), content),
});

/** @param {() => void} retry */
export function signIn(retry) {
  const wasRefused = token.get() !== null;
  token.forget();
  const input = h("input", {
    type: "password",
    autocomplete: "current-password",
    pattern: " *[!-~]+ *",
    required: true,
    autofocus: true,
  });
  const form = h("form.filters", {}, h("label", {}, "Read token", input));
  form.append(h("button.primary", {}, "Sign in"));
  form.onsubmit = (event) => {
    event.preventDefault();
    token.set(input.value.trim());
    retry();
  };
  return notice(
    "Sign in",
    h("p", {}, "This collector asks for a token from its ", code("read_token_file"), "."),
    form,
    wasRefused && h("p.error", { role: "alert" }, "That token was refused."),
  );
}

/** @param {Error} error @param {() => void} retry */
export function failure(error, retry) {
  const isMissing = error instanceof Refusal && error.status === 404;
  return notice(
    isMissing ? "Not found" : "That did not work",
    h("p", { role: "alert" }, `${sentence(error.message[0])}${error.message.slice(1)}.`),
    isMissing ? link("Back to the overview", []) : button("Try again", async () => retry()),
  );
}

export function emptyFleet() {
  const url = new URL("api/v1/inventories", location.href).href;
  const config = `collectors:\n  - url: ${url}\n    # token_file: /etc/gpuinv/token`;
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
    step("and start its agent:", "systemctl enable --now gpuinv-agent"),
    step("Or send one report by hand:", `gpuinv --json | curl --data-binary @- ${url}`),
    h(
      "p.quiet",
      {},
      "Other machines reach this collector only if its ",
      code("--listen"),
      " address is not loopback. This page looks again every 30 seconds.",
    ),
  );
}
