// Traits, the patterns behind them, and the facts behind those.

import { get } from "../api.js";
import { el, fill } from "../dom.js";
import { empty, heading, node, opener, paged } from "../parts.js";
import { link } from "../state.js";
import { memoryTabs } from "./memory.js";

// Curves are drawn from the boxes as laid out, and again whenever a path changes size.
const connector = new ResizeObserver((changes) => changes.forEach(({ target }) => connect(target)));

function connect(path) {
  const frame = path.getBoundingClientRect();
  const curve = (parent, child, kind) => {
    const [from, to] = [parent, child].map((box) => box.getBoundingClientRect());
    const [x1, x2] = [from.right - frame.left, to.left - frame.left];
    const [y1, y2] = [from, to].map((box) => box.top + box.height / 2 - frame.top);
    return el(`path.${kind}`, { d: `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}` });
  };
  const claim = path.querySelector(".node.claim");
  const curves = [...path.querySelectorAll(".branch")].map(({ firstChild: pattern, lastChild: leaves }) => [
    claim && curve(claim, pattern, "claim"),
    [...leaves.querySelectorAll(".node")].map((leaf) => curve(pattern, leaf, leaf.matches(".against") ? "against" : "leaf")),
  ]);
  fill(path.querySelector("svg"), curves);
}

function against(card) {
  const shown = node(card, { note: "Counts against" });
  shown.classList.add("against");
  return shown;
}

function branch({ pattern, supports, conflicts }) {
  const hidden = supports.total + conflicts.total - supports.items.length - conflicts.items.length;
  const more = hidden > 0 && opener(".more", pattern.id, `and ${hidden.toLocaleString("en")} more`);
  return el("div.branch", {}, node(pattern), el("div.stack.tight", {}, supports.items.map((card) => node(card)), conflicts.items.map(against), more));
}

function path({ claim, branches }) {
  const head = claim ? node(claim) : el("p.faint", {}, "No trait rests on this yet.");
  const row = el("div.path", {}, el("svg", { "aria-hidden": "true" }), head, el("div.stack", {}, branches.map(branch)));
  connector.observe(row);
  return row;
}

export async function tree() {
  const load = (offset) => get("inspector/tree", { offset });
  const first = await load(0);
  connector.disconnect();
  const top = [memoryTabs(), heading("What keeps coming up", "Facts that recur make a pattern, and a pattern that lasts shows a trait.", "the persona tree")];
  if (!first.total) {
    return [top, empty("No patterns yet", "One forms when something recurs on three occasions.", el("a.button", { href: link("facts") }, "See the facts so far"))];
  }
  const title = (level, plain, term) => el(`span.label.${level}`, {}, plain, term && el("small", {}, term));
  const columns = el("div.columns", {}, title("claim", "Traits", "claims"), el("div", {}, title("pattern", "Patterns"), title("leaf", "Facts", "leaves")));
  return [top, el("div", {}, columns, paged("div", first, path, load))];
}
