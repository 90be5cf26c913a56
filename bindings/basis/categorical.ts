import { checkOptions } from "../checks.js";
import { writeOnes } from "../coordinates/axis.js";
import type { Coordinates } from "../coordinates/coordinates.js";
import { asLevel } from "../data/selection.js";
import { isList } from "../data/table.js";
import type { Level } from "../data/types.js";
import { show } from "../errors.js";
import { checkTerms } from "../limits.js";
import { kernels } from "../wasm/workspace.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { INTERCEPT, onlyPredictor, scalarDesign } from "./design.js";

function indicators(size: number): Coordinates {
  return {
    size,
    constant: 0,
    save: () => ({}),
    evaluate(rows, [codes], roots, out) {
      writeOnes(rows, roots, out.at);
      kernels.indicators(rows, codes, size, out.at, out.stride);
    },
    evaluateExactly(rows, inputs, out) {
      out.halves.fill(0);
      this.evaluate(rows, inputs, null, out.high);
    },
  };
}

function checkLevels(levels: unknown): Level[] {
  if (!isList(levels) || levels.length === 0) {
    throw new TypeError(
      `levels must be an array such as [...new Set(column)].sort(), got ${show(levels)}`,
    );
  }
  checkTerms(levels.length);
  const seen = new Set<Level>();
  Array.from(levels, (value, k) => {
    const level = asLevel(value);
    if (level === undefined) {
      throw new TypeError(
        `levels[${k}] must be a string, a finite number or a boolean, got ${show(value)}`,
      );
    }
    if (seen.has(level))
      throw new RangeError(`levels must differ, but ${show(level)} is there twice`);
    seen.add(level);
  });
  return [...seen];
}

/** A constant, then an indicator for each level but the first. Any other value is an error. */
export function categorical(options: { readonly levels: ArrayLike<Level> }): ScalarBasis {
  const levels = checkLevels(checkOptions("categorical()'s argument", options, ["levels"]).levels);
  const coordinates = (): Coordinates => indicators(levels.length);
  return new Basis("scalar", { name: "categorical", levels }, (predictors) => {
    const { name, column } = onlyPredictor("categorical", predictors);
    return scalarDesign(
      levels.map((level, k) => (k === 0 ? INTERCEPT : `${name}=${level}`)),
      {
        size: levels.length,
        inputs: [{ column, levels }],
        constant: 0,
        coordinates,
        restore: coordinates,
      },
    );
  });
}
