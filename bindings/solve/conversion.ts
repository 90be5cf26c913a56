import { compensate, type Step } from "../coordinates/coordinates.js";
import type { Triangle } from "../fold/triangle.js";
import type { Frame } from "../model/frame.js";
import { norm } from "../numbers.js";
import { Extended } from "../wasm/extended.js";
import type { Panel } from "../wasm/panel.js";
import { allocate, heap, kernels } from "../wasm/workspace.js";

/** The covariance of the terms' coefficients for errors of variance 1, as D·(U Uᵀ)·D. */
export interface Dispersion {
  /** The diagonal of D: the unscaled standard errors. */
  readonly deviations: Float64Array;
  /** U, row-major, with rows of unit length or zero. */
  readonly directions: Float64Array;
}

/**
 * Takes working coefficients to those of the terms, still scaled by powers of two. An intercept or
 * a low power is what remains of much larger numbers, so this runs in double-double.
 */
export class Conversion {
  private readonly steps: readonly Step[];
  private readonly table: number;
  private readonly result: Extended;
  private readonly offsets: Extended;

  constructor(private readonly frame: Frame) {
    const steps = (this.steps = [...frame.uncentring(), ...frame.expansion()]);

    this.table = allocate(3 * steps.length);
    steps.forEach(({ target, source, factor }, k) => {
      const at = this.table / 8 + 3 * k;
      heap[at] = target;
      heap[at + 1] = source;
      heap[at + 2] = factor;
    });
    this.result = Extended.allocate(1, frame.model.unknowns);
    this.offsets = Extended.allocate(1, frame.model.unknowns);
  }

  /**
   * Converts vector k into a single vector that the next call overwrites. A solution, as opposed to
   * a direction, is given with its response, whose centre goes back into the constant.
   */
  convert(x: Extended, k: number, response?: number): Extended {
    const { result, offsets } = this;
    result.copy(0, x, k);
    if (response !== undefined) {
      offsets.fill(0, 0);
      for (const { constant, offset } of this.frame.offsetsOf(response)) {
        offsets.high.set(0, constant, offset);
      }
      result.add(0, 1, offsets, 0);
    }
    kernels.transformExactly(this.steps.length, this.table, result.address(0), result.gap);
    return result;
  }

  /** The norms of the terms' columns, given the triangle of the working ones. */
  norms(triangle: Triangle): Float64Array {
    return triangle.afterSteps(compensate(this.steps)).columnNorms();
  }

  /** Converts the columns of a working covariance factor. */
  dispersion(columns: Panel): Dispersion {
    const m = columns.length;
    const directions = new Float64Array(m * m);
    for (let k = 0; k < m; k++) {
      this.result.assign(0, columns.view(k));
      const column = this.convert(this.result, 0).high.view(0);
      for (let i = 0; i < m; i++) directions[i * m + k] = column[i];
    }
    const deviations = new Float64Array(m).map((_, i) => norm(directions, m, i * m));
    deviations.forEach((deviation, i) => {
      for (let at = i * m; deviation > 0 && at < (i + 1) * m; at++) directions[at] /= deviation;
    });
    return { deviations, directions };
  }

  /** Whether any of these terms gets a coefficient although its working column has none. */
  reaches(terms: readonly number[]): boolean {
    if (terms.length === 0) return false;
    const { model } = this.frame;
    const live = new Uint8Array(model.unknowns).fill(1);
    for (const k of terms) live[k] = 0;
    for (let r = 0; r < model.responses; r++) {
      for (const { constant, offset } of this.frame.offsetsOf(r))
        if (offset !== 0) live[constant] = 1;
    }
    for (const { target, source } of this.steps) live[target] |= live[source];
    return terms.some((k) => live[k]);
  }
}
