// The page's state, and what each control does.

import { allNodes, call } from "./api.js";
import { byId, count, el, empty, prompt } from "./dom.js";
import { evidence, recalled } from "./panels.js";
import * as views from "./views.js";

const state = { nodes: [], messages: 0, view: "tree", opener: null, loads: 0 };
const notify = (text) => (byId("notice").textContent = text);
const reporting = (action) => async (event) => {
  try {
    await action(event);
  } catch (error) {
    notify(error.message);
  }
};

function draw() {
  for (const tab of document.querySelectorAll("nav button")) tab.ariaCurrent = tab.dataset.view === state.view;
  const hint = "Drop a chat export here: ChatGPT, Claude, WhatsApp, Telegram, CSV or plain notes.";
  byId("view").replaceChildren(state.messages ? views[state.view](state.nodes) : empty("Nothing remembered yet", hint));
}

async function load() {
  const turn = ++state.loads;
  closeDetail();
  byId("recalled").hidden = true;
  const [status, nodes] = [await call("status"), await allNodes()];
  if (turn !== state.loads) return;
  Object.assign(state, { nodes, messages: status.messages });
  const { leaf, pattern, claim } = status.nodes;
  const counts = [count(status.messages, "message"), count(leaf, "leaf", "leaves"), count(pattern, "pattern"), count(claim, "claim")];
  byId("counts").textContent = counts.join(" · ") + (status.pending ? ` · ${status.pending} pending` : "");
  draw();
}

function closeDetail() {
  if (byId("detail").hidden) return;
  byId("detail").hidden = true;
  state.opener?.removeAttribute("aria-current");
  state.opener?.focus();
}

async function change(path, body, done) {
  await call(path, {}, body);
  await load();
  notify(done);
}

async function openDetail(button) {
  const explanation = await call("explain", { id: button.dataset.id });
  const { id, level, text } = explanation.node;
  const correct = reporting(async () => {
    const said = await prompt("Correct this", text, "Save", el("textarea", { required: "", placeholder: "What is true, in your own words" }));
    if (said) await change("correct", { id, text: said }, "Corrected.");
  });
  const forget = reporting(async () => {
    const cost = { message: "The message goes", leaf: "Its quoted words and the assistant's replies to them go too" }[level];
    const warning = cost ? `${cost}, with all that was derived from it.` : "Its evidence stays, and will not yield it again.";
    if (await prompt("Forget this for good?", warning, "Forget for good")) {
      await change("forget", { [level === "message" ? "message_id" : "node_id"]: id }, "Forgotten.");
    }
  });
  const panel = byId("detail");
  if (!panel.contains(button)) {
    state.opener?.removeAttribute("aria-current");
    state.opener = button;
    button.ariaCurrent = true;
  }
  panel.replaceChildren(...evidence(explanation, { correct, forget, close: closeDetail }));
  Object.assign(panel, { className: level, hidden: false, scrollTop: 0 }).focus();
}

// The error's code names the option that it needs, so the page asks for that and tries again.
async function importFile(file, options = {}) {
  notify(`Importing ${file.name}…`);
  try {
    const report = await call("import", { filename: file.name, ...options }, file);
    await load();
    notify([`Added ${count(report.added, "message")}; ${report.known} already known, ${report.skipped} skipped.`, ...report.problems.slice(0, 5)].join("\n"));
  } catch (error) {
    const needs = { speaker_needed: ["me", "Your name in this chat"], date_order_needed: ["date_order", "Date order: dmy or mdy"] };
    const [option, title] = needs[error.code] ?? [];
    const value = option && (await prompt(title, error.message, "Import", el("input", { required: "" })));
    if (!value) throw error;
    await importFile(file, { ...options, [option]: value });
  }
}

document.onclick = reporting(async ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.id) await openDetail(button);
  if (button?.dataset.view) {
    state.view = button.dataset.view;
    draw();
  }
});
document.onkeydown = (event) => {
  if (event.key === "Escape" && !byId("dialog").open) closeDetail();
  if (event.key === "/" && !event.target.matches("input, textarea")) {
    event.preventDefault();
    byId("query").focus();
  }
};
byId("ask").onsubmit = reporting(async (event) => {
  event.preventDefault();
  const budget = byId("budget").valueAsNumber;
  const context = await call("recall", {}, { query: byId("query").value, budget });
  notify("");
  Object.assign(byId("recalled"), { hidden: false }).replaceChildren(...recalled(context, budget));
});
byId("user").onchange = reporting(() => (notify(""), load()));
byId("import").onclick = () => byId("file").click();
byId("file").onchange = reporting(async ({ target }) => {
  const [file] = target.files;
  await importFile(file).finally(() => (target.value = ""));
});
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = reporting(async (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  for (const file of [...event.dataTransfer.files]) await importFile(file);
});

reporting(async () => {
  const { items } = await call("users", { limit: 500 });
  byId("users").replaceChildren(...items.map((value) => el("option", { value })));
  byId("user").value = items.includes("me") ? "me" : (items[0] ?? "me");
  await load();
})();
