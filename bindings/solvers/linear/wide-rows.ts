import { addInnerProducts, addProduct, axpy, dot, multiply } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { NOISE, PROMISE, refinementNoise, ROUNDOFF } from "../../core/error-model.js";
import { norm, tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { rootWeights } from "../../core/tile-ops.js";
import { scoped } from "../../core/workspace.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Method } from "../../linalg/factor.js";
import { type IndependentColumns, independentColumns } from "../../linalg/independent-columns.js";
import { QrFactor } from "../../linalg/qr-factor.js";
import { addMoments, type Moments, zeroMoments } from "../../passes/moments.js";
import { Conversion, rowNorms } from "./conversion.js";
import { type GradedRows, gradeRows } from "./graded-rows.js";
import { Lq, type PseudoInverse } from "./lq.js";
import { reportedNorm } from "./minimum-norm.js";
import { PATIENCE } from "./refine.js";
import { reportedCoefficients } from "./report.js";
import type { Solution } from "./solution.js";

/** What a response's projection on the columns leaves and explains, and the error E of its fitted values. */
interface Projection {
  readonly squares: number;
  readonly explained: number;
  readonly error: number;
}

/** What a solution keeps of the pseudo-inverse. */
export interface Spread extends Pick<Solution, "covarianceFactor" | "termFactor"> {
  /** The unscaled standard errors of the scaled terms. */
  readonly deviations: Float64Array;
  readonly moments: Moments;
}

interface Shortest extends Pick<Solution, "working" | "coefficients" | "errorEstimate"> {
  readonly independent: IndependentColumns;
  readonly projections: readonly Projection[];
  /** Present if the rows had to be graded. Unless they are dependent, `spread()` may know better. */
  readonly spread?: Spread;
}

/** All the rows of a wide fit, in the workspace. It lasts for one scope. */
export class WideRows {
  /** The working columns, and the responses, without weights or rounding. */
  private readonly a: DDPanel;
  private readonly y: DDPanel;
  private readonly weights: Panel;
  private readonly roots: Panel;
  private readonly conversion: Conversion;

  constructor(
    private readonly preconditioner: Preconditioner,
    values: Float64Array,
    private readonly n: number,
    private readonly tolerance: number,
  ) {
    const { design, equations, outputs, weightExponent } = preconditioner;
    this.conversion = new Conversion(preconditioner);
    this.a = new DDPanel(Panel.reserve(2 * design.unknowns, n));
    this.y = DDPanel.allocate(outputs.length, n);
    [this.weights, this.roots] = tabulate(2, () => Panel.allocate(1, n));
    scoped(() => {
      const given = Panel.from(values, n, values.length / n).transposed();
      const inputs = tabulate(given.count - outputs.length - 1, (k) => given.address(k));
      equations[0].evaluateDD(n, inputs, this.a);
      outputs.forEach(({ scale, offset }, v) =>
        this.y.assignShifted(n, v, given.address(inputs.length + v), scale, offset),
      );
      this.weights.copy(0, given, given.count - 1);
      rootWeights(n, this.weights.at, 2 ** -weightExponent, this.roots.at);
    });
  }

  /**
   * It aims at the last digits. The rows are graded if they are dependent, or miss the goal as they are.
   * Returns null if that misses the promise.
   */
  solve(goal: number): Shortest | null {
    const { preconditioner, conversion, tolerance, n } = this;
    const { unknowns: m, responses } = preconditioner.design;
    const order = tabulate(m, (k) => k);
    const rule = { preconditioner, tolerance, maxRank: n };
    const independent = scoped(() => independentColumns(this.whitened(this.a), order, rule));
    const rank = independent.kept.length;
    if (rank === 0) return null;
    const fitted = DDPanel.from(this.y.halves.save(), n);
    const projections = tabulate(responses, (v) => this.project(fitted.slice(v, 1), independent));

    const attempt = (allowed: number, graded?: GradedRows): Shortest | null => {
      const lq = this.factor(graded ? ["qr"] : ["cholesky", "qr"], graded);
      if (lq.condition === Infinity) return null;
      const spread =
        graded &&
        this.spreadOf(rank < n ? this.pseudoInverse(lq, graded.q) : lq.pseudoInverse(), true);
      const x = DDPanel.allocate(responses, m);
      const terms = (v: number): Float64Array => conversion.convert(x, v, v).high.view(0);
      let errorEstimate = ROUNDOFF;
      for (const [v, projection] of projections.entries()) {
        let own = this.shortest(lq, graded?.q, fitted.slice(v, 1), x.slice(v, 1), ROUNDOFF, v);
        if (spread) own += fittedError(projection, n - rank, x.high.view(v), terms(v), spread);
        // Where rows are dependent only to rounding, the solution feels the choice of Q to second order.
        if (graded && rank < n) own += (tolerance * graded.growth) ** 2;
        errorEstimate = Math.max(errorEstimate, own);
        if (!(errorEstimate <= allowed)) return null;
      }
      const coefficients = reportedCoefficients(preconditioner, terms);
      const working = x.high.save();
      return { independent, projections, working, coefficients, errorEstimate, spread };
    };

    const direct = rank === n && scoped(() => attempt(goal));
    if (direct) return direct;
    const graded = this.graded(rank);
    return graded && attempt(PROMISE, graded);
  }

  /** For independent rows, which were solved with or without grading. */
  spread(grading: boolean): Spread {
    const graded = (grading && this.graded(this.n)) || undefined;
    return this.spreadOf(this.pseudoInverse(this.factor(["qr"], graded), graded?.q));
  }

  /** @param anonymous Whether the columns already depend on nothing but the rows' sums of products. */
  private spreadOf({ inverse, terms }: PseudoInverse, anonymous = false): Spread {
    const { preconditioner, n } = this;
    const m = preconditioner.design.unknowns;
    // A model is saved with these factors, and the pseudo-inverse of the rows as they are would give them back.
    const square = (columns: Panel): Float64Array => {
      const factor = new QrFactor({ unknowns: m, responses: 0, members: 0 });
      if (!anonymous) return factor.updated(n, columns.transposed()).data;
      factor.data.set(columns.save());
      return factor.data;
    };
    const moments = zeroMoments(preconditioner.design);
    addMoments(moments, n, this.whitened(this.a, this.y), m);
    return {
      covarianceFactor: square(inverse),
      termFactor: this.conversion.operations.length > 0 ? square(terms) : undefined,
      deviations: rowNorms(terms),
      moments,
    };
  }

  private graded(rank: number): GradedRows | null {
    const f = this.conversion.toTerms(this.whitened(this.a));
    return gradeRows(f, reportedNorm(this.preconditioner), rank, this.tolerance);
  }

  /** Replaces a response with its least-squares fit on the kept columns, which the rows can all meet. It allocates. */
  private project(
    y: DDPanel,
    { kept, inverse, inverseNorm, norms }: IndependentColumns,
  ): Projection {
    const { preconditioner, a, n } = this;
    let [squares, error] = [0, 0];
    if (kept.length < n) {
      const k = Panel.from(inverse, kept.length, kept.length);
      const columns = DDPanel.allocate(kept.length, n);
      kept.forEach((column, i) => columns.copy(i, a, column));
      const [x, gradient, step] = tabulate(3, () => DDPanel.allocate(1, kept.length));
      const [residual, weighted] = tabulate(2, () => DDPanel.allocate(1, n));
      const scale = 2 ** -preconditioner.weightExponent;
      for (let previous = Infinity; ; previous = error) {
        for (const sum of [residual, weighted, gradient, step]) sum.fill(0, 0);
        residual.add(0, -1, y, 0);
        residual.addCombination(n, columns, x);
        weighted.addWeighted(n, 0, this.weights.at, scale, residual, 0);
        gradient.addDots(n, columns, weighted, 106);
        // As in `refine`, the norm of the half-way vector is the error.
        const halfway = Panel.allocate(1, kept.length);
        addInnerProducts(gradient.high, k, halfway);
        error = norm(halfway.view(0));
        if (!(error < previous / 2)) break;
        addProduct(kept.length, k, halfway, step.high);
        x.add(0, -1, step, 0);
      }
      const left = norm(this.whitened(residual).view(0));
      const size = left + norm(x.high.view(0).map((value, i) => value * norms[i]));
      const noise = refinementNoise(size, inverseNorm, left);
      error += noise;
      squares = left > 2 * noise ? left * left : 0;
      y.add(0, 1, residual, 0);
    }
    const fitted = this.whitened(y).at;
    for (const k of preconditioner.constants) {
      const ones = this.whitened(a.slice(k, 1)).at;
      axpy(n, -dot(n, ones, fitted) / dot(n, ones, ones), ones, fitted);
    }
    return { squares, explained: dot(n, fitted, fitted), error };
  }

  /**
   * Refines x from zero to the shortest solution of Ax = y, until its relative error meets the goal or no longer falls. Returns that error.
   *
   * @param q Present if the factor is that of graded rows.
   */
  private shortest(
    lq: Lq,
    q: Panel | undefined,
    y: DDPanel,
    x: DDPanel,
    goal: number,
    response?: number,
  ): number {
    const { a, n } = this;
    return scoped(() => {
      const pull = DDPanel.allocate(1, x.high.length);
      // The residual is Ax − y, and z has its sign changed.
      const [residual, z, change] = tabulate(3, () => DDPanel.allocate(1, n));
      for (let best = Infinity, stalls = 0; ;) {
        residual.add(0, -1, y, 0);
        const rotated = this.rotated(residual, q);
        const negated = rotated.save().map((value) => -value);
        const { multipliers, error, moves } = lq.correct(x, negated, pull, response);
        const relative = lq.relative((k) => (q ? moves[k] : error), x, response);
        const size = norm(moves);
        if (size < best / 2) [best, stalls] = [size, 0];
        else stalls++;
        if (relative <= goal || stalls === PATIENCE) return relative;
        for (const sum of [residual, pull, change]) sum.fill(0, 0);
        rotated.view(0).set(multipliers);
        if (q) addProduct(n, q, rotated, change.high, -1);
        else axpy(n, -1, rotated.at, change.address(0));
        z.addWeighted(n, 0, this.roots.at, 1, change, 0);
        residual.addCombination(n, a, x);
        pull.addDots(n, a, z, 106);
      }
    });
  }

  /**
   * In the factor's own, a term of little variance can lose all its digits. So one combination of its columns
   * is checked, and if that is off each is refined: as the shortest solution for eᵢ, or Qeᵢ if rows are dependent.
   */
  private pseudoInverse(lq: Lq, q?: Panel): PseudoInverse {
    const { conversion, roots, n } = this;
    const { inverse, terms } = lq.pseudoInverse();
    const { count, length: m } = terms;
    const x = DDPanel.allocate(1, m);
    const y = DDPanel.allocate(1, n);
    const solve = (whitened: (j: number) => number): Panel => {
      x.fill(0, 0);
      y.assign(
        0,
        roots.view(0).map((root, j) => whitened(j) / root),
      );
      this.shortest(lq, q, y, x, PROMISE);
      return conversion.convert(x, 0).high;
    };

    const miss = solve((j) => Math.cos(j * j));
    addProduct(m, terms, this.rotated(y, q), miss, -1);
    if (rowNorms(terms).some((size, k) => Math.abs(miss.get(0, k)) > PROMISE * size)) {
      for (let i = 0; i < count; i++) {
        const column = solve((j) => (q && count < n ? q.get(i, j) : Number(i === j)));
        terms.copy(i, column, 0);
        inverse.copy(i, x.high, 0);
      }
    }
    return { inverse, terms };
  }

  /** A single vector, whitened and rotated as the rows were. It allocates. */
  private rotated(vector: DDPanel, q?: Panel): Panel {
    const whitened = this.whitened(vector);
    if (!q) return whitened;
    const rotated = Panel.allocate(1, q.count);
    addInnerProducts(whitened, q, rotated);
    return rotated;
  }

  private factor(methods: readonly Method[], graded?: GradedRows): Lq {
    const { conversion, preconditioner } = this;
    const columns = graded?.columns ?? conversion.toTerms(this.whitened(this.a));
    return new Lq(conversion, reportedNorm(preconditioner), columns, methods, graded?.growth);
  }

  /** The vectors of some panels, times the root weights. It allocates. */
  private whitened(...panels: DDPanel[]): Panel {
    const { roots, n } = this;
    const sources = panels.flatMap(({ high }) => tabulate(high.count, (k) => high.address(k)));
    const columns = Panel.reserve(sources.length, n);
    sources.forEach((at, k) => multiply(n, at, roots.at, columns.address(k)));
    return columns;
  }
}

/** The relative error that the projection and the noise of the residuals leave. Each term moves in proportion to its deviation. */
function fittedError(
  { squares, error }: Projection,
  degreesOfFreedom: number,
  working: Float64Array,
  terms: Float64Array,
  { deviations, moments }: Spread,
): number {
  const size = norm(working.map((value, k) => value * Math.sqrt(moments.squares[k])));
  const sigma = Math.sqrt(squares / degreesOfFreedom) || 0;
  const critical = terms.reduce(
    (least, value, k) => (deviations[k] ? Math.min(least, Math.abs(value) / deviations[k]) : least),
    Infinity,
  );
  return size + error && (error + NOISE * size) / Math.max(critical, sigma);
}
