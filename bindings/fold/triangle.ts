import type { Step } from "../coordinates/coordinates.js";
import { norm } from "../numbers.js";
import { Panel } from "../wasm/panel.js";
import { kernels } from "../wasm/workspace.js";

export interface TriangleShape {
  readonly unknowns: number;
  readonly responses: number;
  /** Whether the corner keeps the products of different responses, or only their squares. */
  readonly crossed: boolean;
}

/**
 * All that least squares needs to know of any number of whitened rows [F Y], in row-major order:
 *
 * ```text
 *   Householder         Gram
 *   R   QᵀY             FᵀF  FᵀY      m rows, upper triangle only
 *       EᵀE                  YᵀY      the corner, where E is the residual
 * ```
 *
 * Cholesky's method turns the right form into the left. Unless it is crossed, the corner is one row
 * that holds its diagonal, so that q responses cost O(q) and not O(q²).
 */
export class Triangle {
  readonly width: number;
  readonly height: number;
  readonly data: Float64Array;

  constructor(
    readonly shape: TriangleShape,
    data?: Float64Array,
  ) {
    this.width = shape.unknowns + shape.responses;
    this.height = shape.unknowns + (shape.crossed ? shape.responses : 1);
    this.data = data ?? new Float64Array(this.width * this.height);
  }

  copy(): Triangle {
    return new Triangle(this.shape, this.data.slice());
  }

  /** A copy in the workspace, row by row. */
  upload(): Panel {
    return Panel.from(this.data, this.height, this.width);
  }

  /** Where entry (i, j) or its mirror image is stored, or −1 if it is not. */
  index(i: number, j: number): number {
    if (i > j) return this.index(j, i);
    const { unknowns, crossed } = this.shape;
    if (i < unknowns || crossed) return i * this.width + j;
    return i === j ? unknowns * this.width + j : -1;
  }

  /** Visits the entries that are stored, row by row. */
  eachEntry(visit: (at: number, i: number, j: number) => void): void {
    for (let i = 0; i < this.width; i++) {
      const end = i < this.shape.unknowns || this.shape.crossed ? this.width : i + 1;
      for (let j = i; j < end; j++) visit(this.index(i, j), i, j);
    }
  }

  /** The corner's entry for two responses. */
  corner(a: number, b: number): number {
    return this.data[this.index(this.shape.unknowns + a, this.shape.unknowns + b)];
  }

  /** The norms of the columns of [R QᵀY]. */
  columnNorms(): Float64Array {
    const { data, width, shape } = this;
    return new Float64Array(width).map((_, j) =>
      norm(data, Math.min(j + 1, shape.unknowns), j, width),
    );
  }

  /** The Householder form for the first so many unknowns alone. */
  truncated(unknowns: number): Triangle {
    const { data, width, shape } = this;
    const result = new Triangle({ ...shape, unknowns });
    const skip = (k: number): number => (k < unknowns ? k : k + shape.unknowns - unknowns);
    result.eachEntry((at, i, j) => {
      result.data[at] = data[this.index(skip(i), skip(j))];
      for (let row = unknowns; i >= unknowns && row < shape.unknowns; row++) {
        result.data[at] += data[row * width + skip(i)] * data[row * width + skip(j)];
      }
    });
    return result;
  }

  /** The columns of [R QᵀY] in the workspace. */
  columns(): Panel {
    return this.upload().slice(0, this.shape.unknowns).transposed();
  }

  /** EᵀE for other coefficients than the best, given response after response, as a function like `corner`. */
  misfit(x: Float64Array): (a: number, b: number) => number {
    const { data, width } = this;
    const m = this.shape.unknowns;
    const excess = x.map((_, at) => {
      const [response, i] = [Math.floor(at / m), at % m];
      let sum = -data[i * width + m + response];
      for (let k = i; k < m; k++) sum += data[i * width + k] * x[response * m + k];
      return sum;
    });
    return (a, b) =>
      excess
        .subarray(a * m, (a + 1) * m)
        .reduce((sum, value, i) => sum + value * excess[b * m + i], this.corner(a, b));
  }

