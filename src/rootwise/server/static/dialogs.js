// The one dialog and the one notice, both always in view.

import { byId, el, fill, icon } from "./dom.js";

const NOTICE_MS = 6000;
let noticeTimer;

// A failure stays until it is dismissed.
export function notify(text, { failed } = {}) {
  clearTimeout(noticeTimer);
  const clear = () => fill(byId("notice"));
  if (!text) return clear();
  const dismiss = el("button.quiet", { "aria-label": "Dismiss", onclick: clear }, icon("close"));
  fill(byId("notice"), el(failed ? "div.failed" : "div", {}, el("span", {}, text), dismiss));
  if (!failed) noticeTimer = setTimeout(clear, NOTICE_MS);
}

// Marks a button as busy while its work runs, and ignores a second press.
export async function whileBusy(button, work, onError = (error) => notify(error.message, { failed: true })) {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    onError(error);
  } finally {
    button.ariaBusy = null;
  }
}

export const action = (spec, label, work, attributes = {}) =>
  el(spec, { type: "button", ...attributes, onclick: (event) => whileBusy(event.currentTarget, work) }, label);

export const closeDialog = () => byId("dialog").close();

// It stays open until `work` succeeds, so a failure loses nothing that was typed.
export function dialog({ title, content, confirm, danger, work }) {
  const box = byId("dialog");
  const problem = el("p.problem", { role: "alert" });
  const button = el(danger ? "button.destroy" : "button.primary", {}, confirm);
  const cancel = el("button", { type: "button", onclick: closeDialog }, "Cancel");
  const form = el("form.stack", {}, el("h2", { id: "dialog-title" }, title), content, problem, el("div.row.end", {}, cancel, button));
  const isShown = () => box.open && form.isConnected;
  const report = (error) => (isShown() ? fill(problem, error.message) : notify(error.message, { failed: true }));
  form.onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    whileBusy(button, () => work().then(() => isShown() && closeDialog()), report);
  };
  // What it showed may be private, so it does not linger in the page.
  box.onclose = () => box.open || fill(box);
  fill(box, form).showModal();
}
