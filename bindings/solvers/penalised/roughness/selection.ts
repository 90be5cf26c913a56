// The weights of the penalty: the caller's, or those with the least score.

import { UPDATE_ERROR } from "../../../core/error-model.js";
import { count, NumericalError } from "../../../core/errors.js";
import { timesPowerOfTwo } from "../../../core/numbers.js";
import { descend, FLAT, type Point } from "./line-search.js";
import type { Smoother, Trial, Weights } from "./smoother.js";

/** An estimate of the error on new rows, in which a degree of freedom counts γ times. It is on the scale of a deviance. */
export type Score = (trial: Trial, gamma: number) => number;

/** The logarithm of each weight over its balance. */
type Position = readonly number[];

/** Past the upper limit, rounding in the penalty would begin to outweigh the data on straight lines. */
const LIMITS = [Math.log(1e-14), Math.log(1e20)] as const;

/** Where a scan begins, and its step, which changes the degrees of freedom by less than a factor of two. */
const [ROUGHEST, DECADE] = [Math.log(1e-4), Math.LN10];

/** A valley this little above the lowest on that grid may be lower between its points. */
const RIVAL = 2;

/** The γ of the cautious score, which is infinite well before the fit interpolates. */
const CAUTION = 1.4;

/** By how much, for each row, the score must be lower near interpolation to be believed. Data without noise fall much further. */
const DECISIVE = Math.log(100);

/** With fewer degrees of freedom than this, the residual says nothing of the noise. */
const LEAST_FREEDOM = 2;

const MAX_SWEEPS = 50;

/** A sweep that gains less than this is the last. */
const SETTLED = 1e-5;

/**
 * n times the logarithm of RSS/(n − tr H)², averaged over the responses.
 *
 * @param excess What a family's deviance adds to the working sum of squares.
 */
export function gcv({ gram, data }: Smoother, excess = 0): Score {
  const { unknowns: m, responses } = gram.shape;
  const n = data.counts.dimensions;
  return ({ squares, trace }, gamma) => {
    // Fits that are exact to rounding tie, and so the smoothest wins.
    const logarithms = squares.map((sum, v) =>
      Math.log(Math.max(sum + excess, UPDATE_ERROR ** 2 * gram.entry(m + v, m + v)) || 1),
    );
    const left = n - trace < LEAST_FREEDOM ? 0 : Math.max(n - gamma * trace, 0);
    return n * (logarithms.reduce((sum, own) => sum + own) / responses - 2 * Math.log(left));
  };
}

/** RSS/σ² + 2 tr H, for a known variance in working units. */
export function ubre(variance: number): Score {
  return ({ squares: [sum], trace }, gamma) => sum / variance + 2 * gamma * trace;
}

class Search {
  private readonly trials = new Map<string, Trial>();

  constructor(
    private readonly smoother: Smoother,
    private readonly score: Score,
  ) {}

  weights(position: Position): Weights {
    return this.smoother.balance.map((own, k) => own * Math.exp(position[k]));
  }

  trial(position: Position): Trial {
    const key = String(position);
    if (!this.trials.has(key)) this.trials.set(key, this.smoother.trial(this.weights(position)));
    return this.trials.get(key) as Trial;
  }

  value(position: Position, gamma: number): number {
    return this.score(this.trial(position), gamma);
  }

  /** The lowest valley that scans find: of all the weights together, and then of each. */
  survey(gamma: number): Position {
    const { balance } = this.smoother;
    let position = this.scan((x) => balance.map(() => x), gamma);
    for (const k of balance.keys()) position = this.scan(along(position, k), gamma);
    return position;
  }

