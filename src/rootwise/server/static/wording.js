// Numbers, dates and the engine's terms, in plain words.

export const percent = (share) => `${Math.round(100 * share)}%`;
export const capital = (text) => text.replace(/^./u, (first) => first.toUpperCase());
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

// The plain word, and then the papers' term.
export const LEVELS = {
  message: ["Message"],
  leaf: ["Fact", "leaf"],
  pattern: ["Pattern"],
  claim: ["Trait", "claim"],
  root_memory: ["Kept in mind", "root memory"],
};
export const AREAS = "health food money work learning family social home travel leisure beliefs personal".split(" ");

const SPEAKERS = { user: "You", correction: "Your correction", reported: "Reported by an assistant", other: "Someone else" };
export const speaker = (said) => said.speaker ?? SPEAKERS[said.kind] ?? capital(said.kind);

const DAY = { day: "numeric", month: "short", year: "numeric" };
const isBareDate = (time) => /T00:00:00(Z|\+00:00)$/.test(time);
const offsetOf = (time) => time.match(/[+-](?!00:00)\d\d:\d\d$/)?.[0];

// As written, whatever the reader's zone.
export const calendarDay = (time, parts = DAY) =>
  new Date(`${time.slice(0, 10)}T00:00Z`).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });

// By the speaker's clock where that is known, and otherwise by the reader's.
export const day = (time) =>
  isBareDate(time) || offsetOf(time) ? calendarDay(time) : new Date(time).toLocaleDateString("en-GB", DAY);

export function dayAndTime(time) {
  if (isBareDate(time)) return day(time);
  if (offsetOf(time)) return `${day(time)}, ${time.slice(11, 16)} UTC${offsetOf(time)}`;
  const clock = new Date(time).toLocaleTimeString("en-GB", { hour: "2-digit", minute: "2-digit", timeZoneName: "short" });
  return `${day(time)}, ${clock}`;
}

export const span = (first, last) => (day(first) === day(last) ? day(first) : `${day(first)} to ${day(last)}`);
