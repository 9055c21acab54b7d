// Builds elements. Stored text only ever becomes a text node, never markup.

const SVG_TAGS = new Set(["svg", "g", "path", "polyline", "circle", "line", "text", "tspan"]);

export const byId = (id) => document.getElementById(id);

// `spec` is a tag and its classes, as in "p.faint". Attributes and children that are false or null are left out.
export function el(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element[name] = value;
    // The Content-Security-Policy forbids a style attribute, but not this.
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const ICONS = {
  person: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21c1-8 15-8 16 0",
  spark: "M12 3c1 6 3 8 9 9c-6 1-8 3-9 9c-1-6-3-8-9-9c6-1 8-3 9-9",
  leaf: "M5 19C3 9 10 4 20 4c0 10-5 17-15 15M3 21L14 10",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  box: "M3 4h18v5H3zM5 9v11h14V9M10 13h4",
  shield: "M12 3l8 3c0 8-3 13-8 15c-5-2-8-7-8-15zM12 8v4M12 15.5v.1",
  pen: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  calendar: "M4 6h16v14H4zM4 11h16M8 3v5M16 3v5",
  swap: "M4 8h15l-4-4M20 16H5l4 4",
  people: "M6 9a3 3 0 1 0 6 0a3 3 0 1 0-6 0M3 20c1-7 11-7 12 0M16 6c4 1 4 5 0 6M18 15q2.5 1.5 3 5",
  up: "M4 11h4v9H4zM8 11l4-7c3 0 2 4 1.5 6H20l-2 10H8",
  down: "M4 13h4V4H4zM8 13l4 7c3 0 2-4 1.5-6H20L18 4H8",
  close: "M6 6l12 12M18 6L6 18",
  upload: "M12 16V4M7 9l5-5l5 5M4 15v5h16v-5",
};

export const icon = (name) =>
  el("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, el("path", { d: ICONS[name] }));
