// The three views of a user's nodes.

import { capped, el, empty, nodeButton, spaced } from "./dom.js";

const live = (nodes, level) => nodes.filter((node) => node.level === level && node.status === "active");
const surest = (nodes) => nodes.toSorted((a, b) => b.confidence - a.confidence);
const latest = (leaves) => leaves.toSorted((a, b) => b.sources[0].at.localeCompare(a.sources[0].at));
const lookUp = (nodes) => {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  return (ids) => ids.map((id) => byId.get(id)).filter(Boolean);
};

// Curves are drawn from the boxes as laid out, and again whenever a path changes size.
const connector = new ResizeObserver((changes) => changes.forEach(({ target }) => connect(target)));

function connect(path) {
  const frame = path.getBoundingClientRect();
  const curve = (parent, child, level) => {
    const [from, to] = [parent, child].map((box) => box.getBoundingClientRect());
    const [x1, x2] = [from.right - frame.left, to.left - frame.left];
    const [y1, y2] = [from, to].map((box) => box.top + box.height / 2 - frame.top);
    const spec = `path.${level}${child.dataset.against ? ".against" : ""}`;
    return el(spec, { d: `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}` });
  };
  const claim = path.querySelector(".node.claim");
  const curves = [...path.querySelectorAll(".branch")].flatMap(({ firstChild: pattern, lastChild: leaves }) => [
    ...(claim ? [curve(claim, pattern, "claim")] : []),
    ...[...leaves.querySelectorAll(".node")].map((leaf) => curve(pattern, leaf, "leaf")),
  ]);
  path.querySelector("svg").replaceChildren(...curves);
}

export function tree(nodes) {
  const find = lookUp(nodes);
  const claims = surest(live(nodes, "claim"));
  const claimed = new Set(claims.flatMap((claim) => claim.supports));
  const others = surest(live(nodes, "pattern")).filter((pattern) => !claimed.has(pattern.id));
  if (!claims.length && !others.length) {
    const hint = empty("No patterns yet", "One forms when something recurs on three occasions. These are the leaves so far.");
    return el("div", {}, hint, leaves(nodes));
  }
  const branch = (pattern) => {
    const draw = (leaf) => {
      const button = nodeButton(leaf);
      if (pattern.conflicts.includes(leaf.id)) {
        button.dataset.against = "yes";
        button.append(el("small.danger", {}, "against"));
      }
      return button;
    };
    return el("div.branch", {}, nodeButton(pattern), capped(latest(find([...pattern.supports, ...pattern.conflicts])), draw, 4));
  };
  const path = (top) => {
    const claim = top.level === "claim";
    const head = claim ? nodeButton(top) : el("p.faint", {}, "No claim rests on this yet.");
    const row = el("div.path", {}, el("svg", { "aria-hidden": true }), head, el("div.stack.wide", {}, (claim ? find(top.supports) : [top]).map(branch)));
    connector.observe(row);
    return row;
  };
  connector.disconnect();
  const titles = el("div", {}, el("span.pattern", {}, "Patterns"), el("span.leaf", {}, "Leaves: what was said"));
  return el("div", {}, el("div.columns", {}, el("span.claim", {}, "Claims"), titles), capped([...claims, ...others], path, 20, "div"));
}

export function roots(nodes) {
  const find = lookUp(nodes);
  const replaced = Map.groupBy(nodes, (node) => node.superseded_by);
  const fact = (leaf) => {
    const when = leaf.triggers.length && el("small", {}, `Matters when ${leaf.triggers.slice(0, 2).join(" or ")}`);
    return el("div.stack", {}, (replaced.get(leaf.id) ?? []).map(nodeButton), nodeButton(leaf), when);
  };
  const card = (root) => {
    const title = el("button.plain", { "data-id": root.id }, root.area[0].toUpperCase() + root.area.slice(1));
    return el("section.card.root_memory", {}, title, capped(latest(find(root.supports)), fact, 5));
  };
  const units = live(nodes, "root_memory");
  return units.length ? el("div.cards", {}, units.map(card)) : empty("No root memories yet", "They hold the facts that should change an answer.");
}

export function leaves(nodes) {
  const all = latest(nodes.filter((node) => node.level === "leaf"));
  const results = el("div");
  const filter = el("input", { type: "search", placeholder: "Filter by words, area or kind", "aria-label": "Filter leaves" });
  filter.oninput = () => {
    const wanted = filter.value.toLowerCase();
    const found = all.filter((leaf) => `${leaf.text} ${leaf.area} ${spaced(leaf.kind)}`.toLowerCase().includes(wanted));
    results.replaceChildren(found.length ? capped(found, nodeButton, 60) : empty("No leaves", "Nothing matches."));
  };
  filter.oninput();
  return el("div.stack.wide", {}, filter, results);
}