  /**
   * The Householder form after steps on the columns. A source that lies right of its target would fill
   * the triangle, so it is first rotated into the top row, which costs only a subdiagonal.
   */
  afterSteps(steps: readonly Step[]): Triangle {
    const result = this.copy();
    const { data, width } = result;
    const { unknowns } = this.shape;
    // The column that is in the top row, and up to which there is a subdiagonal.
    let raised = 0;
    const lower = (): void => {
      for (let k = 0; k < raised; k++) result.annihilate(k + 1, k);
      raised = 0;
    };
    for (const { target, source, factor } of steps) {
      if (target === raised && source < target) lower();
      if (source > target && source !== raised) {
        lower();
        for (let row = (raised = source); row > 0; row--) result.annihilate(row, source);
      }
      const keep = target === source ? 0 : 1;
      const last = source < raised ? source + 1 : Math.min(source, unknowns - 1);
      for (let row = last * width; row >= 0; row -= width) {
        data[row + target] = keep * data[row + target] + factor * data[row + source];
      }
      if (source >= unknowns) result.scaleCross(target, factor, unknowns);
    }
    lower();
    // The reflectors rely on a diagonal that is not negative, and the sign of a row is free.
    for (let k = 0; k < unknowns; k++) {
      if (data[k * (width + 1)] >= 0) continue;
      for (let at = k * (width + 1); at < (k + 1) * width; at++) data[at] = -data[at];
    }
    return result;
  }

  /** The Gram form after the same steps, which act on its rows as well as its columns. */
  afterSymmetricSteps(steps: readonly Step[]): Triangle {
    const result = this.copy();
    const { data, width } = result;
    for (const { target, source, factor } of steps) {
      if (target === source) {
        result.scaleCross(target, factor, 0);
        continue;
      }
      const before = data[this.index(source, target)];
      for (let k = 0; k < width; k++) {
        const at = this.index(k, target);
        if (at >= 0 && k !== target) data[at] += factor * data[this.index(k, source)];
      }
      data[this.index(target, target)] += factor * (before + data[this.index(source, target)]);
    }
    return result;
  }

  /** Clears an entry by a Givens rotation of its row and the one above. */
  private annihilate(row: number, column: number): void {
    const { data, width } = this;
    const [above, below] = [(row - 1) * width, row * width];
    if (data[below + column] === 0) return;
    const length = Math.hypot(data[above + column], data[below + column]);
    const [cosine, sine] = [data[above + column] / length, data[below + column] / length];
    for (let j = row - 1; j < width; j++) {
      const upper = data[above + j];
      data[above + j] = cosine * upper + sine * data[below + j];
      data[below + j] = cosine * data[below + j] - sine * upper;
    }
    data[below + column] = 0;
  }

  /** Scales row and column j of the symmetric part that starts at row `first`. */
  private scaleCross(j: number, factor: number, first: number): void {
    const { unknowns, crossed } = this.shape;
    const end = crossed || j < unknowns ? this.width : unknowns;
    for (let k = first; k < end; k++) if (k !== j) this.data[this.index(k, j)] *= factor;
    const diagonal = this.index(j, j);
    this.data[diagonal] = this.data[diagonal] * factor * factor;
  }
}

/** Adds sign times the squares, or all products, of a panel's response columns to a triangle's corner. */
export function foldCorner(
  { unknowns, responses, crossed }: TriangleShape,
  rows: number,
  panel: Panel,
  triangle: Panel,
  sign = 1,
): void {
  const y = panel.address(unknowns);
  const corner = triangle.address(unknowns, unknowns);
  if (crossed) {
    kernels.gramFold(rows, responses, responses, y, panel.stride, sign, corner, triangle.stride);
  } else {
    kernels.squaresFold(rows, responses, y, panel.stride, sign, corner);
  }
}

/** Adds sign times each response's fit, by its vector of `coefficients`, to its column in a panel [F Y]. */
export function addFits(rows: number, panel: Panel, coefficients: Panel, sign: number): void {
  const { count, length } = coefficients;
  for (let v = 0; v < count; v++) {
    kernels.combine(
      rows,
      length,
      panel.at,
      panel.stride,
      coefficients.address(v),
      sign,
      panel.address(length + v),
    );
  }
}
