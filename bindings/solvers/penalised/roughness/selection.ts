// The weights of the penalty: the caller's, or those with the least score.

import { UPDATE_ERROR } from "../../../core/error-model.js";
import { count, NumericalError } from "../../../core/errors.js";
import { timesPowerOfTwo } from "../../../core/numbers.js";
import { descend } from "./line-search.js";
import type { Smoother, Trial, Weights } from "./smoother.js";

/** An estimate of the error on new rows, in which a degree of freedom counts γ times. Its differences are relative ones. */
export type Score = (trial: Trial, gamma: number) => number;

/** The logarithm of each weight over its balance. */
type Position = readonly number[];

/** Past the upper limit, rounding in the penalty would begin to outweigh the data on straight lines. */
const LIMITS = [Math.log(1e-14), Math.log(1e20)] as const;

/** Where a scan begins, and its step, which changes the degrees of freedom by less than a factor of two. */
const [ROUGHEST, DECADE] = [Math.log(1e-4), Math.LN10];

/** The γ of the cautious score, which is infinite well before the fit interpolates. */
const CAUTION = 1.4;

/** How much lower the score must be near interpolation to be believed. Data without noise fall much further. */
const DECISIVE = Math.log(10);

const MAX_SWEEPS = 50;

/** A sweep that gains less than this is the last. */
const SETTLED = 1e-8;

/**
 * The logarithm of RSS/(n − tr H)², averaged over the responses.
 *
 * @param excess What a family's deviance adds to the working sum of squares.
 */
export function gcv({ gram, data }: Smoother, excess = 0): Score {
  const { unknowns: m, responses } = gram.shape;
  return ({ squares, trace }, gamma) => {
    // Fits that are exact to rounding tie, and so the smoothest wins.
    const logarithms = squares.map((sum, v) =>
      Math.log(Math.max(sum + excess, UPDATE_ERROR ** 2 * gram.entry(m + v, m + v)) || 1),
    );
    const left = Math.max(data.counts.dimensions - gamma * trace, 0);
    return logarithms.reduce((sum, own) => sum + own) / responses - 2 * Math.log(left);
  };
}

/** (RSS/σ² + 2 tr H)/n, for a known variance in working units. */
export function ubre({ data }: Smoother, variance: number): Score {
  return ({ squares: [sum], trace }, gamma) =>
    (sum / variance + 2 * gamma * trace) / data.counts.dimensions;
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

  /** The best of a grid along a line by the cautious score, and of equals the smoothest. */
  scan(line: (x: number) => Position): Position {
    let [best, least] = [line(ROUGHEST), Infinity];
    for (let x = ROUGHEST; x < LIMITS[1]; x += DECADE) {
      const [position, trial] = [line(x), this.trial(line(x))];
      const value = this.score(trial, CAUTION);
      if (value < least - SETTLED || least === Infinity) [best, least] = [position, value];
      // The residual only grows from here.
      if (this.score(trial, 0) > least) break;
    }
    return best;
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
 * there. So the cautious score finds the valley, and the score itself only the bottom of that.
 *
 * @param start Weights that are known to be in that valley.
 */
export function chooseWeights(smoother: Smoother, score: Score, start?: Weights): Weights {
  const { balance, data } = smoother;
  const search = new Search(smoother, score);
  let valley = start?.map((own, k): number => Math.log(own / balance[k])) as Position | undefined;
  if (!valley) {
    valley = search.scan((x) => balance.map(() => x));
    for (const k of balance.keys()) valley = search.scan(along(valley, k));
  }
  const bottom = search.minimise(valley, 1);
  if (CAUTION * search.trial(bottom).trace < data.counts.dimensions) return search.weights(bottom);
  const cautious = search.minimise(valley, CAUTION);
  const decisive = search.value(bottom, 1) < search.value(cautious, 1) - DECISIVE;
  return search.weights(decisive ? bottom : cautious);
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
