// What was said: a list that can be searched, and one conversation.

import { get, post } from "../api.js";
import { forget } from "../changes.js";
import { action } from "../dialogs.js";
import { el, icon } from "../dom.js";
import { empty, heading, opener, paged, quoted, searchForm, tally, words } from "../parts.js";
import { here, link } from "../state.js";
import { count, day, dayAndTime, speaker } from "../wording.js";

// With fewer matches than this, a search also looks for what is close in meaning.
const FEW = 5;

const entry = (id, text, ...notes) => el("a.node", { href: link("conversation", { id }) }, text, el("small", {}, notes.filter(Boolean).join(" · ")));

async function closeInMeaning(query, found) {
  const matches = await post("v1/search", { query, limit: 16 });
  const seen = new Set(found.items.map(({ excerpt }) => excerpt.id));
  const others = matches.filter((match) => match.level === "message" && !seen.has(match.id)).slice(0, 8);
  const draw = ({ id, text, sources: [{ origin, at }], outdated }) =>
    entry(id, words(text, "span.text"), speaker({ kind: origin }), day(at), outdated && "Outdated");
  return others.length > 0 && [el("h2.label", {}, "Closest in meaning"), el("div.card.list", {}, others.map(draw))];
}

export async function conversations({ q }) {
  const load = (offset) => post("inspector/conversations", { words: q, offset });
  const first = await load(0);
  const draw = ({ excerpt, messages }) => entry(excerpt.id, quoted(excerpt), day(excerpt.at), q ? speaker(excerpt) : count(messages, "message"));
  const none = q ? el("p.faint", {}, "No message has all of those words.") : empty("No chats yet", "Import some under Data, or connect an assistant.");
  return [
    heading("Chats", "Everything that was said, the latest first."),
    searchForm({ label: "Search the chats", value: q, placeholder: "Any words, in any order" }),
    first.total ? [q && tally(first.total, "message"), paged("div.card.list", first, draw, load)] : none,
    q && first.total < FEW && (await closeInMeaning(q, first)),
  ];
}

function turn({ message, facts }, isSought) {
  const learned = (fact) =>
    opener(fact.status === "active" ? ".learned" : ".learned.past", fact.id, icon("leaf"), words(fact.text, "span.text"), fact.status === "superseded" && el("b", {}, "Outdated"));
  const isOwn = ["user", "correction"].includes(message.kind);
  return el(
    `div.turn${isOwn ? ".own" : ""}${isSought ? ".sought" : ""}`,
    {},
    opener(".bubble", message.id, el("small", {}, words(speaker(message), "b"), ` · ${dayAndTime(message.at)}`), words(message.text, "span.whole")),
    facts.map(learned),
  );
}

export async function conversation({ id, page: asked }) {
  const { session_id, turns, page, pages } = await get("inspector/conversation", { id, page: asked });
  const turnTo = (number, label) => number >= 1 && number <= pages && el("div.row.centre", {}, el("a.button", { href: here({ page: number, open: null }) }, label));
  const forgetIt = () => forget({ session_id }, `Forget this conversation of ${count(turns.total, "message")}?`, link("conversations"));
  const hint = `${count(turns.total, "message")}${pages > 1 ? `, page ${page} of ${pages}` : ""}. Open one to see what came of it, or to forget it.`;
  return el(
    "div.stack.thread",
    {},
    el("div.row", {}, el("a.more.grow", { href: link("conversations") }, "← All chats"), session_id && action("button.danger", "Forget this conversation", forgetIt)),
    heading(day(turns.items[0].message.at), hint),
    turnTo(page - 1, "Earlier messages"),
    turns.items.map((item) => turn(item, item.message.id === id && !asked)),
    turnTo(page + 1, "Later messages"),
  );
}
