import { find } from "./dom.js";
import { sentence } from "./wording.js";

for (const closer of document.querySelectorAll("dialog [data-close]")) {
  closer.addEventListener("click", () => closer.closest("dialog")?.close());
}

/**
 * Shows a dialog's form until `submit` succeeds or the person gives up. A failure is shown in the
 * form, which keeps what they typed.
 * @template T
 * @param {string} selector
 * @param {() => Promise<T>} submit
 * @param {string} [problem] shown from the start
 * @returns {Promise<T | undefined>}
 */
export function runDialog(selector, submit, problem) {
  const dialog = find(selector, HTMLDialogElement);
  const confirm = find(`${selector} [type=submit]`, HTMLButtonElement);
  const alert = find(`${selector} .error`);
  const report = (/** @type {string} */ message) => Object.assign(alert, { textContent: message, hidden: !message });
  report(problem ?? "");

  return new Promise((resolve) => {
    let busy = false;
    // The `close` of an earlier showing can arrive after this one has opened.
    dialog.onclose = () => {
      if (!dialog.open && !busy) resolve(undefined);
    };
    find(`${selector} form`).onsubmit = async (event) => {
      event.preventDefault();
      if (busy) return;
      busy = true;
      confirm.ariaDisabled = "true";
      try {
        const result = await submit();
        dialog.close();
        resolve(result);
      } catch (error) {
        report(sentence(error));
        if (!dialog.open) dialog.showModal();
      } finally {
        busy = false;
        confirm.ariaDisabled = null;
      }
    };
    dialog.showModal();
  });
}
