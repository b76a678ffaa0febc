// The inputs of one item. Only Enter, an answer key or a button saves: leaving an input never does.

import { cloneTemplate } from "./dom.js";
import { drawCrop, highlightBox } from "./viewer.js";

const STATE_LABELS = { read: "read", unsure: "unsure", empty: "blank", missing: "not found", invalid: "no such day" };
const ANSWER_KEYS = { y: true, n: false };

/**
 * One entry of an item's `controls`.
 * `actions.save(control, value)` stores an answer or rejects; `actions.advance()` moves to the next question.
 */
class Control {
  constructor(templateId, data, actions) {
    this.element = cloneTemplate(templateId);
    this.actions = actions;
    this.data = data;
    Object.assign(this.element.dataset, { kind: data.kind, name: data.name });
    this.element.addEventListener("focusin", () => highlightBox(this.data.box));
    const canvas = this.element.querySelector("canvas");
    canvas.ariaLabel = `${data.label}, on the cheque`;
    drawCrop(canvas, data.box);
  }

  get hasDraft() {
    return false;
  }

  update(data, stateLabel) {
    this.data = data;
    this.element.classList.toggle("open", Boolean(data.is_open));
    this.element.querySelector(".name").textContent = data.label;
    this.element.querySelector(".state").textContent = stateLabel ?? "";
  }

  showError(text) {
    this.element.querySelector(".error").textContent = text;
  }

  async save(value) {
    this.showError("");
    try {
      await this.actions.save(this, value);
    } catch (error) {
      this.showError(`Not saved: ${error.message}`);
    }
  }

  focus() {
    this.element.scrollIntoView({ block: "nearest" });
  }

  discardDraft() {}
}

export class TextControl extends Control {
  constructor(data, actions) {
    super("text-control", data, actions);
    this.input = this.element.querySelector("input");
    this.input.value = data.text;
    this.input.addEventListener("input", () => this.update(this.data));
    this.input.addEventListener("keydown", (event) => this.handleKey(event));
    for (const button of this.element.querySelectorAll("button")) {
      button.hidden = data.kind !== "field" || (button.dataset.value === "invalid" && data.name !== "date");
      button.addEventListener("click", () => this.save(button.dataset.value));
    }
  }

  get hasDraft() {
    return this.input.value !== this.data.text;
  }

  update(data) {
    if (!this.hasDraft && data.text !== this.data.text) this.input.value = data.text;
    const hasDraft = this.input.value !== data.text;
    const state = data.is_confirmed && data.state === "read" ? "confirmed" : STATE_LABELS[data.state];
    super.update(data, hasDraft ? "not saved: press Enter" : state);
    this.element.classList.toggle("draft", hasDraft);
    this.element.dataset.state = data.state ?? "";
  }

  discardDraft() {
    this.input.value = this.data.text;
    this.showError("");
    this.update(this.data);
  }

  focus() {
    this.input.focus({ preventScroll: true });
    this.input.select();
    super.focus();
  }

  handleKey(event) {
    const isField = this.data.kind === "field";
    if (event.key === "Escape") this.discardDraft();
    if (event.repeat || event.isComposing) return; // A held key would confirm guesses unseen.
    if (event.altKey && event.code === "KeyB" && isField) {
      event.preventDefault();
      this.save("");
    } else if (event.key === "Enter") {
      event.preventDefault();
      const isEmptyField = isField && !this.input.value.trim();
      const isSettled = !isField || this.data.is_confirmed || isEmptyField;
      if (isEmptyField && (this.hasDraft || this.data.is_open)) this.showError("Type the value, or choose Blank.");
      else if (!this.hasDraft && isSettled) this.actions.advance();
      else this.save(this.input.value);
    }
  }
}

export class ChoiceControl extends Control {
  constructor(data, actions) {
    super("choice-control", data, actions);
    this.element.addEventListener("keydown", (event) => this.handleKey(event));
    for (const button of this.element.querySelectorAll("button")) {
      button.addEventListener("click", () => this.save(button.dataset.value === "true"));
    }
  }

  update(data) {
    const state = data.value === null ? "unsure" : data.is_confirmed ? "confirmed" : "";
    super.update(data, state);
    this.element.ariaLabel = data.label;
    for (const button of this.element.querySelectorAll("button")) {
      button.ariaPressed = button.dataset.value === String(data.value);
    }
  }

  focus() {
    this.element.focus({ preventScroll: true });
    super.focus();
  }

  handleKey(event) {
    if (event.repeat || event.altKey || event.ctrlKey || event.metaKey) return;
    const answer = ANSWER_KEYS[event.key.toLowerCase()];
    if (answer !== undefined) {
      this.save(answer);
    } else if (event.key === "Enter" && event.target === this.element) {
      event.preventDefault();
      if (this.data.is_open) this.showError("Press Y or N.");
      else this.actions.advance();
    }
  }
}
