import { checkFunction, checkInteger, checkOptions } from "../../core/checks.js";
import { show } from "../../core/errors.js";
import { checkDenseTerms } from "../../core/limits.js";
import { Basis, type ScalarBasis, termNames } from "./basis.js";
import { checkWritten, eachRow } from "./rows.js";
import { type Callback, callbackInputs, identityTerms } from "./terms.js";

/** One term, as a function of a row of x. The row is reused: do not keep or change it. */
export type Term = (row: Float64Array) => number;

/** Terms computed for many rows at once. */
export interface TileTerms {
  /** How many terms there are. */
  readonly size: number;
  /** Sets `out[term][i]` from `x[predictor][i]`. All arrays are equally long, and `out` is zeroed. */
  readonly evaluate: (x: readonly Float64Array[], out: readonly Float64Array[]) => void;
  readonly names?: readonly string[];
}

/**
 * Terms of your own. They may be called more than once for a row, and must give the same value
 * each time. A constant, non-zero term counts as the intercept.
 */
export function custom(
  terms: readonly Term[],
  options?: { readonly names?: readonly string[] },
): ScalarBasis;
export function custom(terms: TileTerms): ScalarBasis;
export function custom(terms: readonly Term[] | TileTerms, options?: unknown): ScalarBasis {
  const { size, evaluate, names } = Array.isArray(terms)
    ? fromFunctions([...(terms as Term[])], options)
    : fromTile(terms as TileTerms);
  checkDenseTerms(size);
  const labels = termNames(names, size);
  const label = (k: number): string => `term ${show(labels[k])}`;
  return new Basis("scalar", { name: "custom", names: labels }, (reads, { constant }) =>
    identityTerms(labels, callbackInputs({ reads, width: size, evaluate, label }), constant),
  );
}

interface Terms {
  readonly size: number;
  readonly evaluate: Callback["evaluate"];
  readonly names: unknown;
}

function fromFunctions(functions: readonly Term[], options: unknown): Terms {
  if (functions.length === 0)
    throw new RangeError("custom() needs at least one function, got none");
  functions.forEach((f, k) => checkFunction(`custom()'s term ${k}`, f));
  return {
    size: functions.length,
    names: checkOptions("custom()'s options", options, ["names"]).names,
    evaluate: (x, out, rows) =>
      eachRow(x, rows, (row, i) => {
        for (let k = 0; k < functions.length; k++) {
          const value: unknown = functions[k](row);
          if (typeof value !== "number") {
            throw new TypeError(
              `custom()'s term ${k} must return a number, got ${show(value)} for [${row.join(", ")}]`,
            );
          }
          out[k][i] = value;
        }
      }),
  };
}

function fromTile(terms: TileTerms): Terms {
  const known = ["size", "evaluate", "names"];
  const { size, evaluate, names } = checkOptions(
    "custom()'s argument, if not an array,",
    terms,
    known,
  );
  checkFunction("evaluate", evaluate);
  return {
    size: checkInteger("size", size, 1),
    names,
    evaluate: (x, out) => checkWritten(terms.evaluate(x, out), out),
  };
}
