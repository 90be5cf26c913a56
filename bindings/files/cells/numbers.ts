// A column of numbers or dates is written in one way, which its cells reveal bit by bit.

import type { Dialect } from "../dialect.js";
import { quote, type Remedy, TableError } from "../errors.js";
import { epochOf, epochOfPlain, parseDate, type WrittenDate } from "./dates.js";
import { type Mark, type Numeral, parseNumeral } from "./numerals.js";
import { intact, tidy } from "./tidy.js";

/** How a column is written, as plain data that JSON can carry. What is not known is left out. */
export interface Convention {
  readonly dates: boolean;
  readonly order?: "dmy" | "mdy";
  readonly decimal?: Mark;
  /** Whether the other of point and comma separates thousands. */
  readonly grouped?: boolean;
  /** What stands beside each number, such as "$" or "kg", or "" for nothing. It scales no value: 2% is 2. */
  readonly unit?: string;
  /** The shapes of the cells met, as bits that only the reader needs. */
  readonly shapes?: number;
}

const NUMBER = 1;
/** 5 */
const INTEGER = 2;
/** 950 */
const HUNDREDS = 4;
/** 12.345, which could be 12345 */
const POINTED = 8;
/** 12.340 */
const PADDED = 16;
/** 1.234 */
const SMALL = 32;
/** 12,345 */
const COMMA = 64;
/** 03/04/2025 */
const SWAPPABLE = 128;
/** Pointed cells have been handed on as decimals, without proof. */
const ASSUMED = 256;
/** A doubt was settled by another file's convention. */
const BORROWED = 512;
/** Where the four bits start that hold the magnitudes of whole numbers, and of pointed cells. */
const WHOLE_MAGNITUDES = 10;
const POINTED_MAGNITUDES = 14;

const POINT_DECIMAL = { options: { decimal: "." }, when: "the point is the decimal mark" };
const COMMA_DECIMAL = { options: { decimal: "," }, when: "the comma is the decimal mark" };
const POINT_GROUPS = {
  options: { decimal: ",", thousands: "." },
  when: "points separate thousands",
};
const COMMA_GROUPS = { options: { thousands: "," }, when: "commas separate thousands" };
const ORDERS = {
  dmy: { options: { dates: "dmy" }, when: "the day comes first" },
  mdy: { options: { dates: "mdy" }, when: "the month comes first" },
};
/** The remedy that imposes each decimal mark or order on a column. */
export const READINGS = { ".": POINT_DECIMAL, ",": POINT_GROUPS, ...ORDERS };
const QUESTIONS: Record<number, [string, Remedy[]]> = {
  [POINTED]: ["could have a decimal point or a thousands separator", [POINT_GROUPS, POINT_DECIMAL]],
  [COMMA]: ["has a decimal comma or a thousands separator", [COMMA_DECIMAL, COMMA_GROUPS]],
  [SWAPPABLE]: [
    "is a date that does not say whether its day or its month comes first",
    [ORDERS.dmy, ORDERS.mdy],
  ],
};

/** An integer of so many digits, and these powers of ten, are exact. So their quotient is correctly rounded. */
const EXACT_DIGITS = 15;
const POWERS = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, k) => Number(`1e${k}`));

export function isMissing(text: string, { na }: Dialect): boolean {
  return text === "" || text === "NA" || (na?.includes(text) ?? false);
}

/** Whether the text is a number in any convention. */
export function looksLikeNumber(text: string): boolean {
  const numeral = parseNumeral(text);
  return numeral !== undefined && numeral.fault === undefined;
}

/** Whether the text is a number only if its comma is a decimal mark. */
export const hasDecimalComma = (text: string): boolean =>
  text.includes(",") && Number.isNaN(parseNumeral(text)?.values["."]);

/** One of four bits. They are coarse, so that a convention soon stops changing. */
const magnitude = (size: number): number => (size < 5 ? 1 : size < 10 ? 2 : size < 100 ? 4 : 8);

