// Pieces that several views share.

import { action } from "./dialogs.js";
import { el, fill, icon } from "./dom.js";
import { go, here } from "./state.js";
import { capital, count, day, percent } from "./wording.js";

export const words = (text, spec = "span") => el(spec, { dir: "auto" }, text);
export const areaTag = (area) => el(`span.area.${area}`, {}, capital(area));
export const gauge = (share) => el("span.gauge", { "--share": percent(share), "aria-hidden": "true" });
export const empty = (title, hint, ...more) => el("div.empty", {}, el("h2", {}, title), el("p", {}, hint), more);

export const heading = (title, hint, term) =>
  el("div.heading", {}, el("h1", {}, title, term && el("small", {}, term)), el("p.faint", {}, hint));

export const panel = (spec, symbol, title, ...content) =>
  el(`section.card${spec}`, {}, el("h2.label", {}, icon(symbol), title), content);

// A link that opens a node or a message in the side panel.
export const opener = (spec, id, ...content) => el(`a${spec}`, { href: here({ open: id }), "data-open": id }, content);

const STATUS = { superseded: "Outdated", pruned: "Faded" };

export function node(card, { area, note } = {}) {
  const isPast = card.status !== "active";
  const isInferred = card.level === "pattern" || card.level === "claim";
  const notes = el(
    "small",
    {},
    area && card.area && areaTag(card.area),
    note && el("b", {}, note),
    isPast && el("b", {}, STATUS[card.status]),
    isInferred ? [gauge(card.confidence), `${percent(card.confidence)} sure`] : el("time", { datetime: card.at }, `Said ${day(card.at)}`),
    card.scope && words(`only in ${card.scope}`),
  );
  return opener(`.node.${card.level}${isPast ? ".past" : ""}`, card.id, words(card.text, "span.text"), notes);
}

export const quoted = ({ before, text, after }) => words([before, text && el("mark", {}, text), after], "span.text");

// `first` is a page of `items` out of `total`, and `load` gives the page at an offset.
export function paged(spec, first, draw, load) {
  const list = el(spec, {}, first.items.map(draw));
  const foot = el("div.row.centre");
  const offerMore = (shown, total) => {
    const extend = async () => {
      const page = await load(shown);
      const drawn = page.items.map(draw);
      list.append(...drawn);
      offerMore(shown + drawn.length, page.total);
      (drawn[0]?.querySelector("a") ?? drawn[0])?.focus();
    };
    fill(foot, shown < total && action("button.quiet", `Show more (${(total - shown).toLocaleString("en")} left)`, extend));
  };
  offerMore(first.items.length, first.total);
  return el("div.stack", {}, list, foot);
}

// Shows the first few of a list that is already loaded. It never hides just one.
export function folded(spec, items, draw, size) {
  const from = (offset, most) => ({ items: items.slice(offset, offset + most), total: items.length });
  return paged(spec, from(0, items.length === size + 1 ? size + 1 : size), draw, (offset) => from(offset, 20));
}

export const select = (id, label, options, chosen) =>
  el(
    "label.field",
    {},
    el("span", {}, label),
    el(
      "select",
      { id, name: id, onchange: (event) => event.target.form.requestSubmit() },
      options.map(([value, text]) => el("option", { value, selected: value === (chosen ?? "") && "" }, text)),
    ),
  );

// Its fields go into the address, from which the view is drawn.
export function searchForm({ label, value, placeholder, button = "Search", most = 200 }, ...fields) {
  const input = el("input", { id: "q", name: "q", type: "search", value, placeholder, maxlength: most, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    go(here({ ...Object.fromEntries(new FormData(event.target)), q: input.value.trim(), open: null }));
  };
  const box = el("label.field.grow", {}, el("span", {}, label), input);
  return el("form.search", { role: "search", onsubmit }, box, fields, el("button.primary", { id: "submit" }, button));
}

export const tally = (number, one, many) => el("p.faint", {}, count(number, one, many));
