// The elastic net on some rows, posed in the scaled terms: the penalty and the bounds apply to those, and not to the
// working columns.

import { axpy, dot, normOf } from "../../../core/blas.js";
import { DDPanel } from "../../../core/dd-panel.js";
import { UPDATE_ERROR } from "../../../core/error-model.js";
import { norm, tabulate, timesPowerOfTwo } from "../../../core/numbers.js";
import { OperationTable } from "../../../core/operation-table.js";
import type { Panel } from "../../../core/panel.js";
import type { Box } from "../../../design/curves/curve.js";
import type { Preconditioner } from "../../../design/preconditioning/preconditioner.js";
import { compensate, inverted, propagateSizes } from "../../../linalg/column-operations.js";
import { Conversion } from "../../linear/conversion.js";
import { reportedCoefficients } from "../../linear/report.js";
import { ActiveSet } from "./active-set.js";
import type { Rows } from "./rows.js";

export interface Model {
  readonly preconditioner: Preconditioner;
  readonly mix: number;
  readonly standardize: boolean;
  /** In the caller's units. */
  readonly box: Box;
}

/** The caller's weights set the size of the penalty, also where the rows have working ones. */
export interface Scaling {
  /** Σ w */
  readonly weight: number;
  /** What takes each scaled term's coefficient to the one that is penalised. It is 0 for the intercept. */
  readonly scales: Float64Array;
}

/** A column is constant if centring leaves only this share of what was rounded in making it. */
const CONSTANT = 8 * UPDATE_ERROR;

/** Coefficients that are this far out of the box, relatively, were not put there by rounding. */
const OUTSIDE = 1e-8;

/** It allocates. */
export class LassoProblem {
  readonly solver: ActiveSet;
  readonly scaling: Scaling;
  /** The term that is the intercept, or −1. */
  readonly intercept: number;
  /** The norm of the column of ones if the intercept has been eliminated by centring, and otherwise 0. */
  readonly eliminated: number = 0;
  private readonly constant: number;
  /** Of the working columns and the response. */
  private readonly means: Float64Array;
  private readonly limits: Box;
  private readonly conversion: Conversion;
  private readonly toWorking: OperationTable;
  private readonly vector: DDPanel;

  constructor(
    readonly model: Model,
    rows: Rows,
    scaling?: Scaling,
  ) {
    const { preconditioner, box } = model;
    const m = preconditioner.design.unknowns;
    this.conversion = new Conversion(preconditioner);
    this.toWorking = new OperationTable(inverted(this.conversion.operations));
    this.vector = DDPanel.allocate(1, m);
    this.constant = preconditioner.constantOf(0);
    const [constants = []] = this.conversion.constants();
    this.intercept = constants.length === 1 ? constants[0] : -1;
    this.means = new Float64Array(m + 1);
    this.limits = scaledBox(model);

    const centred = this.intercept >= 0 ? this.centredTerms(rows.columns()) : null;
    const isFree =
      box.upper[this.intercept] === Infinity && box.lower[this.intercept] === -Infinity;
    const system =
      centred && isFree ? centred.terms : this.terms(rows.columns(), centred?.constant);
    if (centred && isFree) this.eliminated = centred.ones;
    this.scaling = scaling ?? this.scalingOf(centred?.terms ?? system, rows.weight);
    this.solver = new ActiveSet(system, this.scaling.scales, this.limits);
  }

  /** An infinite λ gives the fit with no terms but the intercept, and those that bounds keep from zero. */
  minimise(lambda: number): void {
    if (lambda === Infinity) this.solver.minimise(Infinity, 0);
    else this.solver.minimise(...this.weightsAt(lambda));
  }

  /** The least λ that gives that fit. It leaves the solver there. */
  largestLambda(): number {
    this.minimise(Infinity);
    // No λ is large enough for ridge, so its path starts where glmnet's does.
    const [perLambda] = this.weightsAt(1, Math.max(this.model.mix, 1e-3));
    return this.solver.threshold() / perLambda;
  }

  /** The working coefficients of the solver's estimate. */
  working(): Float64Array {
    const x = this.direction(this.solver.beta);
    const { offset } = this.model.preconditioner.outputs[0];
    if (this.constant >= 0) x[this.constant] += this.eliminated ? this.means[x.length] : -offset;
    return x;
  }

  /** How those change with the terms' coefficients, which an eliminated intercept follows. */
  direction(beta: Float64Array): Float64Array {
    const { vector, constant, means } = this;
    vector.assign(0, beta);
    this.toWorking.applyToVector(vector);
    const x = vector.high.view(0).slice();
    if (!this.eliminated) return x;
    let sum = (x[constant] = 0);
    for (let k = 0; k < x.length; k++) sum -= x[k] * means[k];
    x[constant] = sum;
    return x;
  }

