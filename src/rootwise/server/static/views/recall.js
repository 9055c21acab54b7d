// A request, and the very text that an assistant would be given for it.

import { get, post } from "../api.js";
import { action, notify } from "../dialogs.js";
import { el, icon } from "../dom.js";
import { empty, heading, opener, searchForm, select, words } from "../parts.js";
import { here, link, state } from "../state.js";
import { LEVELS, count, percent } from "../wording.js";

const USUAL_BUDGET = 1500;
const REASONS = { "activated by the router": "should change the answer", "is on a support path": "is tied to another line" };

export function examples() {
  const chip = (q) => el("a.chip", { href: link("recall", { q }) }, q);
  return state.setup.demo && el("div.row.examples", {}, el("span.faint", {}, "Try asking"), state.setup.demo.requests.map(chip));
}

function rating(query, item) {
  const choice = (helpful, symbol, label) => {
    const rate = async () => {
      await post("v1/feedback", { query, id: item.id, helpful });
      for (const other of group.children) other.ariaPressed = String(other === button);
      notify(helpful ? "Noted. Requests like this will recall it." : "Noted. Requests like this will leave it out.");
    };
    const button = action("button.quiet", icon(symbol), rate, { "aria-label": label, title: label, "aria-pressed": "false" });
    return button;
  };
  const group = el("div.rating", { role: "group", "aria-label": `Rate: ${item.text}` }, choice(true, "up", "Helpful"), choice(false, "down", "Not helpful"));
  return group;
}

function itemLine(query, text, item) {
  // The mark stands before the words, so the same letters inside them are never highlighted.
  const start = text.indexOf(item.text);
  const [before, after] = start < 0 ? ["", ""] : [text.slice(0, start), text.slice(start + item.text.length)];
  const marked = before.split(/(\[[a-z ]+\])/).map((part, place) => (place % 2 ? el("mark", {}, part) : part));
  const exact = el("span.exact", {}, el("span.faint", {}, marked), start < 0 ? text : item.text, el("span.faint", {}, after));
  const why = el("small", {}, el("b", {}, LEVELS[item.level][0]), [REASONS[item.reason] ?? item.reason, count(item.tokens, "token")].filter(Boolean).join(" · "));
  return el(`div.line.${item.level}`, {}, opener(".node", item.id, exact, why), rating(query, item));
}

// Every line of the context is shown, in order. Those that are items can be opened and rated.
function lines(query, context) {
  const waiting = [...context.items];
  return context.text.split("\n").map((text) => {
    if (waiting[0]?.line.trim() === text.trim()) return itemLine(query, text, waiting.shift());
    return words(text, text.startsWith("#") ? "h2.exact" : "p.exact.faint");
  });
}

async function result(request) {
  const context = await post("v1/recall", request);
  if (!context.items.length) {
    const roomier = request.budget < USUAL_BUDGET && (await post("v1/recall", { ...request, budget: USUAL_BUDGET }));
    if (!roomier?.items?.length) return empty("Nothing to add", "Nothing remembered bears on this request, so the assistant gets no memory.");
    const raise = el("a.button", { href: here({ budget: null }) }, `Allow ${count(USUAL_BUDGET, "token")}`);
    return empty("The budget is too small", `There are memories for this request, but none fits in ${count(request.budget, "token")}.`, raise);
  }
  const copy = () => navigator.clipboard.writeText(context.text).then(() => notify("Copied."));
  const spent = context.items.map((item) => el(`span.${item.level}`, { "--share": percent(item.tokens / context.tokens) }));
  return el(
    "section.card.context",
    { "aria-label": "What the assistant gets" },
    el("div.row", {}, el("p.label", {}, "What the assistant gets"), el("small.grow", {}, `${context.tokens} of ${count(request.budget, "token")}`), navigator.clipboard && action("button.quiet", "Copy", copy)),
    el("div.spend", {}, spent),
    context.degraded && el("p.problem", {}, "The language model did not answer, so the built-in one chose these lines."),
    lines(request.query, context),
  );
}

export async function recall({ q, budget: asked, scope }) {
  const now = state.setup.demo?.now;
  const budget = Number.parseInt(asked) > 0 ? Number.parseInt(asked) : USUAL_BUDGET;
  // A failure leaves the form in place, with what was typed.
  const failed = (error) => el("p.problem", { role: "alert" }, error.message);
  const [{ scopes }, found] = await Promise.all([get("inspector/overview", { now }), q && result({ query: q, budget, now, scope }).catch(failed)]);
  const form = searchForm(
    { label: "Request", value: q, placeholder: "Anything that you might ask an assistant", button: "Recall", most: 2000 },
    el("label.field", {}, el("span", {}, "Token budget"), el("input", { id: "budget", name: "budget", type: "number", min: 1, max: 100000, value: budget })),
    scopes.length > 0 && select("scope", "Asked in", [["", "No app"], ...scopes.map((name) => [name, name])], scope),
  );
  return [heading("What would an assistant be told?", "Try a request. Rate a line, and requests like it will follow your rating."), form, examples(), found];
}
