// The open item: its verdict, controls, settings and history.

import { ChoiceControl, TextControl } from "./controls.js";
import { createListItems, select } from "./dom.js";
import { showKycSummary } from "./kyc.js";
import { showImage } from "./viewer.js";

export const NAME_SEPARATOR = ";";
const CONTROL_CLASSES = { field: TextControl, setting: TextControl, attribute: ChoiceControl, check: ChoiceControl };

export class ItemView {
  /** The item as the service last sent it, or null. */
  item = null;
  #controls = new Map();
  #actions;

  /** See `Control` for `actions`. */
  constructor(actions) {
    this.#actions = actions;
  }

  get draftControls() {
    return [...this.#controls.values()].filter((control) => control.hasDraft);
  }

  /** Replace the open item. Its open questions are placed first, and then no control moves. */
  open(item, image) {
    this.close();
    select("#item").hidden = false;
    showImage(image);
    this.update({ ...item, controls: item.controls.toSorted((a, b) => b.is_open - a.is_open) });
    select("#item-body").scrollTop = 0;
    scrollTo(0, 0);
  }

  close() {
    this.item = null;
    this.#updateControls([]);
    select("#item").hidden = true;
  }

  /** Show a newer state of the open item. Unsaved text is kept. */
  update(item) {
    this.item = item;
    Object.assign(select("#item").dataset, { id: item.id, queue: item.queue });
    select("#item .badge").textContent = item.queue;
    const purpose = item.purpose === "kyc" ? "KYC" : "Payment";
    const titleParts = [`Item ${item.id}`, item.title, item.bank, `${purpose} on ${item.on}`];
    select("#item .title").textContent = titleParts.filter(Boolean).join(" · ");
    // An open question explains its own unknown checks.
    const unknown = item.controls.some((control) => control.is_open) ? item.retake_reasons : item.checks.unknown;
    select("#problems").replaceChildren(
      ...createListItems(item.checks.failed, "failed"),
      ...createListItems(item.purpose === "kyc" ? [] : unknown, "unknown"),
    );
    select("#passed ul").replaceChildren(...createListItems(item.checks.passed));
    select("#log ul").replaceChildren(...createListItems(item.log.length ? item.log : ["No corrections."]));
    select("#item-purpose").value = item.purpose;
    for (const button of document.querySelectorAll("[data-status]")) {
      button.hidden = (button.dataset.status === "active") === (item.status === "active");
    }
    showKycSummary(item);
    this.#updateControls([...item.controls, ...describeSettings(item)]);
  }

  /** Focus the first control that has unsaved text or an open question. Return whether there is one. */
  focusOpenControl() {
    const control = this.draftControls[0] ?? [...this.#controls.values()].find(({ data }) => data.is_open);
    control?.focus();
    return Boolean(control);
  }

  focusControl({ kind, name }) {
    const control = this.#controls.get(getKey({ kind, name }));
    control?.focus();
    return Boolean(control);
  }

  #updateControls(entries) {
    const entriesByKey = new Map(entries.map((data) => [getKey(data), data]));
    for (const [key, control] of this.#controls) {
      if (entriesByKey.has(key)) continue;
      control.element.remove();
      this.#controls.delete(key);
    }
    for (const [key, data] of entriesByKey) {
      if (!this.#controls.has(key)) this.#controls.set(key, this.#createControl(data));
      this.#controls.get(key).update(data);
    }
  }

  #createControl(data) {
    const control = new CONTROL_CLASSES[data.kind](data, this.#actions);
    select(data.kind === "setting" ? "#settings" : "#controls").append(control.element);
    return control;
  }
}

function getKey({ kind, name }) {
  return `${kind} ${name}`;
}

function describeSettings(item) {
  const describe = (name, label, text) => ({ kind: "setting", name, label, text, box: null });
  return [
    describe("on", "Presented on", item.on),
    describe("payee", "Expected payee", item.payee.join(`${NAME_SEPARATOR} `)),
    describe("holder", "Expected holder", item.holder.join(`${NAME_SEPARATOR} `)),
  ];
}
