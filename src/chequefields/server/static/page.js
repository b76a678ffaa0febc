// Connects the queue, the uploads and the review, and handles the page-wide keys.

import { sendGet } from "./api.js";
import { createElement, reportErrors, select, showMessage } from "./dom.js";
import { QueueView } from "./queue.js";
import { Review, promptUser, showUser } from "./review.js";
import { Uploader } from "./uploads.js";
import { openZoom } from "./viewer.js";

const DOWNLOAD_URL_LIFETIME_MS = 60_000;

const tabId = sessionStorage.getItem("tab") ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
sessionStorage.setItem("tab", tabId);

const review = new Review({ tabId, getDay: () => queue.on, handleChange: () => queue.refresh() });
const queue = new QueueView({
  tabId,
  getOpenItemId: () => review.view.item?.id,
  openItem: reportErrors((itemId) => review.openItem(itemId)),
  handleRefresh: showIdleHeading,
});
const uploader = new Uploader({ getMaxFileBytes: () => queue.state?.max_file_bytes, handleRecorded });
const openNextItem = reportErrors(() => review.openNextItem());
const undo = reportErrors(() => review.undo());

function showIdleHeading({ counts }) {
  const isEmpty = Object.values(counts).every((count) => count === 0);
  const heading = counts.review ? `To review: ${counts.review}. Press Enter.` : "All done";
  select("#idle h2").textContent = isEmpty ? "No cheques yet" : heading;
}

/** A new cheque is opened only if the reviewer is not working in another. */
async function handleRecorded([itemId], isFirstOfSelection) {
  const isInUse = select("#item-body").contains(document.activeElement) || review.view.draftControls.length > 0;
  const isOpenable = itemId && isFirstOfSelection && !isInUse && !select("dialog[open]");
  if (itemId && isFirstOfSelection && !isOpenable) showMessage(`Added to the queue as item ${itemId}.`);
  if (isOpenable) await review.openItem(itemId);
  else queue.refresh();
}

function listUnsavedWork() {
  return [
    ...review.view.draftControls.map(({ data }) => `unsaved text in ${data.label}`),
    ...(review.isBusy ? ["a change that is still being saved"] : []),
    ...(uploader.pendingCount ? [`files still being read: ${uploader.pendingCount}`] : []),
  ];
}

async function downloadTable(format) {
  const omissions = listUnsavedWork();
  if (omissions.length && !confirm(`The download would leave out ${omissions.join("; ")}. Download anyway?`)) return;
  const href = URL.createObjectURL(await (await sendGet("export", { format, on: queue.on })).blob());
  createElement("a", { href, download: `cheques.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_URL_LIFETIME_MS);
}

function getShortcut({ altKey, ctrlKey, metaKey, shiftKey, code, key, target }) {
  if (altKey) return ctrlKey ? null : { KeyN: openNextItem, KeyZ: () => openZoom(null) }[code];
  // In unsaved text, and in inputs outside the item, Ctrl+Z stays the browser's own.
  const isEditing = target.matches(".draft input, form :is(input, textarea)");
  if ((ctrlKey || metaKey) && !shiftKey && code === "KeyZ" && !isEditing) return undo;
  if (key === "Enter" && target.matches("body, #idle")) return review.advance;
  return null;
}

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault(); // A held key would skip cheques.
  const shortcut = event.repeat || select("dialog[open]") ? null : getShortcut(event);
  if (!shortcut) return;
  event.preventDefault();
  shortcut();
});
addEventListener("beforeunload", (event) => {
  if (listUnsavedWork().length) event.preventDefault();
});
select("#undo").addEventListener("click", undo);
select("#next-item").addEventListener("click", openNextItem);
select("#change-user").addEventListener("click", promptUser);
select("#item-purpose").addEventListener(
  "change",
  reportErrors(({ target }) => review.saveChange("setting", "purpose", target.value)),
);
for (const button of document.querySelectorAll("[data-status]")) {
  button.addEventListener("click", reportErrors(() => review.saveChange("status", "status", button.dataset.status)));
}
for (const button of document.querySelectorAll("[data-format]")) {
  button.addEventListener("click", reportErrors(() => downloadTable(button.dataset.format)));
}

showUser();
const linkedItemId = Number(location.hash.slice(1));
if (linkedItemId) await reportErrors(() => review.openItem(linkedItemId))();
if (!review.view.item) await openNextItem();
queue.pollForever();
