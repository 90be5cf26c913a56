// Small problems from start to finish, where the general solver's bookkeeping would cost many times
// their arithmetic. The method is the same: factor, solve, and correct by residuals in double-double
// unless or until the error model is satisfied. Whatever is doubtful is declined, and left to the
// general solver. Every test is written so that a NaN fails it, so the data need not be screened.

import {
  exactnessLimit,
  FINEST_TOLERANCE,
  gramError,
  hasConverged,
  LAST_DIGITS,
  PROMISE,
  refinementNoise,
  ROUNDOFF,
  ZERO_TERM,
} from "../../bindings/core/error-model";
import { Exact } from "../double-double/exact";
import { gramUpdate } from "../linalg/gram";
import { householderUpdate } from "../linalg/householder";
import { spectralNorm } from "../linalg/norm";
import { findRange } from "../tile/extremes";
import { heaviest } from "../tile/statistics";
import { Operation } from "../operation";
import { centreOf, grainOf, writeColumn } from "./columns";
import { errorOfCholesky } from "./accuracy";
import { Line } from "./line";
import { residualsDD, residualsSplit, splitNoise } from "./residuals";
import { Solution } from "./solution";
import { Entry, Field, First, Rows, State, Vector } from "./state";

/** Cholesky's factor is kept if the variance inflation factors exceed 1 by no more than this in all. */
const MAX_INFLATION: f64 = 16;

/** Beyond this ‖R⁻¹‖ refinement may be slow, and needs the general solver's patience. */
const MAX_INVERSE_NORM: f64 = 1e6;
const MAX_PASSES = 5;

/** How far a residual may exceed the estimate that subtraction gave. */
const SLACK: f64 = 1.01;

/** The most rows of one Householder update, which keeps its error from growing with n. */
const BLOCK: usize = 896;

/** The most points of a line that may go unrefined. */
const MAX_ROUGH_POINTS: usize = 2000;

/**
 * Fits each group of rows that has no fit yet, or declines it. Under `rough`, Cholesky's solution is kept
 * if it is sure to keep the promise. Under `fine`, what is left is refined to the last digits.
 *
 * Layout  offsets: groups + 1 doubles. Group g is the rows from offsets[g] to offsets[g + 1].
 *         data: a panel of the inputs, y, and any weights, which are positive.
 *         abscissa: a column whose range is recorded for each group, or 0.
 *         operations: 0 if the terms are the inputs, after a constant if m is one more than those. The
 *         kernel then centres them, on the added `constant` 0 or on one that it finds.
 *         Otherwise the caller has written the working columns of all rows: in doubles under `rough`,
 *         or in double-double under `fine`. They are spoilt afterwards.
 *         state, work, gap: see state.ts. The state describes the first group afterwards.
 *         records: one for each group, see `Field`.
 */
