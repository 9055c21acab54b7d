// The side panel: one node or message, why it is believed, and how to put it right.

import { get } from "./api.js";
import { correct, forget, reinstate } from "./changes.js";
import { action } from "./dialogs.js";
import { el } from "./dom.js";
import { areaTag, folded, node, quoted, words } from "./parts.js";
import { link } from "./state.js";
import { LEVELS, capital, count, day, dayAndTime, percent, speaker } from "./wording.js";

const GIVES = { message: "Learned from it", leaf: "Part of a pattern", pattern: "Evidence for a trait" };

function chart(history) {
  const times = history.map(([at]) => Date.parse(at));
  const x = (index) => 40 + (312 * (times[index] - times[0])) / (times.at(-1) - times[0] || 1);
  const y = (share) => 80 - 70 * share;
  const points = history.map(([, share], index) => [x(index), y(share)]);
  const label = `Confidence went from ${percent(history[0][1])} to ${percent(history.at(-1)[1])}`;
  const rule = (share) => [el("line", { x1: 40, x2: 352, y1: y(share), y2: y(share) }), el("text", { y: y(share) + 4 }, percent(share))];
  return el(
    "svg.chart",
    { viewBox: "0 0 360 102", role: "img", "aria-label": label },
    el("path", { d: `M40 80L${points.join("L")}V80z` }),
    [0, 0.5, 1].map(rule),
    el("polyline", { points: points.join(" ") }),
    points.map(([cx, cy]) => el("circle", { cx, cy, r: 3 })),
    el("text", { x: 40, y: 98 }, day(history[0][0])),
    el("text", { x: 352, y: 98, "text-anchor": "end" }, day(history.at(-1)[0])),
  );
}

const section = (title, ...content) => el("section.stack.tight", {}, el("h3.label", {}, title), content);
const related = (title, cards) => cards.length > 0 && section(title, folded("div.list", cards, (card) => node(card), 5));
const quote = (said) =>
  el("a.quote", { href: link("conversation", { id: said.id }) }, quoted(said), el("small", {}, `${speaker(said)} · ${day(said.at)}`));

function buttons(card) {
  const isMessage = card.level === "message";
  const target = { [isMessage ? "message_id" : "node_id"]: card.id };
  return el(
    "div.row",
    {},
    card.level === "leaf" && card.status === "superseded" && action("button.primary", "This is still true", () => reinstate(card)),
    !isMessage && card.status === "active" && action("button", "Correct", () => correct(card)),
    isMessage && el("a.button", { href: link("conversation", { id: card.id }) }, "Show in conversation"),
    action("button.danger", "Forget", () => forget(target, "Forget this for good?")),
  );
}

function summary(card) {
  if (card.level === "message") return [el("span", {}, `${speaker(card)} · ${dayAndTime(card.at)}`)];
  const standing = { active: `${percent(card.confidence)} sure`, superseded: "Outdated", pruned: "Faded: slight, or long over" };
  const kind = card.level !== "root_memory" && el("span", {}, capital(card.kind.replaceAll("_", " ")));
  return [areaTag(card.area), kind, el("b", {}, standing[card.status]), card.scope && words(`only in ${card.scope}`)];
}

export async function detail(id) {
  const { card, triggers, excerpts, history, gives, conflicts, replaced } = await get("inspector/detail", { id });
  const [plain, term] = LEVELS[card.level];
  const hasChart = history.length > 1 && card.level !== "root_memory";
  const latest = excerpts.total > excerpts.items.length ? ` (the latest of ${count(excerpts.total, "quote")})` : "";
  return el(
    `div.stack.${card.level}`,
    {},
    el("h2.label", {}, plain, term && el("small", {}, term)),
    words(card.text, card.level === "message" || card.level === "root_memory" ? "p.whole" : "p.statement"),
    el("p.meta", {}, summary(card)),
    buttons(card),
    related("Replaced by", card.replaced_by ? [card.replaced_by] : []),
    related("It replaced", replaced.items),
    hasChart && section("Confidence over time", chart(history)),
    related("Evidence against", conflicts.items),
    excerpts.total > 0 && section(`What was said${latest}`, folded("div.stack.tight", excerpts.items, quote, 6)),
    related(GIVES[card.level], gives.items),
    triggers.length > 0 && section("Matters when", el("ul.preview", {}, triggers.slice(0, 4).map((text) => words(text, "li")))),
  );
}
