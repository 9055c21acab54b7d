// The evidence behind one node, and what a request recalled.

import { call } from "./api.js";
import { capped, count, day, el, nodeButton, percent, spaced } from "./dom.js";

const AROUND = 160;

function quote({ text, source }) {
  const note = el("small", {}, day(source.at), source.origin !== "user" && ` · ${source.origin}`);
  const block = el("blockquote", { dir: "auto" }, el("mark", {}, text), note);
  call("explain", { id: source.message_id }).then(({ node }) => {
    // Offsets count code points, and JavaScript's strings count UTF-16 units.
    const points = [...node.text];
    const [start, end] = [Math.max(0, source.start - AROUND), source.end + AROUND];
    block.prepend((start ? "…" : "") + points.slice(start, source.start).join(""));
    note.before(points.slice(source.end, end).join("") + (end < points.length ? "…" : ""));
  }, () => {});
  return block;
}

function chart(history) {
  const times = history.map(([at]) => Date.parse(at));
  const x = (index) => 38 + (312 * (times[index] - times[0])) / (times.at(-1) - times[0] || 1);
  const y = (share) => 78 - 70 * share;
  const points = history.map(([, share], index) => [x(index), y(share)]);
  const label = `Confidence went from ${percent(history[0][1])} to ${percent(history.at(-1)[1])}`;
  return el(
    "svg.chart",
    { viewBox: "0 0 360 98", role: "img", "aria-label": label },
    [0, 0.5, 1].flatMap((share) => [el("line", { x1: 38, x2: 350, y1: y(share), y2: y(share) }), el("text", { y: y(share) + 4 }, percent(share))]),
    el("polyline", { points: points.join(" ") }),
    points.map(([cx, cy]) => el("circle", { cx, cy, r: 3 })),
    el("text", { x: 38, y: 95 }, day(times[0])),
    el("text", { x: 350, y: 95, "text-anchor": "end" }, day(times.at(-1))),
  );
}

const quotesOf = (explanation) => [...explanation.quotes, ...explanation.supports.flatMap(quotesOf)];
const titled = (title, entries, draw, spec) => (entries.length ? [el("h3", {}, title), capped(entries, draw, 8, spec)] : []);
const linked = ({ node, reason }) => el("div", {}, nodeButton(node), reason && el("small", {}, reason));

export function evidence(explanation, { correct, forget, close }) {
  const { node, history } = explanation;
  const [message, root] = [node.level === "message", node.level === "root_memory"];
  const facts = [spaced(node.kind), node.area, !message && `${percent(node.confidence)} confident`, node.valid_to && `${node.status} ${day(node.valid_to)}`];
  return [
    el("div.row", {}, el("h3", {}, spaced(node.level)), el("button.plain", { onclick: close }, "Close")),
    !message && el(root ? "p" : "h2", { dir: "auto" }, node.text),
    el("p.faint", {}, facts.filter(Boolean).join(" · ")),
    el(
      "div.row",
      {},
      !message && node.status === "active" && el("button", { onclick: correct }, "Correct"),
      el("button.danger", { onclick: forget }, "Forget"),
    ),
    ...(history.length > 1 && !root ? [el("h3", {}, "Confidence over time"), chart(history)] : []),
    ...titled("Against", explanation.conflicts, linked),
    ...titled("Replaces", explanation.replaced, linked),
    ...titled("What was said", quotesOf(explanation), quote, "div.stack.wide"),
  ].filter(Boolean);
}

export function recalled(context, budget) {
  if (!context.items.length) return [el("p.faint", {}, "Nothing remembered bears on that, so the context is empty.")];
  const row = (item) =>
    el(
      `button.item.${item.level}`,
      { "data-id": item.id },
      el("h3", {}, spaced(item.level)),
      el("span", { dir: "auto" }, item.text),
      el("small", {}, `${item.reason} · ${count(item.tokens, "token")}`),
    );
  return [
    el("p.faint", {}, `${context.tokens} of ${count(budget, "token")}. `, context.warning),
    el("div.spend", {}, context.items.map((item) => el(`span.${item.level}`, { share: item.tokens / budget }))),
    ...context.items.map(row),
    el("details", {}, el("summary.faint", {}, "As the model sees it"), el("pre", {}, context.text)),
  ];
}
