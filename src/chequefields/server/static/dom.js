// DOM helpers. Text always enters the page as `textContent`, never as markup.

export const select = (selector) => document.querySelector(selector);

export function createElement(tagName, properties, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

export function cloneTemplate(id) {
  return document.getElementById(id).content.firstElementChild.cloneNode(true);
}

export function createListItems(texts, className = "") {
  return texts.map((textContent) => createElement("li", { textContent, className }));
}

export function showMessage(text, { isError = false } = {}) {
  Object.assign(select("#message"), { textContent: text, className: isError ? "error" : "" });
}

/** Wrap an event handler so that its error is shown in the footer. */
export function reportErrors(handler) {
  return async (...parameters) => {
    try {
      await handler(...parameters);
    } catch (error) {
      showMessage(error.message, { isError: true });
    }
  };
}

/** Show a dialog that has one input, and resolve to its text, or to null if the dialog is cancelled. */
export function promptText(dialog, { value = "", error = "" } = {}) {
  const input = dialog.querySelector("input");
  const { promise, resolve } = Promise.withResolvers();
  input.value = value;
  dialog.querySelector(".error").textContent = error;
  dialog.onsubmit = () => resolve(input.value.trim());
  dialog.oncancel = () => resolve(null);
  dialog.showModal();
  input.select();
  return promise;
}
