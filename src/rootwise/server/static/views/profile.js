// The first screen: the person.

import { get } from "../api.js";
import { el } from "../dom.js";
import { dropZone } from "../importing.js";
import { folded, heading, node, opener, panel, words } from "../parts.js";
import { link, state } from "../state.js";
import { calendarDay, capital, count, day, percent } from "../wording.js";
import { picture } from "./picture.js";
import { examples } from "./recall.js";

const BASICS = { name: "Name", age: "Age", home: "Home", job: "Work", school: "Studies", partner: "Partner", household: "Household" };
const isBasic = (card) => card.attribute in BASICS;
const list = (cards, draw = (card) => node(card)) => folded("div.list", cards, draw, 4);
const seeAll = ({ items, total }, href) => total > items.length && el("a.more", { href }, `See all ${total.toLocaleString("en")}`);

function hero(overview, lead) {
  const name = state.setup.demo?.name ?? (state.user === "me" ? "About you" : state.user);
  const facts = Object.values(overview.facts_by_area).reduce((sum, number) => sum + number, 0);
  const areas = count(Object.keys(overview.facts_by_area).length, "part");
  const why = lead && el("small", {}, `${percent(lead.confidence)} sure · `, el("u", {}, "See why"));
  const about = el(
    "div.stack",
    {},
    words(name, "h1"),
    lead && opener(".lead", lead.id, words(lead.text), why),
    el("p", {}, `${count(facts, "fact")} from ${areas} of life. Open any one to see where it came from, correct it or forget it.`),
  );
  return el("section.hero", {}, about, picture(overview.facts_by_area, overview.root_areas));
}

function person({ name, relation }) {
  const title = name || capital(relation);
  return el(
    "a.person",
    { href: link("facts", { person: name || relation }) },
    el("span.avatar", { "aria-hidden": "true" }, [...title][0]),
    el("span", {}, words(title, "b"), name && words(capital(relation), "small")),
  );
}

function plan({ fact, starts, precision }) {
  const part = (parts) => calendarDay(starts, parts);
  const [month, year] = [part({ month: "short" }), part({ year: "numeric" })];
  const [small, large] = { year: ["in", year], month: [year, month] }[precision] ?? [month, part({ day: "numeric" })];
  return el("div.plan", {}, el("span.date", {}, el("small", {}, small), el("b", {}, large)), node(fact));
}

const change = (old) =>
  opener(
    ".node.change",
    old.id,
    words(old.text, "s.text"),
    words(old.replaced_by.text, "span.text"),
    el("small", {}, `Changed ${day(old.replaced_by.at)}`),
  );

async function nothingYet() {
  const { messages } = await get("v1/status");
  if (messages) {
    const hint = "Facts come from what you say about yourself. Your messages are stored, and can be searched.";
    return [heading("No facts yet", hint), el("div.row", {}, el("a.button", { href: link("conversations") }, "Browse the chats"))];
  }
  if (state.setup.demo) return heading("Nothing remembered", "Start the demo again to bring it all back.");
  return [heading("Nothing remembered yet", "Bring your history, and see what it says about you."), dropZone()];
}

export async function profile() {
  const overview = await get("inspector/overview", { now: state.setup.demo?.now });
  const { instructions, people, plans, changes, latest } = overview;
  if (!latest.length) return nothingYet();
  const facts = overview.profile.filter((card) => card.level === "leaf");
  const inferred = overview.profile.filter((card) => card.level !== "leaf");
  // A value or a principle says more of a person than an interest does.
  const lead = inferred.find((card) => card.level === "claim" && card.kind !== "identity") ?? inferred[0];
  const limits = facts.filter((card) => card.decisive && !isBasic(card));
  const about = [...facts.filter(isBasic), ...facts.filter((card) => !isBasic(card) && !card.decisive)];
  const traits = inferred.filter((card) => card !== lead);
  const panels = [
    limits.length > 0 && panel(".root_memory", "shield", "Never to be overlooked", list(limits, (card) => node(card, { area: true }))),
    about.length > 0 && panel("", "person", "Life now", list(about, (card) => node(card, { note: BASICS[card.attribute] }))),
    instructions.total > 0 &&
      panel(".claim", "pen", "Standing instructions", list(instructions.items), seeAll(instructions, link("facts", { show: "instructions" }))),
    people.length > 0 && panel(".pattern", "people", "People and pets", el("div.people", {}, people.map(person))),
    plans.length > 0 && panel("", "calendar", "Coming up", list(plans, plan)),
    changes.total > 0 && panel(".root_memory", "swap", "What changed", list(changes.items, change), seeAll(changes, link("facts", { show: "past" }))),
    traits.length > 0 && panel(".pattern", "spark", "Habits and traits", list(traits)),
    !state.setup.demo && panel("", "leaf", "Learned lately", list(latest)),
  ];
  return [hero(overview, lead), examples(), el("div.cards", {}, panels)];
}