/** Zero, and the −99 that stands for no value, are written bare even among fixed decimals. */
function integerShape(value: number): number {
  if (value === 0 || value === -9 || value === -99 || value === -999 || value === -9999)
    return NUMBER;
  const size = Math.abs(value);
  // A bare 1200 has no thousands separator, so it must not count as lying above the pointed cells.
  const shape = NUMBER | INTEGER | ((size < 1000 ? magnitude(size) : 1) << WHOLE_MAGNITUDES);
  return size > 100 && size < 1000 ? shape | HUNDREDS : shape;
}

/** @param size What the cell is without its point: from 1000 to 999999. */
const pointedShape = (size: number): number =>
  NUMBER |
  POINTED |
  ((size | 0) % 10 === 0 ? PADDED : 0) |
  (size < 10_000 ? SMALL : 0) |
  (magnitude(size / 1000) << POINTED_MAGNITUDES);

/**
 * Whatever writes 1.500 for 1.5 writes 5.000 for 5. Decimals do not leap from 950 to 1.234 with never a
 * shorter fraction, nor are all their large values whole and all their small ones not. And few prices but
 * those in dollars have three decimals after a point.
 */
export function looksGrouped({ shapes = 0, unit = "" }: Convention): boolean {
  const has = (wanted: number): boolean => (shapes & wanted) === wanted;
  const wholes = (shapes >> WHOLE_MAGNITUDES) & 15;
  const leastWhole = wholes & -wholes;
  return (
    has(INTEGER | PADDED) ||
    has(HUNDREDS | SMALL) ||
    leastWhole > shapes >> POINTED_MAGNITUDES ||
    /(?![$£])\p{Sc}/u.test(unit)
  );
}

/** How a finished column came by its decimal mark or order. An option counts as proof. */
export const basisOf = ({ shapes = 0 }: Convention): "proved" | "borrowed" | "assumed" =>
  shapes & BORROWED ? "borrowed" : shapes & ASSUMED ? "assumed" : "proved";

/** The names of the columns that hold dates. */
export const datesIn = (conventions: ReadonlyMap<string, Convention>): string[] =>
  [...conventions].flatMap(([name, { dates }]) => (dates ? name : []));

/** A unit, for a message. */
export const besideNumber = (unit: string): string => (unit ? quote(unit) : "nothing");

/**
 * Reads the cells of one column as numbers or as dates. Its errors continue a sentence that starts with the cell.
 * While it is `waiting` its values are guesses, and the cells must be read again once it has learned more.
 */
export class NumberReader {
  /** Replaced whenever it changes, and only then. */
  convention: Convention = { dates: false };
  private readonly markers: Numeral[];
  // What the convention means for plain cells.
  private quick = false;
  private bare = false;
  private proved = false;
  private mark = 0;
  private shapes = 0;

  /** @param earlier The column's convention in an earlier file. It is only compared, so may have any shape. */
  constructor(
    private readonly dialect: Dialect,
    private readonly expectDates?: boolean,
    private readonly earlier?: Convention,
    resumed?: Convention | null,
  ) {
    const { na = [], thousands, dates: order } = dialect;
    const { decimal = thousands === "." ? "," : thousands ? "." : undefined } = dialect;
    const grouped = thousands === "." || thousands === "," || undefined;
    this.markers = na
      .flatMap((text) => parseNumeral(text, thousands) ?? [])
      .filter(({ unit, fault }) => !unit && !fault);
    this.learn(resumed ?? { order, decimal, grouped });
  }

  /** The shape of the cells that could still be read in two ways, or 0. */
  get doubt(): number {
    const { order, decimal, grouped } = this.convention;
    if (this.shapes & SWAPPABLE && !order) return SWAPPABLE;
    if (this.shapes & COMMA && decimal !== "," && !grouped) return COMMA;
    return this.shapes & POINTED && decimal !== "." && !grouped ? POINTED : 0;
  }

  get waiting(): boolean {
    return this.doubt !== 0 && !(this.doubt === POINTED && this.shapes & ASSUMED);
  }

