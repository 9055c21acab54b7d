// Putting things right: correcting, bringing back and forgetting.

import { key, post } from "./api.js";
import { dialog, notify } from "./dialogs.js";
import { el } from "./dom.js";
import { words } from "./parts.js";
import { announce, here, link, state } from "./state.js";
import { count, day } from "./wording.js";

const LISTED = 8;

export function correct(card) {
  const field = el("textarea", { required: "", maxlength: 2000, rows: 3, dir: "auto" });
  const user = state.user;
  dialog({
    title: "Correct this",
    content: [words(card.text, "blockquote"), el("label.field", {}, el("span", {}, "What is true, in your own words"), field)],
    confirm: "Save",
    work: async () => {
      const receipt = await post("v1/correct", { id: card.id, text: field.value });
      if (user === state.user) finish("Corrected.", here({ open: receipt.created[0] }));
    },
  });
}

export async function reinstate(card) {
  await post("inspector/reinstate", { id: card.id });
  announce("changed");
  notify(card.replaced_by ? "Both are now remembered as true." : "It is remembered as true again.");
}

// The address is replaced, since the old one may name what is now gone.
function finish(text, address) {
  history.replaceState(null, "", address);
  announce("changed");
  notify(text);
}

function listed(title, texts, total = texts.length) {
  if (!total) return null;
  const shown = texts.slice(0, LISTED);
  const more = total > shown.length && el("li.faint", {}, `and ${(total - shown.length).toLocaleString("en")} more`);
  return el("section", {}, el("h3.label", {}, title), el("ul.preview", {}, shown.map((text) => words(text, "li")), more));
}

// `target` is a body for /v1/forget. Nothing goes until its preview has been seen.
export async function forget(target, title, addressAfter = here({ open: null })) {
  const user = state.user;
  const preview = await post("v1/forget", { ...target, dry_run: true });
  const quoted = new Set(preview.quotes.map((quote) => quote.source.message_id));
  const nodes = preview.removed.filter((id) => !quoted.has(id));
  const groups = [nodes, preview.mentions, preview.restored];
  const [gone, mentions, restored] = await Promise.all(
    groups.map((ids) => (ids.length ? post("inspector/cards", { ids: ids.slice(0, LISTED) }) : [])),
  );
  if (user !== state.user) return;
  const textOf = (card) => (card.level === "root_memory" ? `What is kept in mind about ${card.area}` : card.text);
  const dated = (text, at) => [el("span.clamp", {}, text), el("small", {}, day(at))];
  dialog({
    title,
    content: [
      el("p", {}, quoted.size ? "This can't be undone." : "What you said stays, and will not lead to this conclusion again."),
      listed("These words will be erased", preview.quotes.map((quote) => dated(quote.text, quote.source.at))),
      listed(quoted.size ? "So will what was learned from them" : "This will go", gone.map(textOf), nodes.length),
      listed("These will count as true again", restored.map(textOf), preview.restored.length),
      listed("These messages still mention it, and will stay", mentions.map((card) => dated(card.text, card.at)), preview.mentions.length),
    ],
    confirm: "Forget for good",
    danger: true,
    work: async () => {
      const { mentions } = await post("v1/forget", target);
      const left = mentions.length ? ` It is still mentioned in ${count(mentions.length, "other message")}.` : "";
      if (user === state.user) finish(`Forgotten.${left}`, addressAfter);
    },
  });
}

export function forgetEverything({ messages, nodes }) {
  const field = el("input", { required: "", pattern: "\\s*[Ff]orget\\s*", title: "Type the word forget.", autocomplete: "off" });
  const keys = key.get() && state.setup.one_user ? " Your key will stop working." : "";
  dialog({
    title: "Forget everything?",
    content: [
      el("p", {}, `This erases ${count(messages, "message")}, ${count(nodes.leaf, "fact")} and all else about `, words(state.user, "b"), `. It can't be undone.${keys}`),
      el("label.field", {}, el("span", {}, "Type “forget” to confirm"), field),
    ],
    confirm: "Forget everything",
    danger: true,
    work: async () => {
      await post("v1/forget", { everything: true });
      finish("Everything is forgotten.", link("profile"));
    },
  });
}
