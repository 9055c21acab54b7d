// Bringing a history in, taking it away, and erasing it.

import { get, send } from "../api.js";
import { forgetEverything } from "../changes.js";
import { action } from "../dialogs.js";
import { el } from "../dom.js";
import { dropZone, importCards, undoImport } from "../importing.js";
import { folded, heading, panel } from "../parts.js";
import { state } from "../state.js";
import { count, span } from "../wording.js";

async function download() {
  const name = `rootwise-${state.user.replace(/[^\w-]/g, "_")}.jsonl`;
  const href = URL.createObjectURL(new Blob([await send("v1/export")], { type: "application/x-ndjson" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const pastImport = ({ id, messages, first_at, last_at }) =>
  el("div.row", {}, el("span.grow", {}, `${count(messages, "message")}, ${span(first_at, last_at)}`), action("button", "Undo import", () => undoImport(id, messages)));

const inTheDemo = () =>
  el(
    "div.drop",
    {},
    el("p", {}, "The demo takes no files, since nothing in it is kept. To see your own history, stop it and run:"),
    el("code", {}, "rootwise serve"),
  );

export async function data() {
  const [status, imports] = await Promise.all([get("v1/status"), get("inspector/imports")]);
  const held = `${count(status.messages, "message")} and ${count(status.nodes.leaf, "fact")}`;
  const offer = (text, button) => el("div.stack", {}, el("p", {}, text), el("div.row", {}, button));
  return [
    heading("Your data", `This memory holds ${held}.`),
    el("section.stack", {}, el("h2.label", {}, "Import"), state.setup.demo ? inTheDemo() : dropZone(), importCards),
    imports.length > 0 && !state.setup.demo && panel("", "box", "Earlier imports", folded("div.stack.tight", imports, pastImport, 5)),
    status.messages > 0 &&
      el(
        "div.pair",
        {},
        panel("", "box", "Export", offer("One file with every message and all that was learned. Drop it on an empty memory to restore it.", action("button", "Download everything", download))),
        panel(".against", "shield", "Start again", offer("Erase every message and all that was learned. To forget less, open a fact or a chat.", action("button.danger", "Forget everything", () => forgetEverything(status)))),
      ),
  ];
}