  private scan(line: (x: number) => Position, gamma: number): Position {
    const grid: Point[] = [];
    let [least, trace, fall] = [Infinity, NaN, NaN];
    for (let x = ROUGHEST; x < LIMITS[1]; x += DECADE) {
      const trial = this.trial(line(x));
      const [value, drop] = [this.score(trial, gamma), trace - trial.trace];
      grid.push({ x, value });
      least = Math.min(least, value);
      // Either the residual alone is too large, and it only grows from here, or the fit has become straight.
      if (this.score(trial, 0) > least || (drop < FLAT && fall >= FLAT)) break;
      [trace, fall] = [trial.trace, drop];
    }
    const valleys = grid.filter(
      ({ value }, k) =>
        value <= least + RIVAL && !(grid[k - 1]?.value < value) && !(grid[k + 1]?.value <= value),
    );
    const bottoms = valleys.map((own) =>
      valleys.length > 1 ? descend((x) => this.value(line(x), gamma), own, 0.5, LIMITS) : own,
    );
    return line(bottoms.reduce((a, b) => (b.value < a.value ? b : a)).x);
  }

  /** The nearest minimum, by one coordinate at a time. */
  minimise(start: Position, gamma: number): Position {
    let position = start;
    const strides = start.map(() => 0.5);
    for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
      const before = this.value(position, gamma);
      for (const k of start.keys()) {
        const [line, from] = [along(position, k), position[k]];
        const here = { x: from, value: this.value(position, gamma) };
        const { x } = descend((own) => this.value(line(own), gamma), here, strides[k], LIMITS);
        strides[k] = Math.min(Math.max(Math.abs(x - from), 0.02), 0.5);
        position = line(x);
      }
      if (start.length === 1 || !(before - this.value(position, gamma) > SETTLED)) break;
    }
    return position;
  }
}

function along(position: Position, k: number): (x: number) => Position {
  return (x) => position.map((own, j) => (j === k ? x : own));
}

/**
 * GCV is a ratio of two numbers that both vanish at interpolation, and by chance it often has its least value
 * there. So a minimum that uses most of the rows must be in the valley of the cautious score, or else decisive.
 *
 * @param start Weights that are known to be in the right valley.
 */
export function chooseWeights(smoother: Smoother, score: Score, start?: Weights): Weights {
  const search = new Search(smoother, score);
  const n = smoother.data.counts.dimensions;
  const known = start?.map((own, k) => Math.log(own / smoother.balance[k]));
  const least = search.minimise(known ?? search.survey(1), 1);
  if (search.trial(least).trace <= n / 2) return search.weights(least);

  const valley = known ?? search.survey(CAUTION);
  const bottom = search.minimise(valley, 1);
  const safe = CAUTION * search.trial(bottom).trace < n ? bottom : search.minimise(valley, CAUTION);
  const gain = search.value(safe, 1) - search.value(least, 1);
  return search.weights(gain > DECISIVE * n ? least : safe);
}

/** The caller's λ in working units. One beyond the limit is held there, if the fit has stopped changing by then. */
export function givenWeights(smoother: Smoother, lambda: number | readonly number[]): Weights {
  const { matrices, balance } = smoother;
  if (typeof lambda !== "number" && lambda.length !== matrices.length)
    throw new RangeError(
      `roughness() got ${count(lambda.length, "value")} of λ, but the model has splines in ${count(matrices.length, "predictor")}`,
    );
  const asked = matrices.map(({ exponent }, k) =>
    timesPowerOfTwo(typeof lambda === "number" ? lambda : lambda[k], exponent),
  );
  const ceilings = balance.map((own) => own * Math.exp(LIMITS[1] + DECADE));
  const held = (share: number): Weights =>
    asked.map((own, k) => (own > ceilings[k] ? share * ceilings[k] : own));
  const isHeld = asked.some((own, k) => own > ceilings[k]);
  if (isHeld && smoother.trial(held(0.5)).trace - smoother.trial(held(1)).trace > 1e-6)
    throw swamped();
  return held(1);
}

export function swamped(): NumericalError {
  return new NumericalError(
    "the roughness penalty swamps the data beyond double precision. Use a smaller λ, or fewer or more even knots.",
  );
}
