// A step of refinement that need only reach the promise seldom needs double-double in both halves of its pass.

import {
  GUESS_ERROR,
  LAST_DIGITS,
  PROMISE,
  refinementNoise,
  UPDATE_ERROR,
} from "../../core/error-model.js";
import type { Precision } from "../../passes/residuals.js";
import { type Iterate, relativeError } from "./iterate.js";
import { isDense } from "./reduction.js";
import type { System } from "./system.js";

const SHORTCUTS: readonly Precision[] = [
  // A close fit of well-conditioned columns, where rounding the products costs less than rounding the residuals.
  { residuals: 53, products: 53 },
  // Noisy data. Rounding the residuals only disturbs y, so the condition number does not magnify it.
  { residuals: 53, products: 78 },
  // A nearly exact fit. The products' errors are relative to the residual, which is tiny.
  { residuals: 106, products: 53 },
  { residuals: 106, products: 78 },
];

/** An error bound within this factor of the noise of double-double leaves further passes little to gain. */
const NEAR_FLOOR = 16;

type Step = Pick<Iterate, "x" | "squares" | "errors">;

/** The cheapest precision with which one step from the factor's solution is forecast to be enough. */
export function chooseShortcut(system: System, first: Step, rate: number): Precision | undefined {
  const { reduction, problem } = system;
  const { coupling, responses } = reduction.preconditioner.design;
  // Blocks, a metric, a penalty and the local form all have terms that `size` does not count.
  const ordinary = isDense(reduction) && coupling.kind === "separate" && problem.lambda === 0;
  if (!ordinary || first.x.high.count > responses) return undefined;
  return SHORTCUTS.find((precision) => afterShortcut(system, first, rate, precision));
}

/** What is known after a step whose norms are `errors`, or null if that falls short. */
export function afterShortcut(
  system: System,
  { x, squares, errors: steps }: Step,
  rate: number,
  precision: Precision,
): Iterate | null {
  const { inverseNorm } = system.reduction.rank;
  const bounds = steps.map((step, v) => {
    const residual = system.residual(squares, v) + step;
    const size = system.size(x, v, residual);
    const noise = refinementNoise(size, inverseNorm, residual);
    const rowwise = noise + GUESS_ERROR * 2 ** (53 - precision.residuals) * size;
    const products = UPDATE_ERROR * 2 ** (53 - precision.products) * inverseNorm * residual;
    // The sum of squares is measured, and feels an error of the step only through its excess.
    const missed = rate * step + products;
    return {
      lopsided: precision === SHORTCUTS[0] && products > rowwise,
      floor: NEAR_FLOOR * noise,
      error: rowwise + missed,
      squareError: rowwise * (2 * residual + rowwise) + missed * (2 * step + missed),
    };
  });
  if (bounds.some(({ lopsided }) => lopsided)) return null;
  const errors = bounds.map(({ error }) => error);
  const squareErrors = bounds.map(({ squareError }) => squareError);
  // With no degree of freedom, the sums of squares are known to be zero.
  const interpolates = system.degreesOfFreedom === 0 && precision.residuals > 53;
  const sums = interpolates ? squares.map(() => 0) : squares;
  const iterate = { x, squares: sums, squareErrors, errors, remainders: [] };
  const squaresHold = interpolates || squares.every((sum, v) => squareErrors[v] < PROMISE * sum);
  const error = relativeError(system, iterate);
  if (!(squaresHold && error <= PROMISE)) return null;
  const rough = error > LAST_DIGITS && bounds.some((own) => own.error > own.floor);
  // Only rounded residuals save enough to be worth the last digits.
  return rough && precision.residuals > 53 ? null : { ...iterate, rough };
}
