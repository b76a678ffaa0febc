// The account details that lead a cheque judged for KYC, or the reason why they cannot be used.

import { createElement, createListItems, reportErrors, select, showMessage } from "./dom.js";

const REQUIRED_FIELDS = ["acno", "ifsc", "micr"];
const DEFAULT_RETAKE_REASON = "Photograph the whole cheque, flat, in focus and in even light.";

export function showKycSummary(item) {
  select("#kyc").hidden = item.purpose !== "kyc";
  if (item.purpose !== "kyc") return;
  const fields = Object.fromEntries(item.controls.map((control) => [control.name, control]));
  const bank = { label: "Bank", text: item.bank ?? "", state: item.bank ? "read" : "missing" };
  select("#kyc dl").replaceChildren(...[fields.acno, fields.ifsc, bank, fields.holder].map(createDetail));

  const needsRetake = REQUIRED_FIELDS.some((name) => fields[name].state !== "read");
  const retakeReasons = item.retake_reasons.length ? item.retake_reasons : [DEFAULT_RETAKE_REASON];
  const reasons = needsRetake ? retakeReasons : [...item.checks.failed, ...item.checks.unknown];
  select("#retake").hidden = reasons.length === 0;
  select("#retake h3").textContent = needsRetake ? "Retake the photo" : "Not accepted";
  select("#retake ul").replaceChildren(...createListItems(reasons));
}

/** Only a value that was read or confirmed can be copied. */
function createDetail({ label, text, state }) {
  const value = createElement("dd", { textContent: text });
  const detail = createElement("div", {}, createElement("dt", { textContent: label }), value);
  if (state === "read") {
    const onclick = reportErrors(() => copyText(value, label));
    detail.append(createElement("button", { textContent: "Copy", ariaLabel: `Copy ${label}`, onclick }));
  } else {
    Object.assign(value, { textContent: text ? `Not confirmed: ${text}` : "Not read", className: "unknown" });
  }
  return detail;
}

async function copyText(element, label) {
  getSelection().selectAllChildren(element);
  // The Clipboard API is missing when a phone reaches the service over plain HTTP.
  if (navigator.clipboard) await navigator.clipboard.writeText(element.textContent);
  else if (!document.execCommand("copy")) throw new Error("Copy the selected text by hand.");
  showMessage(`${label} copied.`);
}
