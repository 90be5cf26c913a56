// Which searches are tried, and in what order.

import { timesPowerOfTwo } from "../../core/numbers.js";
import type { Box } from "../../design/curves/curve.js";
import { originOf, type Recipe, type Scatterplot } from "../../design/curves/ready-made.js";
import type { Design } from "../../design/design.js";
import type { Task } from "../../passes/pass.js";
import type { Solution } from "../linear/solution.js";
import type { Estimator } from "../linear/standard-errors.js";
import { explain, named, type Parameters } from "./failure.js";
import type { Objective } from "./objective.js";
import type { Failure, Minimum, Problem } from "./point.js";
import { curveOf } from "./rows.js";
import type { Sample } from "./sample.js";
import { search } from "./search.js";
import { stepFrom } from "./step.js";

export interface Iteration {
  /** From 1. */
  readonly iteration: number;
  readonly parameters: Parameters;
  readonly residualSumOfSquares: number;
}

/** How a curve is to be fitted. */
export interface Plan extends Box {
  /** NaN where the caller gave none. */
  readonly start: readonly number[];
  /** The parameters that enter linearly. */
  readonly linear: readonly number[];
  /** Those whose bounds are equal. */
  readonly fixed: readonly number[];
  readonly recipe?: Recipe;
  readonly maxIterations: number;
  readonly onIteration?: (iteration: Iteration) => unknown;
  readonly estimator?: Estimator;
  /** What takes the place of least squares, under a loss. */
  readonly solver?: (design: Design, rows: number, plan: Plan) => Task<Solution>;
  /** Where a row lies in the caller's data. */
  readonly label: (row: number) => string;
}

export interface Found extends Minimum {
  readonly box: Box;
  readonly iterations: number;
}

/** Differences are tuned on no more rows than this. */
const MAX_PROBES = 256;

function thinned(column: Float64Array): Float64Array {
  if (column.length <= MAX_PROBES) return column;
  return new Float64Array(MAX_PROBES).map(
    (_, i) => column[Math.floor((i * column.length) / MAX_PROBES)],
  );
}

/** Thrown through a search to end it. */
class Interruption {
  constructor(readonly failure: Failure) {}
}

export class Attempts {
  private iterations = 0;

  constructor(
    private readonly objective: Objective,
    private readonly plan: Plan,
    private readonly sample: () => Sample,
  ) {
    const { calibrator } = curveOf(objective.rows.design);
    const { fixed } = plan;
    const place = calibrator?.(sample().x.map(thinned), plan) ?? objective.place;
    objective.place = fixed.length > 0 ? (parameters) => ({ ...place(parameters), fixed }) : place;
  }

  /** From the caller's start, or from each of a ready-made model's. It throws if none leads to a minimum. */
  *minimise(): Task<Found> {
    const { plan } = this;
    const { recipe, start: given, linear } = plan;
    let failure: Failure | undefined;
    for (const start of recipe?.starts(scatterplotOf(this.sample()), given, plan) ?? [given]) {
      const box = withOrigin(plan, start);
      // Projection may lose its way where the caller's own amplitudes would have kept a term in its place.
      const unprojected = linear.length > 0 && !start.some(Number.isNaN);
      for (const projected of unprojected ? [linear, []] : [linear]) {
        const end = yield* this.from(start, box, projected);
        if (!("reason" in end)) return yield* this.inCanonicalForm(end);
        if (end.reason === "stopped") throw this.explain(end);
        failure ??= end;
      }
    }
    throw this.explain(failure ?? { reason: "unstarted", parameters: given });
  }

  explain(failure: Failure): Error {
    return explain(failure, this.objective.rows.design, this.plan);
  }

  /** One search. See `search` for the rank. */
  *from(
    given: readonly number[],
    box: Box,
    projected: readonly number[],
    rank?: number,
    maxIterations = this.plan.maxIterations,
  ): Task<Found | Failure> {
    const { objective } = this;
    const problem = this.problemFor(box, projected, maxIterations);
    const { linear, order, lower, upper } = problem;
    const clamped = (value: number, j: number): number =>
      Math.min(Math.max(value || 0, lower[j]), upper[j]);
    const start = given.map(clamped);
    const scaled = linear.length > 0 ? linear : order;
    let first = yield* objective.begin(start, scaled);
    if ("fault" in first && !first.fault && linear.length > 0) {
      // The caller's amplitudes are so far off that the residual overflows, and projection needs none.
      const without = start.map((value, j) => (linear.includes(j) ? clamped(0, j) : value));
      first = yield* objective.begin(without, scaled);
    }
    if ("fault" in first) return { reason: "undefined", parameters: start, fault: first.fault };
    try {
      const end = yield* objective.drive(search(first, problem, rank));
      return "reason" in end ? end : Object.assign(end, { box, iterations: this.iterations });
    } catch (error) {
      if (error instanceof Interruption) return error.failure;
      throw error;
    }
  }

  /** The same minimum, with the factor of its free columns under other weights. */
  *refactored(found: Found): Task<Found> {
    const { parameters } = found;
    const point = yield* this.objective.begin(parameters, found.free);
    if ("fault" in point)
      throw this.explain({ reason: "undefined", parameters, fault: point.fault });
    const [lower, upper] = [-Infinity, Infinity].map((limit) => parameters.map(() => limit));
    const problem = this.problemFor({ lower, upper }, [], 0);
    const { triangle, free, aliased } = stepFrom(point, problem, found.free);
    return { ...found, point, triangle, free, aliased: [...found.aliased, ...aliased] };
  }

  private *inCanonicalForm(found: Found): Task<Found> {
    const { parameters, box, free } = found;
    const same = this.plan.recipe?.canonical?.(parameters) ?? parameters;
    const moved = same.some((value, j) => value !== parameters[j]);
    if (!moved || same.some((value, j) => value < box.lower[j] || value > box.upper[j]))
      return found;
    const end = yield* this.from(same, box, this.plan.linear, free.length);
    return "reason" in end ? found : end;
  }

  private problemFor({ lower, upper }: Box, projected: readonly number[], most: number): Problem {
    const { design, size, yExponent, weightExponent } = this.objective.rows;
    const { onIteration } = this.plan;
    const order = projected.filter((j) => lower[j] < upper[j]);
    const linear = order.slice();
    for (let j = 0; j < lower.length; j++)
      if (lower[j] < upper[j] && !linear.includes(j)) order.push(j);
    const last = this.iterations + most;
    let latest: readonly number[] = [];
    const onStep = (parameters: readonly number[], squares: number): void => {
      if (this.iterations === last)
        throw new Interruption({ reason: "exhausted", parameters: latest });
      latest = parameters;
      const iteration = ++this.iterations;
      const verdict = onIteration?.({
        iteration,
        parameters: named(design, parameters),
        residualSumOfSquares: timesPowerOfTwo(squares, 2 * (yExponent + weightExponent)),
      });
      if (verdict === false) throw new Interruption({ reason: "stopped", parameters });
    };
    return { lower, upper, linear, order, precision: curveOf(design).precision, size, onStep };
  }
}

const scatterplotOf = ({ x: [x], y: [y], weights }: Sample): Scatterplot => ({ x, y, weights });

export function withOrigin({ recipe, lower, upper }: Plan, start: readonly number[]): Box {
  const k = originOf(recipe);
  const held = (limits: readonly number[]): number[] =>
    limits.map((limit, j) => (j === k ? start[k] : limit));
  return k < 0 ? { lower, upper } : { lower: held(lower), upper: held(upper) };
}
