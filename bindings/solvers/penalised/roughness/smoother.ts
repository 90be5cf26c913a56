// The normal equations (G + Σ λₖSₖ)c = FᵀWy, for any λ. They are held and solved in double-double, which
// leaves them as accurate as Householder's method would be, and keeps the band of G.

import { Band, bandIndex, type BandShape, bandSize } from "../../../core/band.js";
import { factorBand } from "../../../core/band-factor.js";
import { DDPanel } from "../../../core/dd-panel.js";
import { sumOf } from "../../../core/double-double.js";
import { UPDATE_ERROR } from "../../../core/error-model.js";
import { norm, tabulate } from "../../../core/numbers.js";
import { Panel } from "../../../core/panel.js";
import { scoped } from "../../../core/workspace.js";
import type { Design } from "../../../design/design.js";
import type { QrFactor } from "../../../linalg/qr-factor.js";
import { allBorder, SparseGram } from "../../../linalg/sparse/gram.js";
import { lengthUnder, SparseRoot } from "../../../linalg/sparse/root.js";
import { finalReduction, isDense, type Reduction, type Strategy } from "../../linear/reduction.js";
import type { RoughnessMatrix } from "./matrices.js";

/** The finest rank tolerance that sees through the rounding of second derivatives. */
const DEPENDENT = 1e-13;

/** A λ for each matrix, in working units. */
export type Weights = readonly number[];

/** What the choice of λ needs to know of a fit. */
export interface Trial {
  /** Each response's residual sum of squares, without the penalty. */
  readonly squares: readonly number[];
  /** Of the hat matrix. */
  readonly trace: number;
}

/** A dense design is a band that is all border. */
export function bandShape({ shape }: Design): BandShape {
  return { ...shape, pattern: shape.pattern ?? allBorder(shape.unknowns) };
}

/** RᵀR, with exact products. */
function squared(factor: QrFactor, shape: BandShape): SparseGram {
  const m = shape.unknowns;
  const gap = bandSize(shape);
  const numbers = new Float64Array(2 * gap);
  scoped(() => {
    const [plain, columns] = [factor.columns(), DDPanel.allocate(factor.width, m)];
    for (let j = 0; j < factor.width; j++) columns.assign(j, plain.view(j));
    const sum = Panel.allocate(1, 2);
    factor.eachEntry((_, i, j) => {
      sum.view(0).set([i < m ? 0 : factor.entry(i, j), 0]);
      columns.addProductTo(Math.min(i + 1, m), i, columns, j, sum.at);
      const at = bandIndex(shape, i, j);
      [numbers[at], numbers[at + gap]] = sumOf(sum.get(0, 0), sum.get(0, 1));
    });
  });
  return new SparseGram("qr", shape, numbers);
}

/** The Gram matrix of a reduction's rows [F Y]. */
function gramOf(reduction: Reduction): SparseGram {
  const shape = bandShape(reduction.preconditioner.design);
  const gram = isDense(reduction)
    ? squared(reduction.factor, shape)
    : new SparseGram("qr", shape, reduction.factor.data);
  return reduction.guess ? gram.withFit(reduction.guess, 1) : gram;
}

export class Smoother {
  readonly gram: SparseGram;
  /** The weights at which each matrix is as large as G, on the columns that it penalises. */
  readonly balance: Weights;
  /** The columns that neither the data nor the penalty determine. */
  readonly omitted: readonly number[];
  /** The tolerance by which they were found. */
  readonly rankTolerance: number;
  /** G with its diagonal halved. Only a triangle is stored, so the dot product with it is half a trace. */
  private readonly triangle: Float64Array;
  /** FᵀWY, as the halves of a `DDPanel`. */
  private readonly products: Float64Array;

  constructor(
    readonly data: Reduction,
    readonly matrices: readonly RoughnessMatrix[],
    strategy: Strategy,
  ) {
    const { shape, data: numbers } = (this.gram = gramOf(data));
    const { unknowns: m, responses } = shape;
    const gap = numbers.length / 2;
    const diagonal = tabulate(m, (k) => bandIndex(shape, k, k));
    this.triangle = numbers.slice();
    for (const at of diagonal) for (const half of [at, at + gap]) this.triangle[half] /= 2;
    this.products = new Float64Array(2 * responses * m).map((_, at) => {
      const half = Math.floor(at / m);
      return numbers[bandIndex(shape, at % m, m + (half >> 1)) + (half & 1) * gap];
    });
    this.balance = matrices.map(({ data: penalty }) => {
      const own = diagonal.filter((at) => penalty[at] > 0);
      const trace = (matrix: Float64Array): number => own.reduce((sum, at) => sum + matrix[at], 0);
      return trace(numbers) / trace(penalty) || 1;
    });
    this.rankTolerance = Math.max(strategy.rankTolerance, DEPENDENT);
    this.omitted = data.rank.aliased.length > 0 ? this.findOmitted(strategy) : [];
  }

