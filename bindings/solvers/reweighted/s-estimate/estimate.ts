// Rousseeuw and Yohai's S-estimate: the fit whose distances have the least M-scale.

import { count, NumericalError } from "../../../core/errors.js";
import type { Tape } from "../../../core/expression/tape.js";
import { timesPowerOfTwo } from "../../../core/numbers.js";
import { TILE_ROWS } from "../../../core/panel.js";
import { scoped } from "../../../core/workspace.js";
import { ask, type Task } from "../../../passes/pass.js";
import { reweightingPass } from "../../../passes/reweighting.js";
import { workingRowsPass } from "../../../passes/working-rows.js";
import { descend } from "../descent.js";
import { noConvergence } from "../newton.js";
import type { Estimation } from "../robust.js";
import { askSome, sumsUnder } from "../stages.js";
import { boundedStart, isNumeric } from "./bounded-start.js";
import { type Candidate, fastS, ranked } from "./fast-s.js";
import { Sample } from "./sample.js";
import { mScale, type ScaleEquation, TINY } from "./scale.js";

/** A bounded loss, with the constant at which it gives the scale. */
export interface ScaleLoss {
  readonly k: number;
  readonly bound: number;
  /** See `compileLoss`. */
  readonly tape: Tape;
}

/** Beyond the first number of unknowns, random subsets are too seldom clean to rely on. Beyond the second, to try. */
const [FEW_UNKNOWNS, MAX_UNKNOWNS] = [10, 48];

/** So many starts are followed on all the rows, unless their scales are this many times the least. */
const [FINALISTS, HOPELESS] = [3, 1.5];

/** The change of scale at which starts are compared, and that which leaves an error below 1e-12. */
const [ROUGH, FINE] = [1e-3, 1e-9];

const MAX_ROUNDS = 200;

/** An exact fit through a few rows passes the others with some of their roundings. */
const ROUNDINGS = 4;

function* searchSubsets(fit: Estimation, { k, bound, tape }: ScaleLoss): Task<Float64Array[]> {
  const { preconditioner } = fit.newton;
  const { design, outputs, weightExponent } = preconditioner;
  const { state, counts } = yield* askSome(
    workingRowsPass,
    { preconditioner },
    fit.rows,
    TILE_ROWS,
  );
  const rounding = timesPowerOfTwo(ROUNDINGS * fit.rounding, -outputs[0].exponent - weightExponent);
  return scoped(() => {
    const sample = new Sample(state, design.unknowns, tape, k);
    if (sample.rank === 0) return [];
    const q = counts.dimensions / counts.observations;
    return fastS(sample, q, { bound, rounding }).map(({ estimate }) => estimate);
  });
}

function* startsOf(fit: Estimation, loss: ScaleLoss): Task<readonly Float64Array[]> {
  if (fit.guesses.length > 0) return fit.guesses;
  const { design } = fit;
  const starts = design.unknowns <= MAX_UNKNOWNS ? yield* searchSubsets(fit, loss) : [];
  // A sample may lack a rare level, and a subset has it from a single row.
  const suffice =
    starts.length > 0 &&
    design.unknowns <= FEW_UNKNOWNS &&
    design.storage === "dense" &&
    design.equations.every(({ inputs }, e) => inputs.every((_, k) => isNumeric(design, e, k)));
  return suffice ? starts : [...starts, yield* boundedStart(fit)];
}

/** The rank of the rows that lie near a fit. Among all of them, a few remote ones could hide a term. */
function* rankNear(fit: Estimation, estimate: Float64Array, reach: number): Task<number> {
  const { newton, rules, design } = fit;
  const step = yield* newton.step(newton.stage(estimate, rules.approach, [reach, 2]));
  if (!step) throw noConvergence("its first step, which overflows");
  return design.unknowns - step.reduction.rank.aliased.length;
}

class ScaleMinimiser {
  constructor(
    private readonly fit: Estimation,
    private readonly loss: ScaleLoss,
    private readonly rank: number,
  ) {}

  /** An estimate with the M-scale of all the rows. */
  *scaled(estimate: Float64Array, guess: number, tolerance: number): Task<Candidate> {
    const { newton, rules } = this.fit;
    const { k, bound } = this.loss;
    const rounding = ROUNDINGS * this.fit.rounding;
    const exact = newton.stage(estimate, rules.exact, [rounding || TINY, 0]);
    const { state, counts } = yield* ask(reweightingPass, exact);
    const { observations: n, dimensions } = counts;
    const equation: ScaleEquation = {
      bound,
      outliers: (n - (this.rank * n) / dimensions) / 2,
      rounding,
      sumsAt: (scale) => sumsUnder(newton.stage(estimate, rules.scaling, [scale, k])),
    };
    return { estimate, scale: yield* mScale(equation, state[0], guess, tolerance) };
  }

  /**
   * Lowering Σρ at a fixed scale lowers the scale. At the minimum that is stationary in the coefficients, so each
   * round squares its error, and they need only half its digits.
   */
  *converge(at: Candidate, tolerance: number): Task<Candidate> {
    const { fit, loss } = this;
    for (let round = 0, change = 1; round < MAX_ROUNDS; round++) {
      const { estimate, scale } = at;
      if (scale === 0) return at;
      const precision = Math.max(Math.min(change, 0.03), Math.sqrt(tolerance) / 32);
      const length = precision * scale * Math.sqrt(fit.newton.prepared.observations);
      const { step } = yield* descend(fit, estimate, [scale, loss.k], (_, left) => left <= length);
      at = yield* this.scaled(step.next, scale, precision / 4);
      change = Math.abs(at.scale / scale - 1);
      const limit = Math.max(tolerance, fit.rounding / scale, step.noise / (length / precision));
      if (change <= limit && precision ** 2 <= limit) return at;
    }
    throw noConvergence(`${count(MAX_ROUNDS, "round")} of its scale`);
  }
}

export function* sEstimate(fit: Estimation, loss: ScaleLoss): Task<Candidate> {
  const estimates = yield* startsOf(fit, loss);
  const guess = Math.max(2 * (yield* fit.medianDistance(estimates[0])), fit.rounding, TINY);
  const minimiser = new ScaleMinimiser(fit, loss, yield* rankNear(fit, estimates[0], guess));
  const starts: Candidate[] = [];
  for (const estimate of estimates) starts.push(yield* minimiser.scaled(estimate, guess, 0.01));
  const hopeful = ranked(starts).filter(({ scale }) => scale <= HOPELESS * starts[0].scale);
  const finalists: Candidate[] = [];
  for (const start of hopeful.length > 1 ? hopeful.slice(0, FINALISTS) : []) {
    try {
      finalists.push(yield* minimiser.converge(start, ROUGH));
    } catch (error) {
      // One start may lead to no minimum. If all do, the best meets its error again below.
      if (!(error instanceof NumericalError)) throw error;
    }
  }
  return yield* minimiser.converge(ranked(finalists)[0] ?? starts[0], FINE);
}
