// Draws the view and the side panel that the address names, and keeps them up to date.

import { call, key } from "./api.js";
import { detail } from "./detail.js";
import { action, closeDialog, notify } from "./dialogs.js";
import { byId, el, fill, icon } from "./dom.js";
import { drawFrame, drawProgress, signIn } from "./frame.js";
import { addFiles, clearImports } from "./importing.js";
import { address, announce, go, here, link, state } from "./state.js";
import { conversation, conversations } from "./views/conversations.js";
import { data } from "./views/data.js";
import { facts } from "./views/facts.js";
import { profile } from "./views/profile.js";
import { recall } from "./views/recall.js";
import { roots } from "./views/roots.js";
import { tree } from "./views/tree.js";

const VIEWS = { profile, recall, tree, roots, facts, conversations, conversation, data };
const POLL_MS = { working: 1000, idle: 5000 };
const coversThePage = matchMedia("(max-width: 68rem)");
// What is on screen, and a number for each region's latest request, so that a slow reply never draws over a newer one.
let shown = {};
const turns = { setup: 0, view: 0, detail: 0 };
let pollTimer;

const loading = () => el("div.loading", { role: "status" }, "Loading…");

function failure(error, title = "h1") {
  const isGone = error.code === "not_found";
  const way = isGone || error.code === "forbidden"
    ? el("a.button", { href: link("profile", { user: state.setup?.user }) }, "Go to the profile")
    : action("button", "Try again", () => announce("changed"));
  return el("div.empty", { role: "alert" }, el(title, {}, isGone ? "Not found" : "This could not be loaded"), el("p", {}, error.message), way);
}

// Takes all of one person's memory off the screen, before anything of the next is asked for.
function wipe() {
  for (const region in turns) turns[region]++;
  shown = {};
  state.status = null;
  fill(byId("view"));
  hideDetail();
  closeDialog();
  notify("");
  clearImports();
  drawProgress();
}

function lock() {
  if (byId("key") && !key.get()) return;
  const wasRefused = Boolean(key.get());
  key.drop();
  Object.assign(state, { user: null, setup: null });
  wipe();
  drawFrame();
  fill(byId("view"), signIn(wasRefused));
  byId("key").focus();
}

async function setUp() {
  const turn = ++turns.setup;
  fill(byId("view"), loading());
  const setup = await call("inspector/setup").catch((error) => error);
  if (turn !== turns.setup) return;
  if (setup instanceof Error) fill(byId("view"), failure(setup));
  else state.setup = setup;
  drawFrame();
}

async function route({ again } = {}) {
  if (!state.setup) await setUp();
  if (!state.setup) return;
  const { view, params: { open, ...params } } = address();
  const user = state.setup.one_user || state.setup.demo ? state.setup.user : (params.user ?? state.setup.user);
  if (user !== state.user) {
    state.user = user;
    wipe();
  }
  // The user is written into the address, so that a reload keeps them.
  params.user = user;
  const name = Object.hasOwn(VIEWS, view) ? view : "profile";
  history.replaceState(null, "", link(name, { ...params, open }));
  const before = shown;
  shown = { name, page: link(name, params), open };
  drawFrame(name);
  if (!again) closeDialog();
  if (again || !state.status) poll({ first: true });
  if (again || shown.page !== before.page) drawView(name, params, name === before.name, shown.page === before.page);
  if (again || open !== before.open) drawDetail(open, before.open);
}

async function drawView(name, params, isSameView, isSamePage) {
  const [turn, main, focused] = [++turns.view, byId("view"), document.activeElement.id];
  if (!isSameView) fill(main, loading());
  main.ariaBusy = "true";
  const content = await VIEWS[name](params).catch(failure);
  if (turn !== turns.view) return;
  fill(main, content).ariaBusy = null;
  markOpener();
  if (!isSamePage) {
    scrollTo(0, 0);
    main.querySelector(".sought")?.scrollIntoView({ block: "center" });
  }
  if (!shown.open && !byId("dialog").open) (byId(focused) ?? main).focus({ preventScroll: true });
}

const openerOf = (id) => id && byId("view").querySelector(`[data-open="${CSS.escape(id)}"]`);

function markOpener() {
  byId("view").querySelector("[data-open][aria-current]")?.removeAttribute("aria-current");
  openerOf(shown.open)?.setAttribute("aria-current", "true");
}

function hideDetail() {
  fill(byId("detail")).hidden = true;
  byId("page").inert = false;
}

async function drawDetail(id, previous) {
  const [turn, aside] = [++turns.detail, byId("detail")];
  markOpener();
  if (!id) {
    hideDetail();
    return openerOf(previous)?.focus({ preventScroll: true });
  }
  const close = el("button.quiet.close", { "aria-label": "Close", onclick: () => go(here({ open: null })) }, icon("close"));
  if (id !== previous) {
    fill(aside, close, loading()).hidden = false;
    byId("page").inert = coversThePage.matches;
  }
  aside.focus();
  const content = await detail(id).catch((error) => failure(error, "h2"));
  if (turn === turns.detail) fill(aside, close, content);
}

// Shows how far background work is, and notices a revoked key while the page lies open.
async function poll({ first } = {}) {
  clearTimeout(pollTimer);
  const user = state.user;
  if (!user) return;
  const status = (first || !document.hidden) && (await call("v1/status", { quiet: true }).catch(() => null));
  if (user !== state.user) return;
  if (status) {
    const hasFinished = !first && state.status?.pending > status.pending && status.pending === status.failed;
    state.status = status;
    drawProgress();
    if (hasFinished && !document.activeElement.matches("input, textarea")) return route({ again: true });
  }
  clearTimeout(pollTimer);
  pollTimer = setTimeout(poll, state.status?.pending ? POLL_MS.working : POLL_MS.idle);
}

addEventListener("hashchange", () => route());
document.addEventListener("changed", () => route({ again: true }));
document.addEventListener("locked", lock);
coversThePage.onchange = () => (byId("page").inert = coversThePage.matches && Boolean(shown.open));
document.onkeydown = (event) => {
  if (byId("dialog").open) return;
  if (event.key === "Escape" && shown.open) go(here({ open: null }));
  if (event.key === "/" && byId("q") && !event.target.matches("input, textarea")) {
    event.preventDefault();
    byId("q").focus();
  }
};
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dropping", Boolean(state.setup) && !state.setup.demo);
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  if (state.setup) addFiles([...event.dataTransfer.files]);
};

route();
