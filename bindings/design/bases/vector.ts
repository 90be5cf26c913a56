// Bases whose functions are vectors, so that one set of coefficients explains several outputs.

import { checkFunction, checkInteger, checkOptions } from "../../core/checks.js";
import { count, show } from "../../core/errors.js";
import { checkState, checkDenseTerms } from "../../core/limits.js";
import { tabulate } from "../../core/numbers.js";
import type { Description } from "../schema.js";
import { Basis, checkScalarBasis, type ScalarBasis, termNames, type VectorBasis } from "./basis.js";
import { checkWritten, eachRow } from "./rows.js";
import { type Callback, callbackInputs, type Input, identityPart, type Terms } from "./terms.js";

export interface VectorTerms {
  /** q, the number of outputs. */
  readonly outputs: number;
  /** m, the number of terms. */
  readonly size: number;
  /** Writes the q×m matrix of one observation into the zeroed `out`, row-major. Both are reused. */
  readonly evaluate: (row: Float64Array, out: Float64Array) => void;
  readonly names?: readonly string[];
}

/** The terms whose q×m matrices lie, row-major, in these inputs. */
function sharedTerms(terms: string[], inputs: readonly Input[]): Terms {
  const size = terms.length;
  const parts = tabulate(inputs.length / size, (o) =>
    identityPart(inputs.slice(o * size, (o + 1) * size), "none"),
  );
  return { terms, groups: [parts] };
}

/** Vector-valued terms of your own. Like those of `custom`, they may run more than once for a row. */
export function vector(terms: VectorTerms): VectorBasis {
  const known = ["outputs", "size", "evaluate", "names"];
  const given = checkOptions("vector()'s argument", terms, known);
  const outputs = checkInteger("outputs", given.outputs, 1);
  const size = checkInteger("size", given.size, 1);
  checkFunction("evaluate", given.evaluate);
  checkDenseTerms(size);
  checkState(
    16 * outputs * (outputs + size),
    `${count(size, "term")} and ${count(outputs, "output")}`,
  );
  const names = termNames(given.names, size);
  const callback: Omit<Callback, "reads"> = {
    width: outputs * size,
    label: (k) => `term ${show(names[k % size])} of output ${Math.floor(k / size)}`,
    evaluate(x, out, rows) {
      const matrix = new Float64Array(out.length);
      const written = [matrix];
      eachRow(x, rows, (row, i) => {
        checkWritten(terms.evaluate(row, matrix), written);
        for (let k = 0; k < matrix.length; k++) {
          out[k][i] = matrix[k];
          matrix[k] = 0;
        }
      });
    },
  };
  return new Basis("vector", { name: "vector", outputs, names }, (reads) =>
    sharedTerms(names, callbackInputs({ ...callback, reads })),
  );
}

/** Each row of x already is the q×m matrix of its observation, row-major. */
export function blockDesign(options: {
  readonly outputs: number;
  readonly names?: readonly string[];
}): VectorBasis {
  const given = checkOptions("blockDesign()'s argument", options, ["outputs", "names"]);
  const outputs = checkInteger("outputs", given.outputs, 1);
  // Anything but an array is refused when the basis is bound, and the number of terms is known.
  const names = Array.isArray(given.names)
    ? Array.from(given.names, String)
    : (given.names as undefined);
  return new Basis("vector", { name: "blockDesign", outputs, names }, (predictors) => {
    if (predictors.length % outputs !== 0) {
      throw new RangeError(
        `blockDesign() needs x to have a multiple of ${outputs} columns, got ${predictors.length}`,
      );
    }
    return sharedTerms(termNames(names, predictors.length / outputs), predictors);
  });
}

/** A scalar basis for each output, with coefficients of its own: seemingly unrelated regressions. */
export function perOutput(bases: readonly ScalarBasis[]): VectorBasis {
  if (!Array.isArray(bases) || bases.length === 0) {
    throw new TypeError(
      `perOutput() needs an array with a basis for each output, got ${show(bases)}`,
    );
  }
  const members = Array.from(bases, (basis, k) =>
    checkScalarBasis(`perOutput()'s basis ${k}`, basis),
  );
  const description: Description = {
    name: "perOutput",
    outputs: members.length,
    bases: members.map((basis) => basis.description),
  };
  return new Basis("vector", description, (predictors, context) => {
    const bound = members.map((basis) => basis.bind(predictors, context));
    return {
      terms: bound.flatMap(({ terms }, k) => terms.map((term) => `${context.outputs[k]}:${term}`)),
      groups: bound.flatMap(({ groups }) => groups),
    };
  });
}
