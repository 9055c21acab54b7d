// The memory drawn as a tree: a branch for each life area, a leaf for each fact, and a root for each root memory.

import { el } from "../dom.js";
import { capital, count } from "../wording.js";

const [CENTRE, FORK, GROUND] = [260, 186, 236];
const [MOST_BRANCHES, MOST_LEAVES] = [9, 15];
const LEAF = "M0 0C4-7 14-7 20 0C14 7 4 7 0 0";

// The largest go in the middle, so that the crown is round.
const fanned = (areas) => areas.reduce((row, area, rank) => (rank % 2 ? [area, ...row] : [...row, area]), []);
const spread = (place, total) => (total > 1 ? (2 * place) / (total - 1) - 1 : 0);

function branch([area, facts], side, share, leaves) {
  const angle = 1.5 * side;
  const reach = 0.72 + 0.28 * Math.sqrt(share);
  const start = [CENTRE, FORK + 22 * Math.abs(side)];
  const tip = [CENTRE + 205 * reach * Math.sin(angle), FORK - 6 - 140 * reach * Math.cos(angle)];
  const bend = [CENTRE + 0.2 * (tip[0] - CENTRE), tip[1] + 0.3 * (start[1] - tip[1]) - 10];
  const along = (t) => [0, 1].map((axis) => (1 - t) ** 2 * start[axis] + 2 * t * (1 - t) * bend[axis] + t ** 2 * tip[axis]);
  const leaf = (_, number) => {
    const t = 1 - number * Math.min(0.075, 0.6 / leaves);
    const [[x, y], [behindX, behindY]] = [along(t), along(t - 0.02)];
    const turn = (Math.atan2(y - behindY, x - behindX) * 180) / Math.PI + (number ? 50 * (-1) ** number : 0);
    return el("path.foliage", { d: LEAF, transform: `translate(${x} ${y}) rotate(${turn})`, opacity: 1 - 0.14 * (number % 3) });
  };
  const [x, y] = [tip[0] + 34 * Math.sin(angle), tip[1] - 12 - 14 * Math.cos(angle)];
  return el(
    `g.${area}`,
    {},
    el("path.wood", { d: `M${CENTRE} ${GROUND}L${start}Q${bend} ${tip}`, "stroke-width": 1.3 + 1.4 * share }),
    Array.from({ length: leaves }, leaf),
    el("text", { x, y }, capital(area), el("tspan", {}, ` ${facts.toLocaleString("en")}`)),
  );
}

function root(side) {
  const [x, y] = [CENTRE + 120 * side, GROUND + 44 - 24 * side ** 2];
  const path = el("path", { d: `M${CENTRE} ${GROUND}C${CENTRE} ${GROUND + 22} ${CENTRE + 95 * side} ${y - 24} ${x} ${y}` });
  return el("g.rootlet", {}, path, el("circle", { cx: x, cy: y, r: 3.5 }));
}

export function picture(factsByArea, rootAreas) {
  const largest = Object.entries(factsByArea).slice(0, MOST_BRANCHES);
  const most = largest[0][1];
  const leavesFor = (facts) => Math.min(facts, Math.ceil(MOST_LEAVES * Math.sqrt(facts / most)));
  const width = Math.min(1, largest.length / 6);
  const label = largest.map(([area, facts]) => `${count(facts, "fact")} about ${area}`).join(", ");
  return el(
    "svg.picture",
    { viewBox: "0 0 520 290", role: "img", "aria-label": label },
    el("line", { x1: 70, x2: 450, y1: GROUND, y2: GROUND }),
    rootAreas.map((_, place) => root(spread(place, rootAreas.length))),
    fanned(largest).map((entry, place) => branch(entry, width * spread(place, largest.length), entry[1] / most, leavesFor(entry[1]))),
    el("path.trunk", { d: `M${CENTRE - 8} ${GROUND}q6-12 6-44h4q0 32 6 44z` }),
  );
}