export function fitSmall(
  groups: usize,
  offsets: usize,
  m: usize,
  inputs: usize,
  data: usize,
  stride: usize,
  weighted: bool,
  abscissa: usize,
  constant: i32,
  operations: usize,
  uncentring: usize,
  count: usize,
  rounding: usize,
  tolerance: f64,
  rough: bool,
  fine: bool,
  state: usize,
  work: usize,
  gap: usize,
  records: usize,
): void {
  tolerance = max(tolerance, FINEST_TOLERANCE);
  State.at = state;
  State.work = work;
  State.gap = gap;
  State.operations = operations ? operations : State.vector(m, Vector.Uncentring);
  State.rounding = rounding;
  const shared = operations != 0 && groups > 1;
  const line = !operations && m == 2 && inputs == 1;
  // The last group goes first, because a group may pad its rows with the first of the next.
  for (let g = groups - 1; <isize>g >= 0; g--) {
    const record = records + g * Field.bytes(m);
    const start = Entry.index(offsets, g);
    const x = data + start * 8;
    const y = x + inputs * stride;
    const weights = weighted ? y + stride : 0;
    const n = Entry.index(offsets, g + 1) - start;
    if (n <= m || Entry.get(record, Field.ErrorEstimate) > 0) continue;
    Entry.set(record, Field.Observations, <f64>n);
    // Inlined twice, so that no weights cost nothing.
    const solved =
      line &&
      rough &&
      n <= MAX_ROUGH_POINTS &&
      (weights
        ? Line.fit(n, x, y, weights, tolerance, record)
        : Line.fit(n, x, y, 0, tolerance, record));
    if (abscissa && !(solved && abscissa == data))
      findRange(n, abscissa + start * 8, record + Field.Range * 8);
    if (solved) continue;

    const sought = !operations && m == inputs;
    State.constant = sought ? findConstant(n, inputs, x, stride) : constant;
    const level = sought && State.constant >= 0 ? load<f64>(x + <usize>State.constant * stride) : 1;
    if (!Solution.inRange(abs(level))) continue;
    Entry.set(record, Field.Level, level);
    const written = operations != 0 || State.constant >= 0;
    State.columns = written ? State.rows(Rows.End) + (operations ? start * 8 : 0) : x;
    State.step = written ? 2 * gap : stride;
    State.uncentring = uncentring;
    State.count = count;

    const pivot = weights ? heaviest(n, weights) : 0;
    const first = operations ? m : 0;
    const centres = State.vector(m, Vector.Centres);
    for (let k: usize = 0; k <= m; k++) {
      const centred = k >= first && State.constant >= 0 && <i32>k != State.constant;
      const centre = centred ? centreOf(n, y - (m - k) * stride, weights, pivot) : 0;
      Entry.set(centres, k, centre);
      if (centre == 0 || k == m) continue;
      // The operation that gives the constant what was taken from this column.
      Operation.write(State.operation(State.count), <usize>State.constant, k, -centre);
      State.uncentring = ++State.count;
    }
    for (let refine = !rough; ; refine = true) {
      State.lows = written && refine;
      for (let k = first; written && k <= m; k++)
        writeColumn(
          n,
          k,
          <i32>k == State.constant ? 0 : y - (m - k) * stride,
          Entry.get(centres, k),
        );
      factor(n, m, weights);
      const estimate = refine
        ? solveFinely(n, m, inputs, x, stride, weights, shared, tolerance, record)
        : solveRoughly(n, m, operations != 0, tolerance, record);
      if (estimate > 0) finish(m, estimate, refine, record);
      if (estimate > 0 || refine || !fine) break;
    }
  }
}

/** The first input that has the same non-zero value on every row, or −1. */
function findConstant(n: usize, inputs: usize, x: usize, stride: usize): i32 {
  for (let k: usize = 0; k < inputs; k++, x += stride) {
    let i: usize = 1;
    while (i < n && Entry.get(x, i) == load<f64>(x)) i++;
    if (i == n && load<f64>(x) != 0) return <i32>k;
  }
  return -1;
}

/** Writes the Gram matrix of the weighted working columns, or else their factor by Householder's method. */
function reduce(n: usize, m: usize, weights: usize, householder: bool): void {
  const gap = State.gap;
  const r = State.r(m, 0);
  const stride = State.stride(m);
  for (let at = r; at < State.r(m, m + 1); at += 16) v128.store(at, f64x2.splat(0));
  if (!weights && !householder)
    return gramUpdate(n, m + 1, m + 1, State.column(0), State.step, 1, r, stride);

  const copy = State.copy(m, 0);
  for (let at: usize = 0; at < n * 8; at += 16) {
    const roots = weights ? f64x2.sqrt(v128.load(weights + at)) : f64x2.splat(1);
    for (let k: usize = 0; k <= m; k++)
      v128.store(copy + k * gap + at, f64x2.mul(roots, v128.load(State.column(k) + at)));
  }
  if (!householder) return gramUpdate(n, m + 1, m + 1, copy, gap, 1, r, stride);
  for (let start: usize = 0; start < n; start += BLOCK)
    householderUpdate(min(BLOCK, n - start), m, m + 1, copy + start * 8, gap, r, stride);
}

