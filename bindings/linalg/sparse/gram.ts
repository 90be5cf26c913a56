import { Band, bandIndex, type BandShape, bandSize, type Pattern } from "../../core/band.js";
import { factorBand } from "../../core/band-factor.js";
import { DDPanel } from "../../core/dd-panel.js";
import type { Assembly } from "../../core/elements.js";
import { ROUNDOFF } from "../../core/error-model.js";
import { tabulate } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import {
  type ColumnOperation,
  type Combination,
  compensate,
  inverted,
  reordering,
} from "../column-operations.js";
import {
  Factor,
  type FactorMaker,
  type FactorShape,
  type Method,
  type Solvable,
} from "../factor.js";
import { GramFactor } from "../gram-factor.js";
import { QrFactor } from "../qr-factor.js";
import type { RankRule, Stages } from "../rank.js";
import { GramAssembly } from "./assembly.js";
import { confine, findStraying, withBorder } from "./confine.js";
import { decideSparseRank, type SparseRank } from "./rank.js";
import { SparseRoot } from "./root.js";
import type { SparseRows } from "./rows.js";

export function allBorder(unknowns: number): Pattern {
  return { positions: new Int32Array(unknowns).map((_, k) => k), banded: 0, band: 0 };
}

/** The remainders, relative to its norm, that `raised` may give a column. All are below the default rank tolerance. */
const RAISES = [4 * ROUNDOFF, 16 * ROUNDOFF, 48 * ROUNDOFF];

/**
 * A copy whose diagonal is raised past the noise of the sums. Leaving out a remainder within that noise would not
 * do: after nearly dependent columns, it can be most of its own column.
 */
function raised(band: Band, raise: number): Band {
  const halves = band.save();
  for (let k = 0; k < band.shape.unknowns; k++) {
    const at = bandIndex(band.shape, k, k);
    halves[at + halves.length / 2] += raise ** 2 * halves[at];
  }
  return Band.from(band.shape, halves);
}

/** By how much the diagonal is raised for a rough solution. */
const DAMPING = 1e-4;

/**
 * The factor of sparse rows: their Gram matrix, as a band with a dense border, in double-double.
 *
 * Reflections would fill each row in, where a Gram matrix takes only the products of its non-zeros. If those
 * are exact, squaring the condition number costs no more than the extra digits, and the triangular factor
 * is as good as Householder's. That is what the method "qr" means here. Under "cholesky" they are rounded.
 */
export class SparseGram extends Factor implements Solvable {
  constructor(
    readonly method: Method,
    override readonly shape: BandShape,
    private numbers?: Float64Array,
  ) {
    super(shape);
  }

  /** An empty factor often serves only as a kind, and then needs no room. */
  get data(): Float64Array {
    return (this.numbers ??= new Float64Array(2 * bandSize(this.shape)));
  }

  like(data?: Float64Array): this {
    return new SparseGram(this.method, this.shape, data) as this;
  }

  /** A copy in the workspace. */
  upload(): Band {
    return Band.from(this.shape, this.data);
  }

  /** Sums the products of some rows, as this method does. It allocates. */
  assembly(tile: SparseRows, rows: number, parts?: Assembly["parts"]): GramAssembly {
    return new GramAssembly(this.shape, tile, { exact: this.method === "qr", rows, parts });
  }

  entry(i: number, j: number): number {
    const at = bandIndex(this.shape, i, j);
    return at < 0 ? 0 : this.data[at];
  }

  merge(other: this): this {
    return scoped(() => this.like(this.upload().add(1, other.upload()).save()));
  }

  transform(operations: readonly ColumnOperation[]): this {
    if (operations.length === 0) return this;
    return scoped(() => this.like(this.upload().transform(operations).save()));
  }

  /** The result is dense if the shape is. */
  recombine(combinations: readonly Combination[], shape: FactorShape): Factor {
    const { pattern } = shape;
    if (!pattern && this.method === "qr") return this.triangularOf(combinations);
    return scoped(() => {
      if (pattern) {
        const sums = this.combineWithin(combinations, { ...shape, pattern });
        return new SparseGram(this.method, sums.shape, sums.save());
      }
      const sums = this.combine(combinations, shape);
      const dense = new GramFactor(shape);
      dense.eachEntry((at, i, j) => (dense.data[at] = sums.get(i, j)));
      return dense;
    });
  }

  triangular(): this {
    return this;
  }

