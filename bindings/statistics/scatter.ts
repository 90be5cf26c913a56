import { tabulate } from "../numbers.js";
import type { Solution } from "../solve/report.js";
import type { Reader } from "../tiles/reader.js";
import { Panel } from "../wasm/panel.js";
import { kernels } from "../wasm/workspace.js";

/** Sums w·r rᵀ, and counts for each pair of outputs the rows on which both were observed. */
export class Scatter {
  private readonly sums: Panel;
  private readonly counts: Panel;
  private readonly roots: number;

  constructor(
    private readonly solution: Solution,
    private readonly reader: Reader,
  ) {
    const q = reader.model.outputs;
    [this.sums, this.counts] = [Panel.allocate(q, q), Panel.allocate(q, q)];
    this.roots = Panel.allocate(1, reader.tile.height).at;
  }

  /** Destroys the residuals. */
  add(rows: number, residuals: Panel): void {
    const { tile, blocks } = this.reader;
    const { at, count: q, stride } = residuals;
    const fold = (sums: Panel): void => {
      for (let o = 0; o < q; o++) blocks?.mask(o, residuals.slice(o, 1));
      kernels.gramFold(rows, q, q, at, stride, 1, sums.at, sums.stride);
    };
    kernels.rootWeights(rows, tile.weights.at, 1, this.roots);
    for (let o = 0; o < q; o++)
      kernels.multiply(rows, residuals.address(o), this.roots, residuals.address(o));
    fold(this.sums);
    residuals.fill(1);
    fold(this.counts);
  }

  /** Each pair is divided by the geometric mean of its outputs' degrees of freedom, as in systemfit. */
  covariance(): Float64Array {
    const { sums, counts } = this;
    const { frame, parameters, aliased } = this.solution;
    const { model } = frame;
    const q = model.outputs;
    const isKept = new Float64Array(model.unknowns).map((_, k) => Number(!aliased.includes(k)));
    const kept = tabulate(q, (o) => model.ownOf(o, isKept).filter(Boolean).length);
    const all = model.coupled ? kept.reduce((sum, own) => sum + own) : kept[0];
    const left = kept.map((own, o) => 1 - ((parameters * own) / all || 0) / counts.get(o, o));
    return new Float64Array(q * q).map((_, at) => {
      const [a, b] = [Math.floor(at / q), at % q].sort((a, b) => a - b);
      return left[a] > 0 && left[b] > 0
        ? sums.get(a, b) / (counts.get(a, b) * Math.sqrt(left[a] * left[b]))
        : NaN;
    });
  }
}
