import type { Dialect } from "../dialect.js";
import { TableError } from "../errors.js";

const TIME = String.raw`(?:[T ,]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?(Z|UTC|[AP]M|[+-]\d\d(?::?\d\d)?)?)?$`;
const YEAR_FIRST = new RegExp(String.raw`^(\d{4})[-/](\d\d?)(?:[-/](\d\d?))?${TIME}`);
const YEAR_LAST = new RegExp(String.raw`^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)${TIME}`);

export const looksLikeDate = (text: string): boolean =>
  YEAR_FIRST.test(text) || YEAR_LAST.test(text);

/** The epoch milliseconds of a date, in UTC unless it names a zone. Undefined if the text is no date. */
export function readDate(text: string, order: Dialect["dates"]): number | undefined {
  const iso = YEAR_FIRST.exec(text);
  const parts = iso ?? YEAR_LAST.exec(text);
  if (!parts) return undefined;
  if (!iso && parts[3].length < 4) throw new TableError("has no century. Write the year in full.");
  if (!iso && !order) {
    throw new TableError("is a date that does not say whether its day or its month comes first", [
      { options: { dates: "dmy" }, when: "the day comes first" },
      { options: { dates: "mdy" }, when: "the month comes first" },
    ]);
  }
  const [year, month, day] = (iso ? [1, 2, 3] : order === "dmy" ? [3, 2, 1] : [3, 1, 2]).map((k) =>
    Number(parts[k] ?? 1),
  );
  const [clock, minute, second] = [4, 5, 6].map((k) => Number(parts[k] ?? 0));
  const hour = parts[7]?.endsWith("M") ? (clock % 12) + (parts[7] === "PM" ? 12 : 0) : clock;
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  if (date.getUTCMonth() !== month - 1 || hour > 23 || minute > 59 || second >= 61) {
    const other = {
      options: { dates: order === "dmy" ? "mdy" : "dmy" },
      when: `the ${order === "dmy" ? "month" : "day"} comes first`,
    };
    throw new TableError("is not a date that exists", !iso && month > 12 ? [other] : []);
  }

  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(parts[7] ?? "") ?? [];
  const zone = (sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes));
  return date.getTime() + 60_000 * (60 * hour + minute - zone) + 1000 * second;
}
