// What surrounds a view: the tabs, whose memory it is, the demo's banner and the work in progress.

import { key, post } from "./api.js";
import { action, dialog } from "./dialogs.js";
import { byId, el, fill, icon } from "./dom.js";
import { words } from "./parts.js";
import { announce, go, link, state } from "./state.js";
import { count } from "./wording.js";

// Each tab's label, icon and views. It opens on the first.
const TABS = [
  ["Profile", "person", ["profile"]],
  ["Recall", "spark", ["recall"]],
  ["Memory", "leaf", ["tree", "roots", "facts"]],
  ["Chats", "chat", ["conversations", "conversation"]],
  ["Data", "box", ["data"]],
];

function switchUser() {
  const field = el("input", { required: "", list: "users", maxlength: 256, autocomplete: "off", spellcheck: "false" });
  const known = el("datalist", { id: "users" }, state.setup.users.map((value) => el("option", { value })));
  const choice = (user) => el("a.chip", { href: link("profile", { user }) }, words(user));
  dialog({
    title: "Whose memory?",
    content: [el("div.row", {}, state.setup.users.slice(0, 12).map(choice)), el("label.field", {}, el("span", {}, "User id"), field), known],
    confirm: "Open",
    work: async () => go(link("profile", { user: field.value })),
  });
}

function signOut() {
  key.drop();
  history.replaceState(null, "", "#/");
  announce("locked");
}

export function drawFrame(view) {
  const { setup, user } = state;
  const tab = ([label, symbol, views]) =>
    el("a", { href: link(views[0]), "aria-current": views.includes(view) && "page" }, icon(symbol), label);
  fill(byId("tabs"), setup && TABS.map(tab));
  const canSwitch = setup && !setup.demo && !setup.one_user;
  fill(
    byId("account"),
    canSwitch && action("button.quiet", [icon("people"), words(user)], switchUser, { "aria-label": `${user}: switch user` }),
    key.get() && action("button.quiet", "Sign out", signOut),
  );
  byId("demo").hidden = !setup?.demo;
  fill(byId("demo"), setup?.demo && [el("b", {}, "Demo"), ` ${setup.demo.name} is fictional. Change anything: none of it is kept.`]);
}

// Where the present run of pending work began, from which its share and its pace are counted.
let run = null;

function timeLeft(pending) {
  const done = run.pending - pending;
  if (!done) return "";
  const minutes = Math.round((pending * (Date.now() - run.began)) / done / 60_000);
  return minutes ? ` About ${count(minutes, "minute")} left.` : " Less than a minute left.";
}

export function drawProgress() {
  const { pending = 0, failed = 0 } = state.status ?? {};
  const box = byId("progress");
  box.hidden = !pending;
  if (pending === failed) run = null;
  else if (!run || pending > run.pending) run = { pending, began: Date.now() };
  if (run) {
    const bar = el("progress", { max: run.pending, value: run.pending - pending, "aria-label": "Messages understood" });
    fill(box, bar, `Still learning from ${count(pending - failed, "message")}, which you can already search.${timeLeft(pending)}`);
  } else if (!box.querySelector("button") || !failed) {
    const retry = () => post("v1/consolidate", {}).then(() => announce("changed"));
    fill(box, failed && [`${count(failed, "message")} could not be understood.`, action("button", "Try again", retry)]);
  }
}

export function signIn(wasRefused) {
  const field = el("input", { id: "key", type: "password", required: "", pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    key.set(field.value.trim());
    announce("changed");
  };
  return el(
    "form.card.stack.narrow",
    { onsubmit },
    el("h1", {}, "This memory is private"),
    el("p.faint", {}, "Enter the key that you were given. It is kept only until you close this tab."),
    el("label.field", {}, el("span", {}, "API key"), field),
    el("p.problem", { role: "alert" }, wasRefused && "That key was refused. It may have been revoked."),
    el("button.primary", {}, "Open"),
  );
}
