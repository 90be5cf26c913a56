import { multiply } from "../core/blas.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { kernels } from "../core/workspace.js";
import type { Reader } from "../passes/tiles/reader.js";
import type { Solution } from "../solvers/linear/report.js";

/** Sums w·r rᵀ, and pairs for each pair of outputs the rows on which both were observed. */
export class Scatter {
  private readonly sums: Panel;
  private readonly pairs: Panel;
  private readonly roots: number;

  constructor(
    private readonly solution: Solution,
    private readonly reader: Reader,
  ) {
    const q = reader.design.outputs;
    [this.sums, this.pairs] = [Panel.allocate(q, q), Panel.allocate(q, q)];
    this.roots = Panel.allocate(1, reader.tile.height).at;
  }

  /** Destroys the residuals. */
  add(rows: number, residuals: Panel): void {
    const { tile, blocks } = this.reader;
    const { at, count: q, stride } = residuals;
    const fold = (sums: Panel): void => {
      for (let o = 0; o < q; o++) blocks?.mask(o, residuals.slice(o, 1));
      kernels.gramUpdate(rows, q, q, at, stride, 1, sums.at, sums.stride);
    };
    kernels.rootWeights(rows, tile.weights.at, 1, this.roots);
    for (let o = 0; o < q; o++)
      multiply(rows, residuals.address(o), this.roots, residuals.address(o));
    fold(this.sums);
    residuals.fill(1);
    fold(this.pairs);
  }

  /** Each pair is divided by the geometric mean of its outputs' degrees of freedom, as in systemfit. */
  covariance(): Float64Array {
    const { sums, pairs } = this;
    const { preconditioner, parameters, aliased } = this.solution;
    const { design } = preconditioner;
    const q = design.outputs;
    const isKept = new Float64Array(design.unknowns).map((_, k) => Number(!aliased.includes(k)));
    const kept = tabulate(q, (o) => design.ownOf(o, isKept).filter(Boolean).length);
    const all = design.equations.reduce((sum, _, e) => sum + kept[e], 0);
    const left = kept.map((own, o) => 1 - ((parameters * own) / all || 0) / pairs.get(o, o));
    return new Float64Array(q * q).map((_, at) => {
      const [a, b] = [Math.floor(at / q), at % q].sort((a, b) => a - b);
      return left[a] > 0 && left[b] > 0
        ? sums.get(a, b) / (pairs.get(a, b) * Math.sqrt(left[a] * left[b]))
        : NaN;
    });
  }
}