  /**
   * Ends the wait for proof, or throws the question.
   * @param commasLikely Whether the rest of the file suggests decimal commas.
   * @param final Whether the column has ended.
   */
  decide(commasLikely: boolean, final: boolean): void {
    const { order, decimal, grouped } = this.earlier ?? {};
    const shapes = this.shapes | BORROWED;
    if (this.doubt === SWAPPABLE) {
      if (order === "dmy" || order === "mdy") this.learn({ order, shapes });
    } else if (this.doubt && (decimal === "." || decimal === ",")) {
      if (decimal === (this.convention.decimal ?? decimal))
        this.learn({ decimal, grouped: grouped === true || undefined, shapes });
    }
    if (!this.doubt) return;
    if (
      this.doubt !== POINTED ||
      this.convention.decimal ||
      commasLikely ||
      looksGrouped(this.convention)
    )
      throw new TableError(...QUESTIONS[this.doubt]);
    this.learn({ decimal: final ? "." : undefined, shapes: this.shapes | ASSUMED });
  }

  /** NaN for a missing value. */
  read(cell: string): number {
    if (this.quick) {
      const value = this.readPlain(cell);
      if (this.bare ? value - value === 0 : value === 0) return value;
    } else if (this.convention.dates && !isMissing(cell, this.dialect)) {
      const value = epochOfPlain(cell);
      if (value === value) return value;
    }
    const text = tidy(cell);
    if (text !== cell) return this.read(text);
    if (isMissing(text, this.dialect)) return NaN;
    const date = parseDate(intact(text, this.dialect));
    if (date) return this.readDate(date);
    const numeral = parseNumeral(text, this.dialect.thousands);
    if (numeral) return this.readNumeral(numeral, text);
    if (/[\p{Sc}%]/u.test(text))
      throw new TableError("is not one amount with one unit. Write it as a plain number.", [
        asMissing(text),
      ]);
    throw notANumber(text);
  }

  /** The value of a bare number that has nothing to teach. Otherwise not finite. */
  private readPlain(cell: string): number {
    const { length } = cell;
    const start = cell.charCodeAt(0) === 45 ? 1 : 0;
    if (length === start) return NaN;
    if (length - start > EXACT_DIGITS) return this.readLong(cell, start);
    let size = 0;
    let point = -1;
    for (let i = start; i < length; i++) {
      const code = cell.charCodeAt(i);
      if (code >= 48 && code <= 57) size = 10 * size + (code - 48);
      else if (code === this.mark && point < 0 && i < length - 1) point = i;
      else return this.readLong(cell, start);
    }
    const places = point < 0 ? 0 : length - 1 - point;
    const value = (start ? -size : size) / POWERS[places];
    if (this.proved) return value;
    if (point >= 0 && (places !== 3 || point - start > 3 || cell.charCodeAt(start) < 49))
      return NaN;
    return (point < 0 ? integerShape(value) : pointedShape(size)) & ~this.shapes ? NaN : value;
  }

  /** `Number` also takes blanks, and hexadecimal, octal and binary. */
  private readLong(cell: string, start: number): number {
    const first = cell.charCodeAt(start);
    if (first < 48 || first > 57 || (first === 48 && cell.charCodeAt(start + 1) > 57)) return NaN;
    if (this.proved) return this.mark === 46 ? +cell : NaN;
    return this.shapes & INTEGER && !/[.\s]/.test(cell) ? +cell : NaN;
  }

  private readNumeral({ digits, values, unit, fault }: Numeral, text: string): number {
    if (fault) throw new TableError(fault);
    const { ".": point, ",": comma } = values;
    const proof = Number.isNaN(comma) ? "." : Number.isNaN(point) ? "," : undefined;
    const mark = proof ?? this.convention.decimal ?? ".";
    const value = values[mark];
    if (this.markers.some((marker) => marker.values[mark] === value)) return NaN;
    if (!Number.isFinite(value)) throw new TableError("is too large for a double");
    this.checkKind(false);
    // Zero is often written without its unit.
    if (unit || value !== 0) this.learnUnit(unit, text);

    let shape = NUMBER;
    if (proof) this.learnDecimal(proof, digits.includes(proof === "." ? "," : "."));
    else if (digits.includes(",")) shape |= COMMA;
    else if (digits.includes(".")) shape = pointedShape(Number(digits.replace(".", "")));
    else shape = integerShape(value);
    this.learn({ shapes: this.shapes | shape });
    return value;
  }

