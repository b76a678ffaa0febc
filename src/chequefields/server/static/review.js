// The review workflow: which item is open, saving answers, undo, and moving to the next open question.

import { getJson, sendPost } from "./api.js";
import { promptText, reportErrors, select, showMessage } from "./dom.js";
import { ItemView, NAME_SEPARATOR } from "./item.js";
import { splitNames } from "./uploads.js";
import { loadImage } from "./viewer.js";

export class Review {
  /** Move to the next open question, in this item or another. */
  advance = reportErrors(() => this.#runExclusively(() => this.#advance()));
  view = new ItemView({
    save: (control, value) => this.#runExclusively(() => this.#saveControl(control, value)),
    advance: this.advance,
  });
  /** Whether a request that may change the open item is in progress. */
  isBusy = false;
  /** This tab's corrections, latest last, each with the revision from which it can be undone. */
  #undoStack = [];
  #options;

  /** `options` has `tabId`, `getDay()` and `handleChange()`. */
  constructor(options) {
    this.#options = options;
  }

  openItem(itemId) {
    return this.#runExclusively(async () => {
      if (this.#confirmDiscard()) await this.#show(await getJson(`items/${itemId}`));
    });
  }

  openNextItem() {
    return this.#runExclusively(async () => {
      if (this.#confirmDiscard()) await this.#showNext();
    });
  }

  /** Save a change that has no text control: the purpose or the status. */
  saveChange(kind, name, value) {
    return this.#runExclusively(async () => {
      await this.#correct({ kind, name, value });
      select("#next-item").focus();
    });
  }

  /** Undo this tab's latest correction, on whichever item it was; without one, the open item's latest. */
  undo() {
    return this.#runExclusively(async () => {
      const entry = this.#undoStack.at(-1) ?? this.view.item;
      if (!entry) throw new Error("There is nothing to undo.");
      if (entry.id !== this.view.item?.id) {
        if (!this.#confirmDiscard()) return;
        await this.#show(await getJson(`items/${entry.id}`));
      }
      this.#undoStack.pop();
      const item = await this.#post("undo", { revision: entry.revision });
      const previous = this.#undoStack.findLast(({ id }) => id === item.id);
      if (previous && previous.revision === entry.baseRevision) previous.revision = item.revision;
      showMessage(`Item ${item.id}: ${item.log.at(-1)}`);
      if (!this.view.focusControl(entry)) this.#focusOpenQuestion();
    });
  }

  /** Ignore an action while another is in progress, so that a repeated key cannot answer an unseen question. */
  async #runExclusively(action) {
    if (this.isBusy) return;
    this.isBusy = true;
    select("main").ariaBusy = true;
    try {
      await action();
    } finally {
      this.isBusy = false;
      select("main").ariaBusy = false;
      this.#options.handleChange();
    }
  }

  async #saveControl(control, text) {
    const { kind, name } = control.data;
    const value = kind === "setting" && name !== "on" ? splitNames(text, NAME_SEPARATOR) : text;
    const previousQueue = this.view.item.queue;
    const item = await this.#correct({ kind, name, value });
    control.discardDraft();
    // A failure may come from a typing error, so it stays on screen until the reviewer moves on.
    const hasJustFailed = item.queue === "fail" && previousQueue !== "fail";
    if (hasJustFailed) this.#focusNextButton();
    else if (previousQueue === "review" && kind !== "setting" && item.purpose !== "kyc") await this.#advance();
    else this.#focusOpenQuestion();
  }

  async #correct(change) {
    const baseRevision = this.view.item.revision;
    const item = await this.#post("corrections", { ...change, revision: baseRevision });
    this.#undoStack.push({ kind: change.kind, name: change.name, id: item.id, revision: item.revision, baseRevision });
    showMessage(`Item ${item.id} saved: ${item.queue}.`);
    return item;
  }

  async #post(action, body) {
    const path = `items/${this.view.item.id}`;
    try {
      this.view.update(await sendPost(`${path}/${action}`, { ...body, user: await getUser() }));
      return this.view.item;
    } catch (error) {
      if (error.code !== "conflict") {
        this.view.update(this.view.item); // Resets the purpose selector.
        throw error;
      }
      const knownLogLength = this.view.item.log.length;
      this.view.update(await getJson(path));
      const changes = this.view.item.log.slice(knownLogLength).join("; ") || "see its history";
      throw new Error(`this cheque was changed in the meantime (${changes}). Check it, and repeat your change.`);
    }
  }

  async #advance() {
    if (!this.view.focusOpenControl()) await this.#showNext();
  }

  async #showNext() {
    const { tabId, getDay } = this.#options;
    const item = await getJson("next", { tab: tabId, after: this.view.item?.id, on: getDay() });
    if (item) return this.#show(item);
    this.view.close();
    history.replaceState(null, "", location.pathname);
    select("#idle").hidden = false;
    select("#idle").focus();
  }

  /** The image is loaded first, so that no question can be answered before it is visible. */
  async #show(item) {
    const image = await loadImage(item.id);
    select("#idle").hidden = true;
    this.view.open(item, image);
    history.replaceState(null, "", `#${item.id}`);
    // Focusing an input would scroll the account details off a phone's screen.
    if (item.purpose === "kyc" && matchMedia("(width < 60rem)").matches) return;
    this.#focusOpenQuestion();
  }

  #focusOpenQuestion() {
    if (!this.view.focusOpenControl()) this.#focusNextButton();
  }

  #focusNextButton() {
    select("#item-body").scrollTop = 0;
    select("#next-item").focus();
  }

  #confirmDiscard() {
    const labels = this.view.draftControls.map(({ data }) => data.label);
    return labels.length === 0 || confirm(`Discard the unsaved text in: ${labels.join(", ")}?`);
  }
}

export async function promptUser() {
  const user = await promptText(select("#user-dialog"), { value: localStorage.getItem("user") ?? "" });
  if (user) localStorage.setItem("user", user);
  showUser();
  return user;
}

export function showUser() {
  select("#change-user").textContent = localStorage.getItem("user") ?? "Your name";
}

async function getUser() {
  const user = localStorage.getItem("user") ?? (await promptUser());
  if (!user) throw new Error("a correction needs your name.");
  return user;
}