  /** The reduction of the data's rows and the penalty's together. */
  augmented(weights: Weights, strategy: Strategy): Reduction {
    const { data, gram } = this;
    const { preconditioner, counts } = data;
    const sum = gram.like(scoped(() => this.penalised(weights).save()));
    const factor = isDense(data) ? sum.dense() : sum;
    const dimensions = counts.dimensions + gram.shape.unknowns;
    return finalReduction({ preconditioner, factor, counts: { ...counts, dimensions } }, strategy);
  }

  /** cᵀ(Σ λₖSₖ)c */
  penaltyAt(weights: Weights, coefficients: Float64Array): number {
    return scoped(
      () => length(this.addPenalty(new Band(this.gram.shape), weights), coefficients) ** 2,
    );
  }

  /**
   * The minimum for a single response, how far its fitted values are from those of an estimate, and
   * how much of that distance rounding could account for.
   */
  step(
    weights: Weights,
    estimate: Float64Array,
  ): { next: Float64Array; length: number; noise: number } {
    return scoped(() => {
      const [next, matrix] = [this.gram.solveWith(this.root(weights)), this.gram.upload()];
      const change = next.map((own, k) => own - estimate[k]);
      const sizes = matrix.roots().map((size, k) => size * (next[k] ?? 1));
      return { next, length: length(matrix, change), noise: UPDATE_ERROR * norm(sizes) };
    });
  }

  /** It takes tr (G + λS)⁻¹G from the selected inverse, at a cost linear in the length of the band. */
  trial(weights: Weights): Trial {
    const { shape, data } = this.gram;
    const { unknowns: m, responses } = shape;
    return scoped(() => {
      const [root, gram] = [this.root(weights), this.gram.upload()];
      const products = DDPanel.from(this.products, m);
      const [x, gradient] = tabulate(2, () => DDPanel.allocate(1, m));
      const sum = Panel.allocate(1, 2);
      const squares = tabulate(responses, (v) => {
        x.copy(0, products, v);
        root.divide(x);
        // yᵀy + cᵀ(Gc − 2Fᵀy), which can afford to cancel in double-double.
        gradient.copy(0, x, 0);
        gram.multiply(gradient);
        gradient.add(0, -2, products, v);
        const at = bandIndex(shape, m + v, m + v);
        sum.view(0).set([data[at], data[at + data.length / 2]]);
        gradient.addProductTo(m, 0, x, 0, sum.at);
        return Math.max(sum.get(0, 0) + sum.get(0, 1), 0);
      });
      const half = root.factor.selectedInverse().dot(Band.from(shape, this.triangle));
      return { squares, trace: 2 * half };
    });
  }

  /** They are the same for all positive weights, and easiest to tell at the balance. */
  private findOmitted(strategy: Strategy): readonly number[] {
    const { balance, rankTolerance } = this;
    const { aliased } = this.augmented(balance, { ...strategy, rankTolerance }).rank;
    if (aliased.length === 0) return aliased;
    return scoped(() => {
      const matrix = this.penalised(balance);
      return factorBand(matrix, { omitted: aliased, sizes: matrix.roots(), suspicion: DEPENDENT })
        .omitted;
    });
  }

  /** G + Σ λₖSₖ. It allocates. */
  private penalised(weights: Weights): Band {
    return this.addPenalty(this.gram.upload(), weights);
  }

  private root(weights: Weights): SparseRoot {
    const [matrix, { omitted }] = [this.penalised(weights), this];
    // Without its penalty, a spline has only the data to determine it.
    const suspicion = weights.includes(0) ? this.rankTolerance : 0;
    const sizes = suspicion > 0 ? matrix.roots() : undefined;
    return new SparseRoot(factorBand(matrix, { omitted, sizes, suspicion }), []);
  }

  private addPenalty(sum: Band, weights: Weights): Band {
    this.matrices.forEach(({ data }, k) =>
      scoped(() => sum.add(weights[k], Band.from(sum.shape, data))),
    );
    return sum;
  }
}

/** √(xᵀAx). It allocates. */
function length(matrix: Band, values: Float64Array): number {
  const x = DDPanel.allocate(1, values.length);
  x.assign(0, values);
  return lengthUnder(matrix, x);
}
