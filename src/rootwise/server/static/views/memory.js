// The links between the three views of the memory.

import { el } from "../dom.js";
import { address, link } from "../state.js";

const VIEWS = { tree: "Patterns", roots: "Kept in mind", facts: "All facts" };

export function memoryTabs() {
  const tab = ([view, label]) => el("a", { href: link(view), "aria-current": view === address().view && "page" }, label);
  return el("nav.segments", { "aria-label": "Memory" }, Object.entries(VIEWS).map(tab));
}
