// Small helpers for the page. Stored text only ever becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);
export const day = (time) => new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
export const percent = (share) => `${Math.round(100 * share)}%`;
export const spaced = (name) => name.replaceAll("_", " ");
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

const SVG_TAGS = new Set(["svg", "path", "polyline", "circle", "line", "text"]);

export function el(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name === "share") element.style.setProperty("--share", `${100 * value}%`);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const empty = (title, hint) => el("div.empty", {}, el("h2", {}, title), el("p", {}, hint));

export function nodeButton(node) {
  const leaf = node.level === "leaf";
  const past = node.status !== "active";
  const note = past ? `${node.status} ${day(node.valid_to)}` : leaf && day(node.sources[0].at);
  return el(
    `button.node.${node.level}${past ? ".past" : ""}`,
    { "data-id": node.id, title: `${spaced(node.kind)}, confidence ${percent(node.confidence)}` },
    el("span", { dir: "auto" }, node.text),
    note && el("small", {}, note),
    !leaf && el("i.gauge", { share: node.confidence }),
  );
}

// A list that draws only its first few entries, so that thousands stay quick.
export function capped(entries, draw, first, spec = "div.stack") {
  const list = el(spec);
  const extend = (start, end) => {
    const drawn = entries.slice(start, end).map(draw);
    list.append(...drawn);
    if (end < entries.length) {
      const more = el("button.plain", {}, `${(entries.length - end).toLocaleString("en")} more…`);
      more.onclick = () => {
        more.remove();
        const [next] = extend(end, end + 50);
        (next.querySelector("button") ?? next).focus();
      };
      list.append(more);
    }
    return drawn;
  };
  extend(0, first);
  return list;
}

// Resolves to the field's text, to true if there is no field, or to null when cancelled.
export function prompt(title, message, action, field) {
  const dialog = byId("dialog");
  const cancel = el("button", { type: "button", onclick: () => dialog.close("") }, "Cancel");
  const buttons = el("div.row", {}, cancel, el("button.primary", { value: "ok" }, action));
  field?.setAttribute("aria-label", title);
  const heading = el("h2", { id: "dialog-title" }, title);
  dialog.replaceChildren(el("form.stack.wide", { method: "dialog" }, heading, el("p", {}, message), field, buttons));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? (field?.value ?? true) : null);
  });
}
