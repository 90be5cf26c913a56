// The ways in which one date can be written.

import { TableError } from "../errors.js";

const MAX_LENGTH = 80;
const MONTHS =
  "january february march april may june july august september october november december".split(
    " ",
  );

const TIME = String.raw`(?:[T ,]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?(Z|UTC|GMT|[AP]M|[+-]\d\d(?::?\d\d)?)?)?$`;
const WEEKDAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?`;
const DAY = String.raw`(\d\d?)(?:st|nd|rd|th)?`;
const MONTH = String.raw`([a-z]{3,9})\.?`;
const YEAR = String.raw`(\d{4}|\d\d)`;

/** Each form, with the groups that hold its year, month and day. */
const FORMS = (
  [
    [String.raw`(\d{4})[-/](\d\d?|[a-z]{3,9})(?:[-/](\d\d?))?`, 1, 2, 3],
    [String.raw`(\d\d?)[-/.](\d\d?)[-/.]${YEAR}`, 3, 2, 1],
    [String.raw`${WEEKDAY}(?:${DAY}[-/. ]{0,2})?${MONTH}[-/, ]{0,2}(\d{4})`, 3, 2, 1],
    [String.raw`${DAY}[-/ ]?${MONTH}[-/ ]?(\d\d)`, 3, 2, 1],
    [String.raw`${WEEKDAY}${MONTH}[-/ ]{1,2}${DAY}[-/, ]{1,2}${YEAR}`, 3, 1, 2],
  ] as const
).map(([form, ...groups]) => ({ pattern: new RegExp(`^${form}${TIME}`, "i"), groups }));

/** A date as it is written. It may not exist. */
export interface WrittenDate {
  readonly year: string;
  readonly month: number;
  readonly day: number;
  /** Whether the month and the day may be the other way round, as in 03/04/2025. */
  readonly swappable: boolean;
  /** The hour, minute, second and zone. */
  readonly time: readonly (string | undefined)[];
}

export function parseDate(text: string): WrittenDate | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  for (const form of FORMS) {
    const parts = form.pattern.exec(text);
    if (!parts) continue;
    const [year, name, day = 1] = form.groups.map((k) => parts[k]);
    const month = name.length > 2 ? monthOf(name.toLowerCase()) : Number(name);
    if (Number.isNaN(month)) return undefined;
    return { year, month, day: Number(day), swappable: form === FORMS[1], time: parts.slice(4) };
  }
  return undefined;
}

const monthOf = (name: string): number =>
  MONTHS.findIndex((month) => month.startsWith(name)) + 1 || NaN;

export const looksLikeDate = (text: string): boolean => parseDate(text) !== undefined;

/** Epoch milliseconds, in UTC unless the date names a zone. */
export function epochOf(written: WrittenDate, swap: boolean): number {
  const { year, time } = written;
  if (year.length < 4) throw new TableError("has no century. Write the year in full.");
  const [month, day] = swap ? [written.day, written.month] : [written.month, written.day];
  const [clock, minute, second] = [0, 1, 2].map((k) => Number(time[k] ?? 0));
  const suffix = time[3]?.toUpperCase() ?? "";
  const hour = suffix.endsWith("M") ? (clock % 12) + (suffix === "PM" ? 12 : 0) : clock;
  const date = new Date(0);
  date.setUTCFullYear(Number(year), month - 1, day);
  const lastHour = minute + second === 0 ? 24 : 23;
  if (date.getUTCMonth() !== month - 1 || clock > lastHour || minute > 59 || second >= 61)
    throw new TableError("is not a date that exists");

  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(suffix) ?? [];
  const zone = (sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes));
  return date.getTime() + 60_000 * (60 * hour + minute - zone) + 1000 * second;
}

const PLAIN_ISO = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:[0-5]\d:[0-5]\d(?:\.\d{3})?Z?)?$/;
const MONTH_DAYS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** What `epochOf` gives, with no allocation, for the ISO dates that programs write. Otherwise NaN. */
export function epochOfPlain(text: string): number {
  if (!PLAIN_ISO.test(text)) return NaN;
  const [month, day] = [pairAt(text, 5), pairAt(text, 8)];
  if (!(day >= 1 && day <= MONTH_DAYS[month - 1])) return NaN;
  // Years that start in March end with their leap day.
  const year = 100 * pairAt(text, 0) + pairAt(text, 2) - (month < 3 ? 1 : 0);
  const leaps = Math.floor(year / 4) - Math.floor(year / 100) + Math.floor(year / 400);
  const days = 365 * year + leaps + Math.floor((153 * ((month + 9) % 12) + 2) / 5) + day - 719_469;
  if (text.length === 10) return 86_400_000 * days;
  const hour = pairAt(text, 11);
  if (hour > 23) return NaN;
  const fraction = text.length > 20 ? 10 * pairAt(text, 20) + text.charCodeAt(22) - 48 : 0;
  return 60_000 * (1440 * days + 60 * hour + pairAt(text, 14)) + 1000 * pairAt(text, 17) + fraction;
}

const pairAt = (text: string, at: number): number =>
  10 * text.charCodeAt(at) + text.charCodeAt(at + 1) - 11 * 48;
