import { chooseAxis } from "../coordinates/axis.js";
import { checkNotEmpty, makeBatch } from "../data/batch.js";
import { readTable } from "../data/forms.js";
import { Flat } from "../data/matrices.js";
import type { Table } from "../data/table.js";
import type { Data } from "../data/types.js";
import { NumericalError } from "../errors.js";
import { Triangle } from "../fold/triangle.js";
import { Frame } from "../model/frame.js";
import { timesPowerOfTwo } from "../numbers.js";
import { RANK_TOLERANCE } from "../limits.js";
import { reduce } from "../solve/reduce.js";
import type { Reduction, Strategy } from "../solve/reduction.js";
import { solve } from "../solve/solve.js";
import { ask, run } from "../passes/pass.js";
import { Reader } from "../tiles/reader.js";
import { surveyPass } from "../passes/survey.js";
import { scoped } from "../wasm/workspace.js";
import { plainModel } from "./plain.js";

export interface QR {
  /** Upper triangular, m×m, row-major, with a diagonal ≥ 0 and RᵀR = FᵀF. */
  readonly R: Float64Array;
  /** Minimises ‖y − Fβ‖ for a column y, or for each column of an n×q matrix. β is m×q, row-major. */
  solve(y: Data): Float64Array;
}

const STRATEGY: Strategy = {
  method: "qr",
  refine: true,
  rankDeficient: "drop",
  rankTolerance: RANK_TOLERANCE,
  ridge: 0,
};

/**
 * Factors an n×m matrix by Householder reflections. In place of the reflectors it keeps a copy of F,
 * which is no larger: refining from zero against that takes O(nm) too, and gives every digit.
 */
export function qr(F: Data): QR {
  const batch = checkNotEmpty(makeBatch(readTable("F", F), null));
  const [copy, reduction] = scoped(() => {
    const reader = new Reader(plainModel(batch), batch);
    return [copyOf(reader), run(reduce(reader.model, batch.x.rows, STRATEGY), reader)];
  });
  const { frame, triangle } = reduction;
  const m = frame.model.unknowns;
  const units = frame.units();
  const R = triangle.data
    .slice(0, m * m)
    .map((entry, at) => timesPowerOfTwo(entry, units[at % m].exponent + frame.weightExponent));
  return { R, solve: (y) => solveWith(reduction, copy, y) };
}

function copyOf(reader: Reader): Table {
  const { tile } = reader;
  const { name, rows, cols } = reader.batch.x;
  const data = new Float64Array(rows * cols);
  reader.each((n) => {
    for (let k = 0; k < cols; k++) data.set(tile.x.view(k, n), k * rows + tile.start);
  });
  return new Flat(name, data, rows, cols, false);
}

function solveWith(reduction: Reduction, F: Table, y: Data): Float64Array {
  const batch = checkNotEmpty(makeBatch(F, readTable("y", y)));
  const model = plainModel(batch);
  const { coefficients, aliased } = scoped(() => {
    const reader = new Reader(model, batch);
    const axes = run(ask(surveyPass, null), reader).state.outputs.map((profile) =>
      chooseAxis(profile, false),
    );
    const { equations, weightExponent } = reduction.frame;
    const frame = new Frame(model, equations, axes, weightExponent);
    return run(solve(withResponses(reduction, frame), STRATEGY, true), reader);
  });
  if (aliased.length === 0) return coefficients;
  throw new NumericalError(
    `column ${aliased[0]} of F is zero or a combination of earlier columns, so the solution is ` +
      "not unique. Use lstsq().",
    aliased[0],
  );
}

/** The reduction of the same design with responses of zero. */
function withResponses(reduction: Reduction, frame: Frame): Reduction {
  const { unknowns, responses } = frame.model;
  const widen = ({ data }: Triangle): Triangle => {
    const wide = new Triangle({ unknowns, responses, crossed: false });
    for (let i = 0; i < unknowns; i++)
      wide.data.set(data.subarray(i * unknowns, (i + 1) * unknowns), i * wide.width);
    return wide;
  };
  const triangle = widen(reduction.factor.triangle);
  const factor = { ...reduction.factor, triangle, norms: triangle.columnNorms() };
  return { ...reduction, frame, triangle: widen(reduction.triangle), factor };
}