  private learnDecimal(decimal: Mark, grouped: boolean): void {
    const assumed = this.shapes & ASSUMED && this.doubt === POINTED;
    if (decimal === (this.convention.decimal ?? (assumed ? "." : decimal)))
      return this.learn({ decimal, grouped: grouped || undefined, shapes: this.shapes & ~ASSUMED });
    const [own, other] = decimal === "." ? ["point", "comma"] : ["comma", "point"];
    const has = `is written for a decimal ${own}`;
    if (this.dialect.decimal ?? this.dialect.thousands)
      throw new TableError(`${has}, although decimal ${other}s were announced`, [
        decimal === "." ? POINT_DECIMAL : COMMA_DECIMAL,
      ]);
    throw new TableError(
      `${has}, but earlier values were read with a decimal ${other}. A column needs one decimal mark.`,
      assumed ? [POINT_GROUPS] : [],
    );
  }

  private learnUnit(unit: string, text: string): void {
    const { unit: known = unit } = this.convention;
    const fitted = this.earlier?.unit;
    const clash = (others: string, mark: string): TableError =>
      new TableError(
        `has ${besideNumber(unit)} beside its number, but ${others} ${besideNumber(mark)}. Give every value the same unit or mark, or none.`,
        unit ? [{ ...asMissing(text), when: "its row may be left out" }] : [],
      );
    if (unit !== known) throw clash("earlier values have", known);
    if (unit && typeof fitted === "string" && unit !== fitted)
      throw clash("the model's values had", fitted);
    this.learn({ unit });
  }

  private readDate(date: WrittenDate): number {
    this.checkKind(true);
    const { swappable, month, day } = date;
    const proof = !swappable || month > 12 === day > 12 ? undefined : day > 12 ? "dmy" : "mdy";
    const order = this.convention.order ?? proof;
    if (proof && proof !== order) {
      throw this.dialect.dates
        ? new TableError("is not a date that exists", [ORDERS[proof]])
        : new TableError(
            "has its day and month in another order than earlier dates. Use one order.",
          );
    }
    const value = epochOf(date, swappable && order === "mdy");
    const shape = swappable && month !== day ? SWAPPABLE : 0;
    this.learn({ dates: true, order, shapes: this.shapes | shape });
    return value;
  }

  private checkKind(dates: boolean): void {
    if (this.expectDates === !dates) {
      throw new TableError(
        dates
          ? "is a date, but the model was fitted to numbers"
          : "is a number, but the model was fitted to dates",
      );
    }
    if (dates ? this.shapes & NUMBER : this.convention.dates)
      throw new TableError("is in a column that mixes numbers and dates");
  }

  private learn(facts: Partial<Convention>): void {
    let key: keyof Convention;
    for (key in facts) {
      if (facts[key] === undefined || facts[key] === this.convention[key]) continue;
      this.convention = { ...this.convention, [key]: facts[key] };
    }
    const { decimal, unit, shapes = 0 } = this.convention;
    this.quick = (shapes & NUMBER) !== 0 && this.markers.length === 0;
    this.bare = unit === "";
    this.proved = decimal !== undefined;
    this.mark = decimal === "," ? 44 : 46;
    this.shapes = shapes;
  }
}

/** The end of a sentence that starts with the text. */
export const notANumber = (text: string): TableError =>
  new TableError("is not a number or an ISO date", /\d/.test(text) ? [] : [asMissing(text)]);

export const asMissing = (text: string): Remedy => ({
  options: { na: text },
  when: "it means a missing value",
});
