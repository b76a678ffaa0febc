// Files from the picker, the camera or a drop, sent one at a time.

import { sendPost } from "./api.js";
import { createElement, select, showMessage } from "./dom.js";

const NAME_OPTIONS = ["payee", "holder"];

export class Uploader {
  #pending = [];
  #options;

  /** `options` has `getMaxFileBytes()` and `handleRecorded(itemIds, isFirstOfSelection)`. */
  constructor(options) {
    this.#options = options;
    for (const [button, input] of [["#choose-files", "#files"], ["#take-photo", "#camera"]]) {
      select(button).addEventListener("click", () => select(input).click());
      select(input).addEventListener("change", ({ target }) => {
        this.#addFiles(target.files);
        target.value = "";
      });
    }
    for (const type of ["dragover", "dragleave", "drop"]) {
      document.addEventListener(type, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dragging", type === "dragover");
        if (type === "drop") this.#addFiles(event.dataTransfer.files);
      });
    }
    select("#upload-options").addEventListener("submit", (event) => event.preventDefault());
    const purpose = select("#upload-purpose");
    purpose.value = localStorage.getItem("purpose") ?? purpose.value;
    purpose.addEventListener("change", () => localStorage.setItem("purpose", purpose.value));
  }

  get pendingCount() {
    return this.#pending.length;
  }

  #addFiles(files) {
    const wasIdle = this.pendingCount === 0;
    const options = readOptions();
    this.#pending.push(...[...files].map((file, index) => ({ file, options, isFirst: index === 0 })));
    this.#showStatus();
    if (wasIdle) this.#sendPending();
  }

  async #sendPending() {
    while (this.pendingCount) {
      const { file, options, isFirst } = this.#pending[0];
      try {
        const { item_ids: itemIds, notices } = await sendPost("uploads", await this.#buildForm(file, options));
        for (const notice of notices) showNotice(file, notice);
        await this.#options.handleRecorded(itemIds, isFirst);
      } catch (error) {
        showNotice(file, error.message);
      }
      this.#pending.shift();
      this.#showStatus();
    }
  }

  /** An oversized or unreadable file is refused here, since `fetch` reports both as a lost connection. */
  async #buildForm(file, options) {
    const maxBytes = this.#options.getMaxFileBytes();
    if (file.size > maxBytes) throw new Error(`the file is over the limit of ${Math.round(maxBytes / 1e6)} MB`);
    const form = new FormData();
    form.append("file", new Blob([await file.arrayBuffer()]), file.name);
    for (const [name, value] of options) form.append(name, value);
    return form;
  }

  #showStatus() {
    select("#upload-status").textContent = this.pendingCount ? `Files to read: ${this.pendingCount}` : "";
  }
}

export function splitNames(text, separator) {
  return text
    .split(separator)
    .map((name) => name.trim())
    .filter(Boolean);
}

function readOptions() {
  return [...new FormData(select("#upload-options"))].flatMap(([name, value]) =>
    NAME_OPTIONS.includes(name) ? splitNames(value, "\n").map((text) => [name, text]) : [[name, value]],
  );
}

function showNotice(file, text) {
  const notice = createElement("li", {}, createElement("span", { textContent: `${file.name}: ${text}` }));
  notice.append(createElement("button", { textContent: "×", ariaLabel: "Dismiss", onclick: () => notice.remove() }));
  select("#notices").prepend(notice);
  showMessage(`${file.name}: ${text}`, { isError: true });
}
