// The settings for reading a file. They show the answers to earlier questions, which can so be taken back.

import type { Reading } from "../protocol.js";
import { byId, field, make, optionsFor } from "./dom.js";

/** A label, and then the values to choose from or the type of a field. */
const SETTINGS: Record<keyof Reading, [string, Record<string, string> | "text" | "number"]> = {
  header: ["Header", { none: "None" }],
  skip: ["Lines to skip", "number"],
  delimiter: [
    "Delimiter",
    { ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces" },
  ],
  encoding: [
    "Encoding",
    {
      "utf-8": "UTF-8",
      "windows-1252": "Windows, Latin-1",
      "windows-1250": "Central European",
      "windows-1251": "Cyrillic",
      shift_jis: "Shift JIS",
      gb18030: "GB 18030",
      "utf-16le": "UTF-16",
    },
  ],
  decimal: ["Decimal mark", { ".": "Point: 1.5", ",": "Comma: 1,5" }],
  thousands: ["Thousands", { ",": "1,000", ".": "1.000", " ": "1 000", "'": "1'000" }],
  dates: ["Dates", { dmy: "Day first", mdy: "Month first" }],
  na: ["Missing, as in n/a; -99", "text"],
  totals: ["Rows of totals", { skip: "Leave out", keep: "Keep" }],
  lastRow: ["A short last row", { skip: "Leave out", keep: "Keep" }],
  similarLevels: ["“Good” and “good”", { merge: "The same", keep: "Different" }],
  naLevel: ["NA as a category", { keep: "Keep", missing: "Missing" }],
  quotes: ["Quotes", { none: "Plain characters", trust: "May span lines" }],
  sheet: ["Sheet", "text"],
};

const controls = Object.entries(SETTINGS).map(([key, [label, values]]) => {
  const id = `reading-${key}`;
  const control =
    typeof values === "string"
      ? make("input", { id, type: values, min: "0", placeholder: "Automatic" })
      : make("select", { id }, ...optionsFor({ "": "Automatic", ...values }));
  byId("settings").append(field(label, control));
  return { key: key as keyof Reading, control };
});

function parse(key: keyof Reading, text: string): unknown {
  if (text === "") return undefined;
  if (key === "skip") return Math.max(0, Math.floor(Number(text)));
  return key === "na" ? text.split(";").map((word) => word.trim()) : text;
}

export function showReading(reading: Reading): void {
  for (const { key, control } of controls) control.value = [reading[key] ?? ""].flat().join("; ");
}

export function revealReading(): void {
  byId<HTMLDetailsElement>("reading").open = true;
  byId("reading").scrollIntoView();
  controls[0].control.focus();
}

export function onReading(current: () => Reading, handler: (reading: Reading) => void): void {
  for (const { key, control } of controls)
    control.onchange = () => handler({ ...current(), [key]: parse(key, control.value) });
  byId("forget").onclick = () => handler({});
}
