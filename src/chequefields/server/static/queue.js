// The queue: counts, filters and one page of entries. Refreshing it never touches the open item.

import { getJson, sleep } from "./api.js";
import { createElement, select } from "./dom.js";

const POLL_SECONDS = 3;

export class QueueView {
  /** The presentation date of the filter, as typed; empty for every day. */
  on = "";
  /** The service's latest response. */
  state = null;
  #number = "";
  #queue = "review";
  /** The id after which each page up to the current one starts. */
  #cursors = [0];
  #requestCount = 0;
  #renderedJson = "";
  #options;

  /** `options` has `tabId`, `getOpenItemId()`, `openItem(id)` and `handleRefresh(state)`. */
  constructor(options) {
    this.#options = options;
    select("#filters").addEventListener("submit", (event) => {
      event.preventDefault();
      const { on, number } = event.target.elements;
      [this.on, this.#number] = [on.value.trim(), number.value.replaceAll(" ", "")];
      this.#selectQueue(this.#number ? "all" : this.#queue);
    });
    select("#previous-page").addEventListener("click", () => this.#showPage(this.#cursors.slice(0, -1)));
    select("#next-page").addEventListener("click", () => {
      this.#showPage([...new Set([...this.#cursors, this.state.entries.at(-1).id])]);
    });
  }

  async pollForever() {
    for (;;) {
      await sleep(POLL_SECONDS);
      await this.refresh();
    }
  }

  async refresh() {
    const requestNumber = ++this.#requestCount;
    try {
      const state = await getJson("queue", {
        queue: this.#queue === "all" ? null : this.#queue,
        on: this.on,
        number: this.#number,
        after: this.#cursors.at(-1),
        tab: this.#options.tabId,
        open_item: this.#options.getOpenItemId(),
      });
      if (requestNumber !== this.#requestCount) return;
      this.state = state;
      select("#queue-error").textContent = "";
      this.#render();
      this.#options.handleRefresh(state);
    } catch (error) {
      select("#queue-error").textContent = error.message;
    }
  }

  #selectQueue(queue) {
    this.#queue = queue;
    this.#showPage([0]);
  }

  #showPage(cursors) {
    this.#cursors = cursors.length ? cursors : [0];
    this.refresh();
  }

  #render() {
    const json = JSON.stringify([this.state, this.#queue, this.#cursors, this.#options.getOpenItemId()]);
    if (json === this.#renderedJson) return;
    this.#renderedJson = json;
    const { counts, entries, has_more: hasMore, path } = this.state;
    const focusedId = document.activeElement.id;
    const total = Object.values(counts).reduce((sum, count) => sum + count);
    select("#queues").replaceChildren(...Object.entries({ ...counts, all: total }).map((e) => this.#createTab(...e)));
    select("#entries").replaceChildren(...entries.map((entry) => this.#createEntry(entry)));
    select("#previous-page").disabled = this.#cursors.length === 1;
    select("#next-page").disabled = !hasMore;
    select("#storage").textContent = path
      ? `Cheques, images and corrections are stored in ${path}`
      : "Nothing is kept after the service stops.";
    if (document.activeElement === document.body) document.getElementById(focusedId)?.focus();
  }

  #createTab(queue, count) {
    return createElement("button", {
      id: `queue-${queue}`,
      textContent: `${queue} ${count.toLocaleString("en-IN")}`,
      ariaPressed: queue === this.#queue,
      onclick: () => this.#selectQueue(queue),
    });
  }

  #createEntry({ id, queue, title, on, summary }) {
    const button = createElement(
      "button",
      { id: `entry-${id}`, ariaCurrent: id === this.#options.getOpenItemId(), title },
      createElement("span", { className: "title", textContent: `${id} · ${title}` }),
      createElement("span", { className: "badge", textContent: queue }),
      createElement("span", { className: "muted", textContent: on }),
      createElement("span", { textContent: summary }),
    );
    button.dataset.queue = queue;
    button.addEventListener("click", () => this.#options.openItem(id));
    return createElement("li", {}, button);
  }
}
