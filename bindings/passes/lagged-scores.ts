// Newey and West's weights 1 − l/(L + 1) count how many windows of L + 1 observations hold two that are l apart.
// So their meat is Σ u uᵀ/(L + 1), where u sums the scores in a window. That is a sum of squares, and has a factor.

import { axpy, transpose } from "../core/blas.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { allocate, scoped, upload, view } from "../core/workspace.js";
import { squaresFactor, withVectors } from "../linalg/squares.js";
import { concatenate, type Pass } from "./pass.js";
import { denseScores, type Scoring } from "./tiles/scores.js";

export interface Lagging extends Scoring {
  readonly lags: number;
}

/** Consecutive observations of one response. */
export interface Stretch {
  /** Their first and their last L scores, or all if they are fewer, one after another. */
  readonly head: Float64Array;
  readonly tail: Float64Array;
  /** The numbers of a triangular factor of the sums over the windows that lie within them. */
  readonly factor: Float64Array;
}

function byRows(rows: number, { at, count, stride }: Panel): Float64Array {
  return scoped(() => {
    const packed = new Panel(allocate(rows * count), rows, count, 8 * count);
    transpose(new Panel(at, count, rows, stride), packed);
    return view(packed.at, rows * count).slice();
  });
}

/** The sum over each window of some scores. Windows are doubled, so that nothing is subtracted. */
function windowSums(scores: Float64Array, lags: number, m: number): Float64Array {
  const length = Math.max(scores.length - lags * m, 0);
  return scoped(() => {
    const [partial, sums] = [upload(scores), allocate(length)];
    for (let width = 1, done = 0; length > 0; width *= 2) {
      if ((lags + 1) & width) {
        axpy(length, 1, partial + 8 * done * m, sums);
        done += width;
      }
      if (done > lags) break;
      axpy(scores.length - width * m, 1, partial + 8 * width * m, partial);
    }
    return view(sums, length).slice();
  });
}

/** A stretch and the scores that follow it. */
export function extended(
  { head, tail, factor }: Stretch,
  scores: Float64Array,
  { preconditioner, lags }: Lagging,
): Stretch {
  const m = preconditioner.design.unknowns;
  const joined = concatenate(tail, scores);
  return {
    head: head.length < lags * m ? joined.slice(0, lags * m) : head,
    tail: joined.slice(Math.max(joined.length - lags * m, 0)),
    factor: withVectors(squaresFactor("qr", m, factor), windowSums(joined, lags, m)).data,
  };
}

/** A stretch of so many scores that are zero, and too few for a window. */
export function blankStretch(scores: number, m: number): Stretch {
  const zeros = new Float64Array(scores * m);
  return { head: zeros, tail: zeros, factor: new Float64Array(m * m) };
}

export function joinStretches(first: Stretch, second: Stretch, args: Lagging): Stretch {
  const m = args.preconditioner.design.unknowns;
  const { head, tail, factor } = extended(first, second.head, args);
  return {
    head,
    tail: second.tail.length < tail.length ? tail : second.tail,
    factor: squaresFactor("qr", m, factor).merge(squaresFactor("qr", m, second.factor)).data,
  };
}

export const laggedScoresPass: Pass<Lagging, Stretch[]> = {
  name: "lagged scores",

  start(reader, args) {
    const { unknowns: m, responses } = reader.design;
    const scores = denseScores(reader, args);
    let stretches = tabulate(responses, () => blankStretch(0, m));
    return {
      visit(rows) {
        scores.load(rows);
        stretches = stretches.map((stretch, v) => {
          const more = byRows(rows, scores.of(rows, v));
          return extended(stretch, more, args);
        });
      },
      finish: () => stretches,
    };
  },

  merge: (first, second, args) => first.map((own, v) => joinStretches(own, second[v], args)),
};