/** x += K Kᵀ·gradient. Returns ‖Kᵀ·gradient‖, which is the error E that x had. */
function correct(m: usize, gradient: usize): f64 {
  const step = State.vector(m, Vector.OtherSpare);
  let squares: f64 = 0;
  for (let k: usize = 0; k < m; k++) {
    const column = State.inverse(m, k);
    let along: f64 = 0;
    for (let i: usize = 0; i <= k; i++) along += Entry.get(column, i) * Entry.get(gradient, i);
    Entry.set(step, k, 0);
    for (let i: usize = 0; i <= k; i++) Entry.add(step, i, along * Entry.get(column, i));
    squares += along * along;
  }
  const gap = State.stride(m);
  for (let x = State.vector(m, Vector.X), at: usize = 0; at < m * 8; at += 16, x += 16) {
    const sum = f64x2.add(v128.load(x), v128.load(step + at));
    const low = Exact.sumError(v128.load(x), v128.load(step + at), sum);
    Exact.storeSum(sum, f64x2.add(low, v128.load(x + gap)), x, gap);
  }
  return sqrt(squares);
}

/** Solves by Cholesky's method, and leaves in `First` what is needed to judge the solution. */
function factor(n: usize, m: usize, weights: usize): void {
  for (let k: usize = 0; k <= m; k++) {
    Entry.set(State.column(k), n, 0);
    if (State.lows) Entry.set(State.column(k) + State.gap, n, 0);
  }
  reduce(n, m, weights, false);
  First.response = sqrt(Entry.get(State.r(m, m), m));
  First.squares = Solution.cholesky(m);
  First.inverseNorm = Solution.solve(m);
}

/** Returns an estimate of the error, or 0 if the solution may break the promise. */
function solveRoughly(n: usize, m: usize, evaluated: bool, rankTolerance: f64, record: usize): f64 {
  const error = errorOfCholesky(n, m, evaluated);
  if (!(error < Infinity && Solution.hasFullRank(m, rankTolerance))) return 0;
  Solution.convert(m, record);
  const sigma = sqrt(First.squares / <f64>(n - m));
  const estimate = error / max(Solution.tolerance(m, record), sigma);
  Entry.set(record, Field.Squares, First.squares);
  return estimate <= PROMISE ? estimate : 0;
}

/** Refines the solution. Returns an estimate of its error, or 0 unless all goes well. */
function solveFinely(
  n: usize,
  m: usize,
  inputs: usize,
  data: usize,
  stride: usize,
  weights: usize,
  shared: bool,
  rankTolerance: f64,
  record: usize,
): f64 {
  const response = First.response;
  const expected = sqrt(First.squares);
  const centreNorm = Solution.centreNorm(m);
  if (!Solution.inRange(response + centreNorm)) return 0;
  let inverseNorm = First.inverseNorm;
  const cholesky = inverseNorm * inverseNorm <= <f64>m + MAX_INFLATION;
  if (!cholesky) {
    reduce(n, m, weights, true);
    inverseNorm = Solution.solve(m);
  }
  if (!(inverseNorm <= MAX_INVERSE_NORM && Solution.hasFullRank(m, rankTolerance))) return 0;

  const rate = gramError(cholesky, inverseNorm);
  // The covariance is not refined, and must not lose digits to a working basis that suits other groups.
  if (shared && rate > PROMISE) return 0;
  const size = response + Solution.termSize(m);
  const gradient = State.vector(m, Vector.Spare);
  const sum = response + sqrt(<f64>m) * (size - response);
  const splitFloor = splitNoise(n, m) * (sum + inverseNorm * expected);
  // The cheaper pass comes first, where it stands a chance.
  let split = !weights && splitFloor <= ROUNDOFF * expected;
  let squares: f64, noise: f64, step: f64;
  for (let pass = 0; ; pass++, split = false) {
    if (pass == MAX_PASSES) return 0;
    const measured = split
      ? residualsSplit(n, m, sum, SLACK * expected, gradient)
      : residualsDD(n, m, weights, gradient);
    step = correct(m, gradient);
    squares = max(measured - step * step, 0);
    const residual = sqrt(squares);
    noise = split ? splitFloor : refinementNoise(size, inverseNorm, residual);
    clearVanishing(m, noise);
    Solution.convert(m, record);
    const tolerance = Solution.tolerance(m, record);
    if (isNaN(tolerance)) return 0;
    if (!split && hasConverged(step, rate, noise, tolerance, residual)) break;
    if (!split || sqrt(measured) > SLACK * expected) continue;
    // It must leave less than a roundoff in the coefficients, the residual and the fitted values.
    const coefficients = max(tolerance, residual / sqrt(<f64>(n - m)));
    const least = min(coefficients, min(residual, size - response + centreNorm));
    if (rate * step + noise <= ROUNDOFF * least) break;
  }
  const error = rate * step + noise;

  // A residual that is lost in the noise may be none, or that of small rows beside huge ones.
  const exact = squares <= noise * noise;
  if (exact) {
    let grain = weights ? sqrt(grainOf(n, weights, 0)) : 1;
    for (let k: usize = 0; k <= inputs; k++)
      grain = min(grain, grainOf(n, data + k * stride, weights));
    if (!(grain > ROUNDOFF && error <= exactnessLimit(grain, size + centreNorm))) return 0;
    squares = 0;
  } else if (!(4 * noise <= PROMISE * sqrt(squares))) {
    return 0;
  }

  const sigma = sqrt(squares / <f64>(n - m));
  let scale = Infinity;
  for (let i: usize = 0; i < m; i++) {
    const deviation = Entry.get(record, Field.End + m + i);
    let own = abs(Entry.get(record, Field.End + i)) / deviation;
    if (own <= error) {
      Entry.set(record, Field.End + i, 0);
      const length = Entry.get(State.vector(m, Vector.Lengths), i);
      own = exact ? (ZERO_TERM * max(response, centreNorm)) / (2 * length * deviation) : 0;
    }
    scale = min(scale, max(own, sigma));
  }
  // Predictions are to have their last digits too, however far below the residual they are.
  const fitted = Solution.termSize(m) + centreNorm;
  if (!(error <= (LAST_DIGITS / 2) * scale && error <= ROUNDOFF * fitted)) return 0;
  Entry.set(record, Field.Squares, squares);
  Entry.set(record, Field.Householder, cholesky ? 0 : 1);
  return max(error / scale, ROUNDOFF);
}

