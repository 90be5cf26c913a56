import { SplineSpace } from "./basis-functions.js";
import type { Vector } from "./blas.js";
import { DDPanel } from "./dd-panel.js";
import { type DoubleDouble, minus, over, plus, sumOf, times } from "./double-double.js";
import { splineKernels } from "./generated/extensions.js";
import { Panel } from "./panel.js";
import type { Starts } from "./sparse-ops.js";
import { allocate, heap, integers, reserve, scoped } from "./workspace.js";

const ONE: DoubleDouble = [1, 0];

/**
 * Cubic splines with no curvature at the ends of the domain, and straight beyond them. It lasts for one scope.
 *
 * If h₁ and h₂ are the distances from an end to the next two knots, that condition puts the second B-spline's
 * coefficient θ = h₁/(h₁ + h₂) of the way from the first's to the third's. So N₀ = B₀ + (1 − θ)B₁ and
 * N₁ = B₂ + θB₁ are still local and sum to one with the rest, and N₁ has the slope 3/(h₁ + h₂) at the end.
 */
export class NaturalSpace extends SplineSpace {
  private readonly ends: readonly [count: number, scale: number, low: number, high: number, Vector];

  /** @param breaks The ends of the domain, and the knots strictly between them. */
  constructor(breaks: readonly number[]) {
    super(3, breaks);
    const count = breaks.length - 2;
    const knot = (k: number): number => breaks[k] * this.scale;
    const mixes = allocate(7 * 32);
    this.ends = [count, this.scale, knot(0), knot(count + 1), mixes];

    /** Makes function j of a matrix count towards natural spline k, for a row in this span. */
    const put = (matrix: number, span: number, j: number, k: number, share: DoubleDouble): void => {
      const column = k - Math.max(0, Math.min(span - 1, count - 2));
      const at = mixes / 8 + 32 * matrix + 8 * j + column + (column & 2);
      [heap[at], heap[at + 2]] = share;
    };
    const shares = new Map<number, [k: number, share: DoubleDouble][]>();
    for (const [end, step, matrix, span] of [
      [0, 1, 0, 0],
      [count + 1, -1, 6, count],
    ]) {
      const distance = (k: number): DoubleDouble => sumOf(knot(end + k * step), -knot(end));
      // Without knots both conditions bear on the same coefficients, which then lie evenly on a line.
      const [sum, low] = count > 0 ? plus(distance(1), distance(2)) : times(distance(1), [3, 0]);
      const reciprocal = over(sumOf(1, -low / sum), sum);
      const theta = times(distance(1), reciprocal);
      shares.set(end + 1 - step, [[end, ONE]]).set(end + 1, [
        [end, minus(ONE, theta)],
        [end + step, theta],
      ]);
      put(matrix, span, 0, end, ONE);
      put(matrix, span, 1, end, times(reciprocal, [-3, 0]));
      put(matrix, span, 1, end + step, times(reciprocal, [3, 0]));
    }
    [0, 1, 2, count - 1, count].forEach((span, m) => {
      for (let j = 0; j < 4 && span >= 0 && span <= count; j++)
        for (const [k, share] of shares.get(span + j) ?? [[span + j - 1, ONE]])
          put(m + 1, span, j, k, share);
    });
  }

  /** Writes the first spline that is not zero on each row, and up to four from that one on. */
  override evaluate(rows: number, x: Vector, starts: Starts, out: Panel, order = 0): void {
    scoped(() => {
      const splines = reserveLike(out, 4);
      splines.copy(0, out, 0);
      super.evaluate(rows, x, starts, splines, order);
      splineKernels().naturalSplines(
        rows,
        x,
        starts,
        ...this.ends,
        splines.at,
        out.at,
        out.stride,
        order,
      );
    });
  }

  /** The linear splines at the ends have no part in a second derivative. Left to cancel, they would swamp it there. */
  protected override differentiate(rows: number, spans: Starts, out: Panel, order: number): void {
    for (let i = 0; order === 2 && i < rows; i++) {
      const span = integers[spans / 4 + i];
      if (span === 0) out.set(0, i, 0);
      if (span === this.ends[0]) out.set(1, i, 0);
    }
    super.differentiate(rows, spans, out, order);
  }

  override evaluateDD(rows: number, x: Vector, starts: Starts, out: DDPanel): void {
    scoped(() => {
      const splines = new DDPanel(reserveLike(out.halves, 8));
      splines.copy(0, out, 0);
      super.evaluateDD(rows, x, starts, splines);
      splineKernels().naturalSplinesDD(
        rows,
        x,
        starts,
        ...this.ends,
        splines.high.at,
        out.high.at,
        out.gap,
      );
    });
  }
}

/** Vectors of garbage with the same length and stride. */
function reserveLike({ length, stride }: Panel, count: number): Panel {
  return new Panel(reserve((count * stride) / 8), count, length, stride);
}