  triangularOf(combinations: readonly Combination[]): QrFactor {
    const { responses, members } = this.shape;
    const unknowns = combinations.length - responses;
    const r = new QrFactor({ unknowns, responses, members });
    // The least raise that leaves a pivot in every column with any rows.
    RAISES.some((raise) =>
      scoped(() => {
        const sums = raised(this.combine(combinations, r.shape), raise);
        const sizes = sums.roots();
        const factor = factorBand(sums, { sizes, suspicion: raise / 16 });
        r.eachEntry(
          (at, i, j) => (r.data[at] = i < unknowns ? factor.entry(i, j) : sums.get(i, j)),
        );
        return factor.omitted.every((k) => sizes[k] === 0);
      }),
    );
    return r;
  }

  /** The dense factor of the same method. */
  dense(): Factor {
    const { unknowns, responses, members } = this.shape;
    return this.reshaped({ unknowns, responses, members });
  }

  definite(): Factor {
    return this.dense().definite();
  }

  /** The factor of F alone. */
  withoutResponses(): SparseGram {
    return this.reshaped({ ...this.shape, responses: 0, members: 0 }) as SparseGram;
  }

  /** F's factor with all of it in the border, so that it is eliminated in the caller's order. */
  inOrder(): SparseGram {
    const { unknowns } = this.shape;
    const shape = { unknowns, responses: 0, members: 0, pattern: allBorder(unknowns) };
    return this.reshaped(shape) as SparseGram;
  }

  rank(rule: RankRule): SparseRank {
    return decideSparseRank(this, rule);
  }

  /** Coefficients that fit about as well as the best, and stay moderate where few rows determine them. */
  roughSolution(preconditioner: Stages): Float64Array {
    const toLocal = inverted(preconditioner.operations("differencing"));
    return scoped(() => {
      const local = this.upload().transform(compensate(toLocal));
      const factor = factorBand(local.scaleDiagonal(1 + DAMPING), {
        sizes: local.roots(),
        suspicion: DAMPING,
        rounded: true,
      });
      return this.solveWith(new SparseRoot(factor, toLocal));
    });
  }

  /** (RᵀR)⁻¹FᵀY, response after response. */
  solveWith(root: SparseRoot): Float64Array {
    const { unknowns, responses } = this.shape;
    const x = DDPanel.allocate(responses, unknowns);
    for (let v = 0; v < responses; v++) {
      for (let k = 0; k < unknowns; k++) {
        const at = bandIndex(this.shape, k, unknowns + v);
        x.high.set(v, k, this.data[at]);
        x.low.set(v, k, this.data[at + this.data.length / 2]);
      }
      root.divide(x.slice(v, 1));
    }
    return x.high.save();
  }

  columnNorms(): Float64Array {
    const norms = new Float64Array(this.shape.unknowns);
    for (let k = 0; k < norms.length; k++) norms[k] = Math.sqrt(Math.max(this.entry(k, k), 0));
    return norms;
  }

  /** The factor of [F, Y + sign·Fx]. */
  withFit(x: Float64Array, sign: number): this {
    const { unknowns: m } = this.shape;
    return this.transform(
      tabulate(x.length, (at) => ({
        target: m + Math.floor(at / m),
        source: at % m,
        factor: sign * x[at],
      })),
    );
  }

  misfit(x: Float64Array): (a: number, b: number) => number {
    const residual = this.withFit(x, -1);
    return (a, b) => residual.entry(this.shape.unknowns + a, this.shape.unknowns + b);
  }

  pack(): Float64Array {
    return this.data;
  }

  unpack(numbers: Float64Array): this {
    return this.like(numbers);
  }

  /** The same columns, as many as another shape has. */
  private reshaped(shape: FactorShape): Factor {
    return this.recombine(reordering(tabulate(shape.unknowns + shape.responses, (k) => k)), shape);
  }

  /** As `combine`, for a shape whose band may take in columns of the border. */
  private combineWithin(combinations: readonly Combination[], shape: BandShape): Band {
    const straying = scoped(() => findStraying(this.upload(), combinations, shape));
    if (straying.size === 0) return this.combine(combinations, shape);
    const pattern = withBorder(shape.pattern, straying);
    const wide = this.combine(combinations, { ...shape, pattern });
    for (const column of straying) scoped(() => confine(wide, column, shape));
    return wide.reshaped(shape);
  }

  /** The Gram matrix of some combinations, in the workspace. Without a pattern it is all border. */
  private combine(combinations: readonly Combination[], shape: FactorShape): Band {
    const { pattern = allBorder(shape.unknowns) } = shape;
    const sums = new Band({ ...shape, pattern });
    const operations = combinations.flatMap((combination, target) =>
      combination.map(([source, factor]) => ({ target, source, factor })),
    );
    this.upload().recombine(operations, sums);
    return sums;
  }
}

export const makeSparseGram: FactorMaker = (method, shape, data) =>
  new SparseGram(method, shape as BandShape, data);