/** Completes the record of a problem that is solved. */
function finish(m: usize, estimate: f64, refined: bool, record: usize): void {
  if (State.constant >= 0) {
    const level = Entry.get(record, Field.Level);
    const at = record + (Field.End + State.constant) * 8;
    Entry.set(at, 0, Entry.get(at, 0) / level + 0);
    Entry.set(at, m, Entry.get(at, m) / abs(level));
  }
  Entry.set(record, Field.ErrorEstimate, estimate);
  Entry.set(record, Field.Explained, Solution.explained(m));
  Entry.set(record, Field.Constant, <f64>State.constant);
  Entry.set(record, Field.Refined, refined ? 1 : 0);
  let to = Field.End + 2 * m;
  for (let k: usize = 0; k < m; k++)
    Entry.set(record, to++, Entry.get(State.vector(m, Vector.X), k));
  for (let k: usize = 0; k <= m; k++)
    Entry.set(record, to++, Entry.get(State.vector(m, Vector.Centres), k));
  for (let i: usize = 0; i < m; i++)
    for (let k = i; k < m; k++) Entry.set(record, to++, Entry.get(State.r(m, i), k));
}

/** A working coefficient whose term is lost in the noise was heading for zero. */
function clearVanishing(m: usize, noise: f64): void {
  const x = State.vector(m, Vector.X);
  for (let k: usize = 0; k < m; k++) {
    if (!(abs(Entry.get(x, k)) * Entry.get(State.vector(m, Vector.Norms), k) <= noise / 4))
      continue;
    Entry.set(x, k, 0);
    Entry.set(State.vector(m, Vector.XLow), k, 0);
  }
}

/** The condition number of the working columns of the problem at `state`, each scaled to unit length. That of a `line` has a closed form. */
export function smallCondition(m: usize, state: usize, line: bool): f64 {
  State.at = state;
  const norms = State.vector(m, Vector.Norms);
  if (line) {
    const cosine = abs(Entry.get(State.r(2, 0), 1)) / Entry.get(norms, 1);
    return ((1 + cosine) * Entry.get(norms, 1)) / Entry.get(State.r(2, 1), 1);
  }
  const reciprocals = State.vector(m, Vector.Lengths);
  const work = State.vector(m, Vector.Spare);
  for (let k: usize = 0; k < m; k++) Entry.set(reciprocals, k, 1 / Entry.get(norms, k));
  const stride = State.stride(m);
  const inverseNorm = spectralNorm(m, State.inverse(m, 0), stride, true, norms, work);
  return inverseNorm * spectralNorm(m, State.r(m, 0), stride, false, reciprocals, work);
}
