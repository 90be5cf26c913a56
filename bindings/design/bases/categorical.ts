import { checkOptions } from "../../core/checks.js";
import { show } from "../../core/errors.js";
import { checkTerms } from "../../core/limits.js";
import { tabulate } from "../../core/numbers.js";
import { allocateStarts, startsFromCodes } from "../../core/sparse-ops.js";
import { asLevel, positionsIn } from "../../data/levels.js";
import { isList } from "../../data/table.js";
import type { Level } from "../../data/types.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import type { Stencil } from "../../linalg/sparse/stencil.js";
import { writeOnes } from "../preconditioning/affine-map.js";
import { PartitionOfUnity } from "../preconditioning/partition-of-unity.js";
import type { Inputs, WorkingBasis } from "../preconditioning/working-basis.js";
import type { Description, StoredIndicators } from "../schema.js";
import { localSparsity } from "../sparsity.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { INTERCEPT, onlyPredictor, scalarTerms } from "./terms.js";

/** @internal */
export class Indicators extends PartitionOfUnity {
  readonly size: number;

  constructor(
    readonly levels: readonly Level[],
    private readonly formerReferences: readonly Level[],
    readonly constant: number,
  ) {
    super();
    this.size = Math.max(1, levels.length);
  }

  save(): StoredIndicators {
    return {};
  }

  protected functions([codes]: Inputs, height: number): Stencil {
    const starts = allocateStarts(height);
    return {
      offsets: [0],
      columns: new Int32Array(this.size).map((_, k) => k),
      starts,
      evaluate: (rows, roots, out) => {
        startsFromCodes(rows, codes, this.size, starts);
        writeOnes(rows, roots, out.at);
      },
      evaluateDD: (rows, out) => {
        startsFromCodes(rows, codes, this.size, starts);
        out.fill(0, 1);
      },
    };
  }

  protected differentiate(): Stencil[] {
    return [];
  }

  /** That subtraction leaves rounding errors at the scale of the ones. */
  protected override rounding(): ColumnOperation[] {
    return this.formerReferences
      .map((level) => ({ target: positionsIn(this.levels)(level), source: 0, factor: 1 }))
      .filter(({ target }) => target > 0);
  }
}

/** @internal */
export function checkLevels(levels: unknown): Level[] {
  if (!isList(levels) || levels.length === 0) {
    throw new TypeError(`levels must be an array of at least one level, got ${show(levels)}`);
  }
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

/**
 * A constant, then an indicator for each level but the first. Any other value is an error. Without
 * `levels`, they are those that occur in the data, in sorted order.
 */
export function categorical(options?: {
  readonly levels?: ArrayLike<Level | bigint>;
}): ScalarBasis {
  const given = checkOptions("categorical()'s argument", options, ["levels"]).levels;
  if (isList(given)) checkTerms(given.length);
  const listed = given === undefined ? undefined : checkLevels(given);
  return factor({ name: "categorical", levels: listed });
}

/** @internal The same with a `reference` that is not the first level, or else `complete`, with an indicator for every level and no constant. */
export function factor(description: Description & { name: "categorical" | "factor" }): ScalarBasis {
  const { levels: listed, reference, complete } = description;
  const constant = complete ? -1 : 0;
  return new Basis("scalar", description, (predictors) => {
    const { name, column, seen, formerReferences = [] } = onlyPredictor("categorical", predictors);
    const known = listed ?? seen ?? [];
    const levels =
      reference === undefined ? known : [reference, ...known.filter((own) => own !== reference)];
    const floating = !listed && !complete && reference === undefined;
    const workingBasis = (): WorkingBasis =>
      new Indicators(levels, floating ? formerReferences : [], constant);
    const terms = tabulate(levels.length || 1, (k) =>
      k === constant ? INTERCEPT : `${name}=${levels[k]}`,
    );
    return scalarTerms(terms, {
      size: terms.length,
      inputs: [{ column, levels, open: !listed, floating }],
      constant,
      // Even with a column of its own, the reference may be centred by way of all the other levels.
      sparsity: localSparsity(JSON.stringify([column, listed]), terms.length, 1, 0),
      workingBasis,
      restore: workingBasis,
      adapt: workingBasis,
    });
  });
}
