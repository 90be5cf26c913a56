// The option `formula` of streams, whose batches are then data.

import { show } from "../core/errors.js";
import { NamedData } from "../data/named.js";
import type { Table } from "../data/table.js";
import { isSameFormula, parseFormula } from "../design/formula/formula.js";
import type { Frame } from "../design/formula/frame.js";
import { fault, isOperator } from "../design/formula/syntax.js";
import { checkNoBasis, frameFor, readWith } from "./formula.js";
import { checkNoAbsorb } from "./options.js";

type Options = Record<string, unknown>;

/** @internal These may name a column of every batch. */
export const NAMING_OPTIONS = ["weights", "time"];

/** @internal */
export class StreamedFormula {
  /** Null until some rows have shown what the columns hold. */
  frame: Frame | null = null;

  private constructor(
    readonly text: string,
    /** The options that name columns. */
    readonly naming: Options,
  ) {}

  /** Null if the options have no formula. */
  static of(options: Options): StreamedFormula | null {
    const { formula } = options;
    const naming = NAMING_OPTIONS.filter((key) => options[key] !== undefined);
    for (const key of naming) {
      if (formula === undefined || typeof options[key] !== "string")
        throw new TypeError(
          `here ${key} must be the name of a column, beside a formula. Otherwise it comes with each batch.`,
        );
    }
    if (formula === undefined) return null;
    if (typeof formula !== "string")
      throw new TypeError(`formula must be a string, got ${show(formula)}`);
    checkNoBasis(options);
    const [, right] = parseFormula(formula);
    if (isOperator(right, "|")) checkNoAbsorb(formula);
    return new StreamedFormula(
      formula,
      Object.fromEntries(naming.map((key) => [key, options[key]])),
    );
  }

  static checkSame(mine: string | undefined, theirs: string | undefined, what: string): void {
    if (mine === theirs || (mine && theirs && isSameFormula(mine, theirs))) return;
    throw new RangeError(
      `${what}: this one has the formula ${mine ?? "none"}, the other ${theirs ?? "none"}`,
    );
  }

  /**
   * A batch's x, y and options, among which is its frame. Null if it has no rows.
   *
   * @param fixed Whether any row has counted. Until then, a column may have had no value to tell its kind by.
   */
  read(batch: unknown, options: Options, fixed: boolean): [Table, Table, Options] | null {
    const data = new NamedData(batch);
    if (data.rows() === 0) return null;
    const frame = (fixed && this.frame) || frameFor(this.text, data, {}, false);
    for (const { of } of frame.lowering.lessons.values()) {
      throw fault(
        of,
        "this formula would have to see all the data first. Give fitStream() a function, or give the " +
          "numbers to be learned, as in scale(x, center = 10, scale = 2) or poly(x, 2, raw = TRUE).",
      );
    }
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    return readWith(frame, data, { ...this.naming, ...Object.fromEntries(given) });
  }
}
