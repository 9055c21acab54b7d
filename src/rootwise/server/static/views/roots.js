// The root memories: for each part of life, the facts that should change an answer.

import { get } from "../api.js";
import { el } from "../dom.js";
import { areaTag, empty, folded, heading, node, opener, words } from "../parts.js";
import { memoryTabs } from "./memory.js";

function unit({ root, rules, facts, replaced }) {
  const fact = (card) => el("div", {}, node(card), replaced.filter((old) => old.replaced_by.id === card.id).map((old) => node(old)));
  return el(
    `section.card.unit.${root.area}`,
    {},
    el("h2", {}, opener("", root.id, areaTag(root.area), root.scope && words(`only in ${root.scope}`, "small"))),
    rules.length > 0 && folded("div.stack.tight", rules, (rule) => words(rule, "p.rule"), 3),
    folded("div.list", facts, fact, 4),
  );
}

export async function roots() {
  const units = await get("inspector/roots");
  return [
    memoryTabs(),
    heading("Kept in mind", "Facts that should change an answer, even when the request never mentions them.", "root memories"),
    units.length ? el("div.cards", {}, units.map(unit)) : empty("Nothing yet", "An allergy, a tight budget or a new home would be here."),
  ];
}
