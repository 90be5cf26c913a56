import { DDPanel } from "../../core/dd-panel.js";
import type { LevelTable } from "../../core/level-ops.js";
import { tabulate } from "../../core/numbers.js";
import { heap, reserve, scoped, view } from "../../core/workspace.js";
import type { RowCounts } from "../../design/counts.js";
import type { Composite } from "../../design/preconditioning/composite.js";
import { Effects } from "../../design/preconditioning/effects.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { compensate } from "../../linalg/column-operations.js";
import type { Factor } from "../../linalg/factor.js";
import { makeFactor } from "../../linalg/make-factor.js";
import { raiseToRounding } from "../../linalg/rank.js";
import { factorPass } from "../../passes/factor.js";
import { ask, run } from "../../passes/pass.js";
import type { Reader } from "../../passes/tiles/reader.js";
import { Whitener } from "../../passes/tiles/whiten.js";
import { termSize } from "../linear/accuracy.js";
import { estimates, finalReduction, type Reduction, type Strategy } from "../linear/reduction.js";
import { offsetsOf } from "./cells.js";
import type { Links } from "./links.js";
import { Projection, weaklyLinked } from "./projection.js";

/** No smaller share of a column is worth removing. */
const FINEST = 1e-24;

/** Rounds that stop gaining must have left no more than this share. */
const COARSEST = 1e-12;

const MAX_ROUNDS = 20;

/** The tolerance of the columns that only fill a table's width. */
const IGNORED = 1e100;

/**
 * Effects may be this much larger than their column, or along a chain as many times as there are levels. Beyond that
 * they have drifted along a dependence among the factors, and would make the column look negligible.
 */
const MAX_CANCELLING = 1e5;

/** The share that may be left of what a coefficient or a sum of squares depends on. It errs by the square of that. */
const SECOND_ORDER = 1e-8;

/** Where links are weak, errors may gather on a few light rows. This is the most for one, relative to its column's root mean square. */
const ROWWISE = 1e-9;

/** Weights within this ratio hide no more from the solver than counts of rows do. */
const EVEN = 1e6;

const isGraded = (weights: Float64Array): boolean =>
  weights.reduce((a, b) => Math.max(a, b)) > EVEN * weights.reduce((a, b) => Math.min(a, b));

/**
 * Finds the effects on every column by iterative refinement: a round sums by level what they leave of the
 * columns, and corrects them. One is enough for most data. It lasts for one scope.
 */
export class Within {
  readonly effects: Effects;
  readonly projection: Projection;
  /** A bound on the share of any column's norm that lay in the span of the factors when it was last factored. */
  leftover = Infinity;
  /** For each column, the norm of the effects that the first round found. */
  fitted: Float64Array = new Float64Array();
  /** Whether three factors could depend on each other over the heavy rows alone. */
  private deceptive = false;
  /** Compensated while they are summed. Then the first half has the sums, and the second their correction. */
  private readonly sums: LevelTable;

  /**
   * The reader has the observations of the links, in their order.
   *
   * @param start A table of effects to start from, such as those under similar weights.
   */
  constructor(
    private readonly reader: Reader,
    private readonly plain: Preconditioner,
    private readonly links: Links,
    private readonly weights: Float64Array | null,
    private readonly start: ArrayLike<number> = [],
  ) {
    const { factors, cells } = links;
    const scale = 2 ** -plain.weightExponent;
    const { columns, outputs } = reader.design;
    const sizes = factors.map(({ size }) => size);
    const { levels, width } = (this.effects = new Effects(
      sizes,
      offsetsOf(sizes),
      columns + outputs,
    ));
    this.sums = reserve(2 * levels * width);
    this.projection = new Projection(cells, width, weights, scale);
  }

  /** The reduction of columns that keep about that share of their effects. Nothing vouches for it. */
  sketch(strategy: Strategy, counts: RowCounts, slack: number): Reduction {
    return this.factor(strategy, counts, this.begin(slack))[0];
  }

