// Every fact, searched and paged by the server.

import { post } from "../api.js";
import { el } from "../dom.js";
import { empty, heading, node, paged, searchForm, select, tally, words } from "../parts.js";
import { here } from "../state.js";
import { AREAS, capital } from "../wording.js";
import { memoryTabs } from "./memory.js";

const SHOWN = [["", "True now"], ["past", "Outdated or faded"], ["instructions", "Instructions"]];

function row(card) {
  const shown = node(card, { area: true });
  if (card.replaced_by) shown.append(el("small", {}, el("b", {}, "Replaced by"), words(card.replaced_by.text)));
  return shown;
}

export async function facts({ q, area, show, person }) {
  const filters = { words: q, area, person, past: show === "past", instructions: show === "instructions" };
  const load = (offset) => post("inspector/facts", { ...filters, offset });
  const first = await load(0);
  const form = searchForm(
    { label: "Search the facts", value: q, placeholder: "Any words, in any order" },
    select("area", "Part of life", [["", "All"], ...AREAS.map((name) => [name, capital(name)])], area),
    select("show", "Show", SHOWN, show),
  );
  return [
    memoryTabs(),
    heading("All facts", "Each one points to the words that it came from.", "leaves"),
    form,
    person && el("div.row", {}, words(`About ${person}`, "b"), el("a.chip", { href: here({ person: null }) }, "Show everyone")),
    first.total ? [tally(first.total, "fact"), paged("div.card.list", first, row, load)] : empty("No facts match", "Try fewer words, or search the chats."),
  ];
}