  /** In the caller's units. One that is at a bound is the caller's own number. */
  coefficients(): Float64Array {
    const { preconditioner, box } = this.model;
    const { lower, upper } = this.limits;
    const beta = this.solver.beta.slice();
    if (this.eliminated) beta[this.intercept] = this.termsOf(this.working())[this.intercept];
    return reportedCoefficients(preconditioner, () => beta).map((own, j) => {
      if (beta[j] !== lower[j] && beta[j] !== upper[j])
        return Math.min(Math.max(own, box.lower[j]), box.upper[j]);
      return (own - box.lower[j] < box.upper[j] - own ? box.lower[j] : box.upper[j]) + 0;
    });
  }

  /**
   * Σw times the penalty, at some working coefficients. It is infinite outside the box, where a first guess may lie, and
   * zero for an infinite λ, whose estimates all have the same.
   */
  penaltyAt(lambda: number, working: Float64Array): number {
    const [beta, { lower, upper }] = [this.termsOf(working), this.limits];
    const slack = OUTSIDE * norm(beta);
    if (beta.some((own, j) => own < lower[j] - slack || own > upper[j] + slack)) return Infinity;
    if (lambda === Infinity) return 0;
    const { preconditioner, mix } = this.model;
    const { weight, scales } = this.scaling;
    const sum = beta.reduce((total, own, j) => {
      const size = timesPowerOfTwo(Math.abs(own) * scales[j], preconditioner.outputs[0].exponent);
      return total + size * (mix + ((1 - mix) * size) / 2);
    }, 0);
    return weight * lambda * sum;
  }

  private termsOf(working: Float64Array): Float64Array {
    this.vector.assign(0, working);
    return this.conversion.convert(this.vector, 0, 0).high.view(0);
  }

  /** l₁ and l₂ of `ActiveSet`. */
  private weightsAt(lambda: number, mix = this.model.mix): [number, number] {
    const { outputs, weightExponent } = this.model.preconditioner;
    const total = lambda * timesPowerOfTwo(this.scaling.weight, -2 * weightExponent);
    return [timesPowerOfTwo(total * mix, -outputs[0].exponent), total * (1 - mix)];
  }

  /** The working columns are centred first, since a term that is far from zero would lose its digits to its mean. */
  private centredTerms(columns: Panel): { terms: Panel; ones: number; constant: number[] } {
    const { constant: c, means } = this;
    const [m, rows] = [columns.count - 1, columns.length];
    const sizes = tabulate(m, (k) => (k === c ? 0 : normOf(columns, k)));
    const squares = dot(rows, columns.address(c), columns.address(c));
    for (let k = 0; k <= m; k++) {
      if (k === c) continue;
      means[k] = dot(rows, columns.address(c), columns.address(k)) / squares;
      axpy(rows, -means[k], columns.address(c), columns.address(k));
    }
    columns.view(c).fill(0);
    this.conversion.toTerms(columns);
    propagateSizes(compensate(this.conversion.operations), sizes);
    const constant = tabulate(m, (j) => j).filter(
      (j) => j !== this.intercept && normOf(columns, j) <= CONSTANT * sizes[j],
    );
    for (const j of constant) columns.view(j).fill(0);
    return { terms: columns, ones: Math.sqrt(squares), constant };
  }

  /** The terms and y as they are, but with zeros for some. */
  private terms(columns: Panel, omitted: readonly number[] = []): Panel {
    const { offset } = this.model.preconditioner.outputs[0];
    const response = columns.address(columns.count - 1);
    if (this.constant >= 0) axpy(columns.length, offset, columns.address(this.constant), response);
    this.conversion.toTerms(columns);
    for (const j of omitted) columns.view(j).fill(0);
    return columns;
  }

  private scalingOf(terms: Panel, weight: number): Scaling {
    const { preconditioner, standardize } = this.model;
    const root = timesPowerOfTwo(Math.sqrt(weight), -preconditioner.weightExponent);
    const scales = Float64Array.from(preconditioner.units(), ({ exponent, divisor }, j) => {
      if (j === this.intercept) return 0;
      return standardize
        ? normOf(terms, j) / root
        : timesPowerOfTwo(1 / Math.abs(divisor), -exponent);
    });
    return { weight, scales };
  }
}

function scaledBox({ preconditioner, box }: Model): Box {
  const ends = preconditioner.units().map(({ exponent, divisor }, j) => {
    const power = exponent - preconditioner.outputs[0].exponent;
    return [box.lower[j], box.upper[j]].map((limit) => timesPowerOfTwo(limit * divisor, power));
  });
  return {
    lower: ends.map((own) => Math.min(...own)),
    upper: ends.map((own) => Math.max(...own)),
  };
}
