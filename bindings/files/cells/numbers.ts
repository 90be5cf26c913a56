import { readDate } from "./dates.js";
import type { Dialect } from "../dialect.js";
import { type Remedy, TableError } from "../errors.js";
import { tidy } from "./tidy.js";

/** How a column is written, as plain data that JSON can carry. */
export interface Convention {
  readonly dates: boolean;
}

const PLAIN = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const COULD_BE_GROUPED = /^[+-]?[1-9]\d{0,2}(\.\d{3})+$/;

/** The conventions that are offered for a number that the present one cannot read. */
const CONVENTIONS: readonly Remedy[] = [
  { options: { decimal: "," }, when: "the comma is the decimal mark" },
  { options: { thousands: "," }, when: "commas separate thousands" },
  { options: { decimal: ",", thousands: "." }, when: "points separate thousands" },
  { options: { thousands: " " }, when: "spaces separate thousands" },
  {
    options: { decimal: ",", thousands: " " },
    when: "spaces separate thousands, before a decimal comma",
  },
  { options: { thousands: "'" }, when: "apostrophes separate thousands" },
];

/** NaN unless the text is a number under this convention. */
function readNumber(
  text: string,
  { decimal = ".", thousands }: { decimal?: string; thousands?: string },
): number {
  const [whole, ...fraction] = text
    .normalize("NFKC")
    .replace(/−/g, "-")
    .replace(/’/g, "'")
    .split(decimal);
  const groups = thousands ? whole.split(thousands) : [whole];
  if (groups.length > 1 && !/^[+-]?[1-9]\d{0,2}(_\d{2,3})*_\d{3}$/.test(groups.join("_")))
    return NaN;
  const parts = [groups.join(""), ...fraction];
  const plain = parts.join(".");
  // NFKC would make "5²" into "52".
  return PLAIN.test(plain) && !parts.some((part) => part.includes(".")) && !/\p{No}/u.test(text)
    ? Number(plain)
    : NaN;
}

export function isMissing(text: string, { na }: Dialect): boolean {
  return text === "" || text === "NA" || (na?.includes(text) ?? false);
}

/** Whether the text is a number in any convention. */
export function looksLikeNumber(text: string): boolean {
  return [{}, ...CONVENTIONS.map(({ options }) => options)].some(
    (options) => !Number.isNaN(readNumber(text, options)),
  );
}

/** Whether a column could hold whole numbers with points between thousands: 950, 1.200, 2.700. */
export function looksGrouped(texts: readonly string[]): boolean {
  const pointed = texts.filter((text) => text.includes("."));
  return (
    pointed.length > 0 &&
    pointed.every((text) => COULD_BE_GROUPED.test(text)) &&
    !texts.some((text) => /^[+-]?\d{4}/.test(text))
  );
}

/** Reads the cells of one column as numbers or as dates. Its errors continue a sentence that starts with the cell. */
export class NumberReader {
  /** Whether the column has turned out to hold dates. */
  dates = false;
  private numbers = false;
  private readonly quick: boolean;

  /** @param doubtful Whether a point may be separating thousands, to judge by the rest of the file. */
  constructor(
    private readonly dialect: Dialect,
    private readonly doubtful: boolean,
    private readonly expectDates?: boolean,
  ) {
    this.quick =
      !doubtful &&
      dialect.decimal !== "," &&
      dialect.thousands !== "." &&
      !dialect.na?.some(looksLikeNumber);
  }

  /** NaN for a missing value. */
  read(cell: string): number {
    const value = +cell;
    if (this.quick && this.numbers && value - value === 0 && isDecimal(cell)) return value;

    const text = tidy(cell);
    if (isMissing(text, this.dialect)) return NaN;
    const date = readDate(text, this.dialect.dates);
    const number = date ?? this.readNumber(text);
    if (this.dialect.na?.some((marker) => readNumber(marker, this.dialect) === number)) return NaN;
    if (this.expectDates === (date === undefined)) {
      throw new TableError(
        this.expectDates
          ? "is a number, but the model was fitted to dates"
          : "is a date, but the model was fitted to numbers",
      );
    }
    if (date === undefined ? this.dates : this.numbers)
      throw new TableError("is in a column that mixes numbers and dates");
    [this.dates, this.numbers] = [date !== undefined, date === undefined];
    return number;
  }

  private readNumber(text: string): number {
    if (this.doubtful && COULD_BE_GROUPED.test(text)) {
      throw new TableError("could have a decimal point or a thousands separator", [
        CONVENTIONS[2],
        { options: { decimal: "." }, when: "the point is the decimal mark" },
      ]);
    }
    const value = readNumber(text, this.dialect);
    if (Number.isFinite(value)) return value;
    if (!Number.isNaN(value)) throw new TableError("is too large for a double");

    const fitting = CONVENTIONS.filter(({ options }) => !Number.isNaN(readNumber(text, options)));
    const needed = fitting.filter(
      ({ options }) =>
        text
          .normalize("NFKC")
          .replace(/’/g, "'")
          .includes(options.thousands ?? ",") && text.includes(options.decimal ?? ""),
    );
    if (fitting.length > 0)
      throw new TableError(
        "has a decimal comma or a thousands separator",
        needed.length > 0 ? needed : fitting,
      );
    if (PLAIN.test(text))
      throw new TableError("has a decimal point, although decimal commas were announced");
    throw new TableError(
      "is not a number or an ISO date",
      /\d/.test(text) ? [] : [{ options: { na: text }, when: "it means a missing value" }],
    );
  }
}

/** Of text that `Number` accepts, whether it is neither blank nor hexadecimal, octal or binary. */
function isDecimal(cell: string): boolean {
  const first = cell.charCodeAt(0);
  return first > 48 || first === 45 || (first === 48 && !(cell.charCodeAt(1) > 57));
}