  /** The reduction of the within columns, once they are as precise as it shows that they must be. */
  reduce(strategy: Strategy, counts: RowCounts): Reduction {
    const { plain, effects, links, weights } = this;
    this.deceptive = weights !== null && links.factors.length > 2 && isGraded(weights);
    if (weights && this.deceptive && !links.areResolved(weights, 2 ** -plain.weightExponent))
      throw weaklyLinked();
    const explained = this.begin(0);
    // So few steps as the diagonal is allowed keep track of their own residual.
    let leftover = this.projection.factor ? Infinity : 4 * this.projection.gain;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const [reduction, cancelling] = this.factor(strategy, counts, explained);
      const [before, precision] = [leftover, this.precisionFor(reduction)];
      this.leftover = leftover;
      if (round > 0 || leftover > precision) {
        leftover = this.refine(precision / 4);
        this.leftover = Math.max(leftover, precision);
      }
      const stalled = round > 0 && leftover <= COARSEST && leftover > before / 2;
      if (leftover > precision && !stalled) continue;
      if (cancelling <= Math.max(MAX_CANCELLING, effects.levels)) return reduction;
      break;
    }
    throw weaklyLinked();
  }

  /** Also returns by how much effects exceed their column. */
  private factor(
    strategy: Strategy,
    counts: RowCounts,
    explained: Float64Array,
  ): [Reduction, number] {
    const preconditioner = less(this.plain, this.effects);
    const method = strategy.method === "cholesky" ? "cholesky" : "qr";
    const { state } = run(ask(factorPass, { preconditioner, method }), this.reader);
    const factor = makeFactor(method, preconditioner.design.shape, state as Float64Array);
    const cancelling = this.measure(factor, explained);
    return [finalReduction({ preconditioner, factor, counts }, strategy), cancelling];
  }

  /** The first round, which may leave a share of the effects. Returns about how large they are for each column. */
  private begin(slack: number): Float64Array {
    const [sizes, step] = this.total(() => this.sum());
    view(step, this.start.length).set(this.start);
    // What cancels from the start leaves its rounding behind.
    const started = this.products(step, step, 1);
    const gain = Math.max(this.projection.gain, slack);
    this.fitted = this.correct(step, (k) => gain * Math.max(sizes[k], started[k]));
    return sizes;
  }

  /** A later round, to within a share of each column's norm. Returns the largest share that it moved. */
  private refine(share: number): number {
    const { norms } = this.effects;
    const [sizes, step] = this.total(() => this.sumWithin());
    const { gain } = this.projection;
    const moved = this.correct(step, (k) => Math.max(gain * sizes[k], share * norms[k]));
    return norms.reduce((most, norm, k) => Math.max(most, norm && moved[k] / norm), 0);
  }

  /** The first round's sums, of the columns as they are. */
  private sum(): void {
    const { reader, effects, sums } = this;
    const whitener = new Whitener(reader, this.plain);
    reader.each((rows) =>
      whitener.emit(rows, (_, panel) =>
        effects.addUp(rows, reader.inputs[0], whitener.roots, panel, sums),
      ),
    );
  }

  /** Those of a later round, in double-double. */
  private sumWithin(): void {
    const { reader, effects, sums } = this;
    const { design, equations, outputs, weightExponent } = this.plain;
    const { tile, inputs } = reader;
    const m = design.columns;
    const [columns, weighted] = tabulate(2, () =>
      DDPanel.allocate(m + outputs.length, tile.height),
    );
    reader.each((rows) => {
      equations[0].evaluateDD(rows, inputs[0], columns);
      outputs.forEach(({ scale, offset }, k) =>
        columns.assignShifted(rows, m + k, tile.y.address(k), scale, offset),
      );
      effects.subtractDD(rows, inputs[0], columns, 0);
      weighted.halves.fill(0);
      for (let k = 0; k < columns.high.count; k++)
        weighted.addWeighted(rows, k, tile.weights.at, 2 ** -weightExponent, columns, k);
      for (const half of [weighted.high, weighted.low])
        effects.addUp(rows, inputs[0], null, half, sums);
    });
  }

  /** Takes the sums. Returns about how much they leave to explain of each column, and a table of zeros. */
  private total(sum: () => void): [Float64Array, LevelTable] {
    const { effects, sums } = this;
    const { levels, width } = effects;
    const n = levels * width;
    view(sums, 2 * n).fill(0);
    scoped(sum);
    const [memory, step] = [heap, sums + 8 * n];
    for (let i = 0, at = sums / 8; i < n; i++) {
      const from = at + 2 * i - (i & 1);
      memory[at + i] = memory[from] + memory[from + 2];
    }
    view(step, n).fill(0);
    return [this.products(sums, sums, -1), step];
  }

  /** Solves for the step that the sums call for, and takes it. Returns its norm for each column. */
  private correct(step: LevelTable, tolerance: (k: number) => number): Float64Array {
    const { effects, projection, sums } = this;
    const { width, norms } = effects;
    const tolerances = tabulate(width, (k) => (k < norms.length ? tolerance(k) : IGNORED));
    projection.solve(sums, step, tolerances);
    effects.add(step);
    return this.products(sums, step, 0);
  }

  /** For each column of two tables, √|Σ Wᵖ·a·b| over the levels, whose weights are W. */
  private products(a: LevelTable, b: LevelTable, power: -1 | 0 | 1): Float64Array {
    const { levels, width } = this.effects;
    const { totals } = this.projection;
    const [memory, sums] = [heap, new Float64Array(width)];
    for (let level = 0, i = a >>> 3, j = b >>> 3; level < levels; level++) {
      const weight = power > 0 ? totals[level] : power < 0 ? 1 / totals[level] : 1;
      for (let k = 0; k < width; k++) sums[k] += weight * memory[i++] * memory[j++];
    }
    return sums.map((sum) => Math.sqrt(Math.abs(sum)));
  }

  /**
   * Rank and errors are judged as in the whole model, by the columns before they lost their effects and their centres.
   * Returns by how much effects exceed their column.
   */
  private measure(factor: Factor, explained: Float64Array): number {
    const { table, norms, uncentredNorms } = this.effects;
    const triangular = factor.triangular();
    if (typeof triangular === "number") return 0;
    const sizes = this.products(table, table, 1);
    let cancelling = 0;
    triangular.columnNorms().forEach((norm, k) => {
      norms[k] = Math.hypot(norm, sizes[k]);
      cancelling = Math.max(cancelling, sizes[k] && sizes[k] / (norm + explained[k]));
    });
    const [basis] = (this.plain.equations[0] as Composite).members;
    const whole = withConstant(basis, norms, Math.sqrt(this.projection.weight));
    for (const { target, source, factor } of compensate(basis.operations("uncentring")))
      whole[target] = Math.hypot(whole[target], factor * whole[source]);
    raiseToRounding(whole, basis);
    uncentredNorms.set(whole.filter((_, k) => k !== basis.constant));
    return cancelling;
  }

  private precisionFor(reduction: Reduction): number {
    const { rank } = reduction;
    const unexplained = estimates(reduction).map(
      ({ x, residual }, v) =>
        residual / termSize(reduction, x, Math.hypot(rank.norms[x.length + v], residual)) || 0,
    );
    const least = unexplained.reduce((a, b) => Math.min(a, b), 1 / rank.inverseNorm);
    const { factor, lightest, weight } = this.projection;
    // A solve can take a light direction for a heavy one, and so think its error smaller by the root of that once more.
    const rowwise = ROWWISE * (lightest / weight) ** (this.deceptive ? 1 : 1 / 2);
    return Math.max(Math.min(SECOND_ORDER * least, factor || this.deceptive ? rowwise : 1), FINEST);
  }
}

/** The same working columns and outputs, less some effects. */
export function less(plain: Preconditioner, effects: Effects): Preconditioner {
  const { design, equations, outputs, weightExponent } = plain;
  return new Preconditioner(design, equations, outputs, weightExponent, effects);
}

/** Some numbers for the working columns, with one more in the place of the constant that their basis gave up. */
export function withConstant(
  { constant }: { readonly constant: number },
  values: Float64Array,
  value: number,
): Float64Array {
  const all = [...values];
  if (constant >= 0) all.splice(constant, 0, value);
  return Float64Array.from(all);
}
