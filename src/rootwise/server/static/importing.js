// Imports. Each file has its own card, which goes from a preview, through any questions, to a result.

import { call, post } from "./api.js";
import { action, dialog, notify } from "./dialogs.js";
import { el, fill, icon } from "./dom.js";
import { words } from "./parts.js";
import { address, announce, go, link, state } from "./state.js";
import { count, span } from "./wording.js";

const DATE_ORDERS = { dmy: "Day first: 1 February 2003", mdy: "Month first: 2 January 2003", ymd: "Year first: 3 February 2001" };
// It outlives the view, so that an import goes on while the user looks around.
export const importCards = el("div.stack");
// One file at a time, so that a pile of them cannot crowd the server.
let queue = Promise.resolve();

export const clearImports = () => fill(importCards);

export function addFiles(files) {
  if (state.setup.demo) return notify("The demo takes no files, since nothing in it is kept.", { failed: true });
  for (const file of files) new Import(file).start();
  if (address().view !== "data") go(link("data"));
}

export function dropZone() {
  const onchange = ({ target }) => {
    addFiles([...target.files]);
    target.value = "";
  };
  const input = el("input", { type: "file", multiple: "", hidden: "", onchange });
  return el(
    "div.drop",
    {},
    icon("upload"),
    el("p", {}, "Drop an export from ChatGPT, Claude, Gemini, WhatsApp, Telegram, Slack or Discord, or your own notes."),
    el("button.primary", { onclick: () => input.click() }, "Choose files"),
    el("small", {}, "You will see a preview before anything is stored."),
    input,
  );
}

export function undoImport(id, messages, afterwards) {
  dialog({
    title: "Undo this import?",
    content: el("p", {}, `This erases the ${count(messages, "message")} that it added, and all that was learned from them. You can import the file again.`),
    confirm: "Undo import",
    danger: true,
    work: async () => {
      await post("v1/undo-import", { id });
      afterwards?.();
      announce("changed");
      notify("The import is undone.");
    },
  });
}

function leftOut(report) {
  const lines = [...report.left_out, ...report.problems, ...report.unread_dates];
  const undated = report.undated > 0 && el("p.faint", {}, `${count(report.undated, "message has", "messages have")} no date, and will count as said today.`);
  const list = el("ul.preview", {}, lines.slice(0, 100).map((line) => words(line, "li")));
  return [undated, lines.length > 0 && el("details", {}, el("summary", {}, `${count(lines.length, "part")} could not be read`), list)];
}

class Import {
  constructor(file) {
    this.file = file;
    this.query = { user_id: state.user, filename: file.name };
    this.card = el("section.card.stack.import", { "aria-live": "polite" });
    importCards.append(this.card);
  }

  async start() {
    const opening = await this.file.slice(0, 40).text().catch(() => null);
    if (opening === null) this.show(el("p.problem", {}, "This could not be opened. If it is a folder, zip it first."), this.buttons());
    else if (/^\{"type": ?"rootwise"/.test(opening)) this.offerRestore();
    else this.preview();
  }

  show(...content) {
    fill(this.card, words(this.file.name, "h3"), content);
  }

  buttons(...others) {
    return el("div.row", {}, others, action("button.quiet", "Dismiss", () => this.card.remove()));
  }

  // Sends the file when its turn comes. `retry` is what to do again if that fails.
  upload(path, query, stage, onDone, retry) {
    const [bar, label] = [el("progress", { "aria-label": stage }), el("p.faint", {}, "Waiting…")];
    const onUpload = (share) => {
      fill(label, share < 1 ? "Uploading…" : `${stage}…`);
      if (share < 1) bar.value = share;
      else bar.removeAttribute("value");
    };
    this.show(bar, label);
    queue = queue.then(async () => {
      // The user has changed, or signed out.
      if (!importCards.contains(this.card)) return;
      try {
        onDone(await call(path, { query: { ...this.query, ...query }, body: this.file, onUpload }));
      } catch (error) {
        this.refused(error, retry);
      }
    });
  }

  preview(answer = {}) {
    Object.assign(this.query, answer);
    this.upload("v1/import", { dry_run: true }, "Reading", (report) => this.showPreview(report), () => this.preview());
  }

  ask(question, hint, choices) {
    const choice = ([label, answer]) => action("button", words(label), () => this.preview(answer));
    this.show(el("p.statement", {}, question), el("p.faint", {}, hint), this.buttons(choices.map(choice)));
  }

  refused(error, retry) {
    if (error.code === "speaker_needed") {
      const choices = Object.entries(error.speakers ?? {}).map(([me, messages]) => [`${me} (${count(messages, "message")})`, { me }]);
      this.ask("Which of these is you?", "Only your own words become facts about you.", choices);
    } else if (error.code === "date_order_needed") {
      const choices = Object.entries(DATE_ORDERS).map(([date_order, label]) => [label, { date_order }]);
      this.ask("How are this file's dates written?", "Choose what 01/02/03 would mean.", choices);
    } else {
      // The server's copy lies in a temporary folder, which means nothing to the user.
      const message = error.message.replace(/(?:[A-Z]:)?[\\/]\S*tmp\w+[\\/]/g, "");
      this.show(el("p.problem", {}, message), this.buttons(error.status !== 422 && action("button", "Try again", retry)));
    }
  }

  showPreview(report) {
    const who = (speaker) => words(`${speaker.name}${speaker.is_user ? " (you)" : ""} · ${speaker.messages.toLocaleString("en")}`, "span.tag");
    const dates = report.first_at ? `, ${span(report.first_at, report.last_at)}` : "";
    const hasWork = report.added > 0 || report.repaired > 0;
    this.show(
      el("p.statement", {}, `${count(report.added, "new message")}${dates}`),
      el("p.meta", {}, el("span", {}, `Read as ${report.formats.join(", ")}`), report.speakers.slice(0, 12).map(who)),
      report.known > 0 && el("p.faint", {}, `${count(report.known, "message is", "messages are")} already here.`),
      report.repaired > 0 && el("p.faint", {}, `It puts right ${count(report.repaired, "message")} that an earlier import misread.`),
      report.usage.calls > 0 && el("p.faint", {}, `It will take about ${count(report.usage.calls, "call")} to the language model.`),
      el("ul.preview", {}, report.samples.map((line) => words(line, "li"))),
      leftOut(report),
      this.buttons(
        hasWork && action("button.primary", "Import", () => this.store()),
        (this.query.me || this.query.date_order) && action("button", "Change my answers", () => this.preview({ me: null, date_order: null })),
      ),
    );
  }

  store() {
    const onDone = (report) => {
      const undo = action("button", "Undo", () => undoImport(report.id, report.added, () => this.card.remove()));
      this.finish(`Added ${count(report.added, "message")}.`, report.added > 0 && undo);
    };
    this.upload("v1/import", { wait: false }, "Storing", onDone, () => this.store());
  }

  offerRestore() {
    const restore = () => this.upload("v1/restore", {}, "Restoring", () => this.finish("Restored."), restore);
    const hint = el("p", {}, "This is a rootwise export. It can be restored into a memory that is empty.");
    this.show(hint, this.buttons(action("button.primary", "Restore", restore)));
  }

  finish(text, undo) {
    this.show(el("p.statement", {}, text), this.buttons(el("a.button.primary", { href: link("profile") }, "See the profile"), undo));
    announce("changed");
  }
}
