// Loads the page, and says so if that fails. It imports nothing beforehand, so that it runs even if nothing else arrives.

const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} cause */
function fail(cause) {
  part("starting-title").textContent = "Could not open your memories";
  part("starting-note").textContent = cause;
  part("starting-progress").hidden = part("patience").hidden = true;
  Object.assign(part("retry"), { hidden: false, onclick: () => location.reload() });
}

import("./main.js").then(
  ({ start }) => start().catch((error) => fail(error.message)),
  () => fail("A part of the page did not arrive. Check the connection."),
);
