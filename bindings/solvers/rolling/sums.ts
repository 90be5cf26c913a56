// Fits neighbouring windows from their sums, by Cholesky's method, and declines whatever the error model
// cannot vouch for. Every test is written so that a NaN fails it. Everything allocates in the caller's scope.

import { addProduct, axpy, multiply, rowProducts, shift } from "../../core/blas.js";
import {
  choleskyError,
  choleskySquaresError,
  FINEST_TOLERANCE,
  gramError,
  PROMISE,
  ZERO_TERM,
} from "../../core/error-model.js";
import { tabulate, timesPowerOfTwo } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { eliminateWindows, WindowTable } from "../../core/rolling.js";
import { heap, scoped } from "../../core/workspace.js";
import type { Reader } from "../../passes/tiles/reader.js";
import type { Strategy } from "../linear/reduction.js";
import { RANK_MARGIN, readRows, SharedColumns } from "./columns.js";
import type { Windows } from "./windows.js";

/** How many windows are factored side by side: few enough to stay in cache. */
const WIDTH = 128;

/** Sums of squares and units within this factor of 1 leave room for their products. */
const RANGE = 1e100;

const inRange = (value: number): boolean => value > 1 / RANGE && value < RANGE;

const triangle = (order: number): number => (order * (order + 1)) / 2;

/** Each window's figures, after those of the one before. */
export type WindowFields = Record<
  | "coefficients"
  | "standardErrors"
  | "rank"
  | "observations"
  | "residualSumOfSquares"
  | "residualStandardDeviation"
  | "rSquared",
  Float64Array
>;

/** Writes the fits of the windows. Returns for each whether it is declined, and so has to be written again. */
export function fitBySums(
  reader: Reader,
  strategy: Strategy,
  windows: Windows,
  fields: WindowFields,
): Uint8Array {
  const { design } = reader;
  const { starts, ends } = windows;
  const data = readRows(reader, starts[0], ends[ends.length - 1]);
  const table = new WindowTable(starts, ends);
  const declined = new Uint8Array(table.count);
  for (let output = 0; output < design.outputs; output++) {
    scoped(() => {
      const shared = new SharedColumns(reader, data, output, strategy);
      if (shared.basis.constant < 0) declineConstants(data, design.features, windows, declined);
      declineIndependent(shared, table, strategy, declined);
      const systems = new Systems(shared, table, strategy);
      if (!systems.usable) declined.fill(1);
      for (let first = 0; first < table.count; first += WIDTH) {
        const count = Math.min(WIDTH, table.count - first);
        systems.solve(first, count);
        systems.report(first, count, windows, fields, output, design.outputs, declined);
      }
    });
  }
  return declined;
}

/** An input that does not vary within a window is that window's constant, which changes the meaning of R². */
function declineConstants(
  data: Panel,
  inputs: number,
  { starts, ends }: Windows,
  declined: Uint8Array,
): void {
  let shortest = data.length;
  for (let k = 0; k < starts.length; k++) shortest = Math.min(shortest, ends[k] - starts[k]);
  for (let input = 0; input < inputs; input++) {
    const values = data.view(input);
    // Every window holds one of these pairs of neighbours, and mostly they all differ.
    let row = 1;
    while (shortest > 1 && row < values.length && values[row] !== values[row - 1])
      row += shortest - 1;
    if (shortest > 1 && row >= values.length) continue;
    // The rows from `from` up to but not including `to` have the value of the window's first.
    for (let k = 0, to = 0; k < starts.length; k++) {
      const from = starts[k] - starts[0];
      for (to = Math.max(to, from + 1); to < values.length && values[to] === values[from];) to++;
      if (to >= ends[k] - starts[0] && values[from] !== 0) declined[k] = 1;
    }
  }
}

/** A column that is dependent on all the rows need not be so on a few, where it is small. */
function declineIndependent(
  { dropped, columns }: SharedColumns,
  table: WindowTable,
  { rankTolerance }: Strategy,
  declined: Uint8Array,
): void {
  for (const { column, uncentred } of dropped) {
    const rest = columns.address(column);
    const squares = table.sums([
      [rest, rest],
      [uncentred, uncentred],
    ]);
    // Squares that have underflowed say nothing.
    const empty = columns.high.view(column).every((value) => value === 0);
    for (let k = 0; !empty && k < table.count; k++) {
      const limit = (rankTolerance / RANK_MARGIN) ** 2 * squares.get(1, k);
      if (!(squares.get(0, k) <= limit && inRange(squares.get(1, k)))) declined[k] = 1;
    }
  }
}

/** What is found for each window, a vector for each. */
const [SQUARES, EXPLAINED, INFLATION, TERM_SQUARES, SPREAD, FIGURES] = [0, 1, 2, 3, 4, 5];

/** The normal equations of the windows in the m columns that are kept, and room to solve some of them. */
class Systems {
  private readonly m: number;
  /** The lower triangle of each window's Gram matrix, row after row. The last row is y's. It is factored in place. */
  private readonly gram: Panel;
  /** Rows of m + 1 vectors that are eliminated along with it: one for each working coefficient, then one for each term's. */
  private readonly border: Panel;
  /** What those rows start as, and how many zeros any row starts with. */
  private readonly initial: number[][];
  private readonly leads: number[];
  /** For the windows in hand: the diagonal of the Gram matrix, the unscaled variance of each coefficient, and the rest. */
  private readonly diagonal: Panel;
  private readonly variances: Panel;
  private readonly figures: Panel;
  private readonly zeros = Panel.allocate(1, WIDTH).at;
  /** What takes y, and each term's coefficient, to the caller's units. */
  private readonly unit: number;
  private readonly units: Float64Array;
  private readonly reach: Panel;

  constructor(
    private readonly shared: SharedColumns,
    table: WindowTable,
    private readonly strategy: Strategy,
  ) {
    const { kept, columns, terms, basis } = shared;
    const m = (this.m = kept.length);
    const all = [...kept, basis.size];
    const vectors = all.map((column) => columns.address(column));
    this.gram = table.sums(
      vectors.flatMap((own, i) => tabulate(i + 1, (j) => [own, vectors[j]] as const)),
    );

    this.initial = [
      ...tabulate(m, (i) => tabulate(m + 1, (j) => Number(i === j))),
      ...kept.map((term) => all.map((column) => terms.high.get(column, term))),
    ];
    this.leads = [...all.map(() => 0), ...this.initial.map((row) => row.findIndex((c) => c !== 0))];
    [this.border, this.diagonal, this.variances, this.figures] = [
      2 * m * (m + 1),
      m + 1,
      2 * m,
      FIGURES,
    ].map((count) => Panel.allocate(count, Math.min(WIDTH, table.count)));

    this.unit = timesPowerOfTwo(1, shared.exponent);
    this.units = new Float64Array(
      kept.map((k) => timesPowerOfTwo(this.unit, -basis.unit(k).exponent) / basis.unit(k).divisor),
    );
    this.reach = Panel.from(new Float64Array(kept.map((k) => m * shared.reach[k] ** 2)), 1, m);
  }

  get usable(): boolean {
    return this.m > 0 && inRange(this.unit) && this.units.every((own) => inRange(Math.abs(own)));
  }

  /** Solves n windows, from the `first` on. */
  solve(first: number, n: number): void {
    const { m, gram, border, initial, leads, diagonal, variances, figures, zeros } = this;
    const rows = leads.map((_, i) =>
      i <= m
        ? gram.slice(triangle(i), i + 1).below(first)
        : border.slice((i - m - 1) * (m + 1), m + 1),
    );
    for (let i = 0; i <= m; i++) shift(n, rows[i].address(i), 1, 0, diagonal.address(i));
    for (let i = 0; i < 2 * m; i++) {
      for (let j = Math.max(0, leads[m + 1 + i]); j <= m; j++)
        shift(n, zeros, 1, -initial[i][j], rows[m + 1 + i].address(j));
    }
    eliminateWindows(n, m, rows, leads);
    for (let i = 0; i < 2 * m; i++) {
      const factor = rows[m + 1 + i].slice(0, m);
      rowProducts(n, factor, factor, variances.address(i));
    }

    const [norms, working] = [diagonal.slice(0, m), border.every(m + 1, m, m)];
    shift(n, rows[m].address(m), 1, 0, figures.address(SQUARES));
    rowProducts(n, norms, variances, figures.address(INFLATION));
    for (let i = 0; i < m; i++)
      multiply(n, working.address(i), working.address(i), working.address(i));
    rowProducts(n, norms, working, figures.address(TERM_SQUARES));
    addProduct(n, variances, this.reach, figures.slice(SPREAD, 1).fill(0));

    // With what was taken from y put back, Rx holds the fitted values in orthonormal coordinates, of which
    // the first is the constant's. The total less the residual would lose the digits of a small R².
    const { kept, taken, basis } = this.shared;
    const constants = basis.constant < 0 ? 0 : 1;
    for (let i = constants; i < m; i++) {
      for (let j = constants; j <= i; j++)
        axpy(n, taken[kept[i]], rows[i].address(j), rows[m].address(j));
    }
    const fitted = rows[m].slice(constants, m - constants);
    if (m > constants) rowProducts(n, fitted, fitted, figures.address(EXPLAINED));
  }

  /** Judges and writes those that have just been solved. */
  report(
    first: number,
    count: number,
    { rows: places, starts, ends }: Windows,
    fields: WindowFields,
    output: number,
    outputs: number,
    declined: Uint8Array,
  ): void {
    const { m, unit, units } = this;
    const { kept, dropped, noise, smallest, basis, plain } = this.shared;
    const { coefficients, standardErrors, residualSumOfSquares, residualStandardDeviation } =
      fields;
    const { rank, observations, rSquared } = fields;
    const exact = smallest >= 0;
    const tolerance = RANK_MARGIN * Math.max(this.strategy.rankTolerance, FINEST_TOLERANCE);
    const width = basis.size * outputs;
    // Indices in the heap, where vectors are a `step` apart.
    const memory = heap;
    const diagonal = this.diagonal.at >>> 3;
    const variances = this.variances.address(m) >>> 3;
    const solution = this.border.address(m * (m + 1) + m) >>> 3;
    const figures = this.figures.at >>> 3;
    const step = this.figures.stride >>> 3;

    for (let k = 0; k < count; k++) {
      const n = ends[first + k] - starts[first + k];
      const inverseNorm = Math.sqrt(memory[figures + INFLATION * step + k]);
      const size = Math.sqrt(
        2 * (memory[diagonal + m * step + k] + memory[figures + TERM_SQUARES * step + k]),
      );
      // Its root is at least the Σ|cᵢ|‖aᵢ‖ of the rank rule, over any column's independent part.
      const spread = memory[figures + SPREAD * step + k];
      const error = choleskyError(size, inverseNorm, noise);
      const squares = exact || n === m ? 0 : memory[figures + SQUARES * step + k];
      const sigma = Math.sqrt(squares / (n - m));
      const explained = memory[figures + EXPLAINED * step + k];
      const hidden = error <= PROMISE * sigma;
      let sound =
        n >= m &&
        gramError(true, inverseNorm) <= PROMISE &&
        spread * tolerance * tolerance < 1 &&
        (hidden || error <= PROMISE * Math.sqrt(explained) || (exact && explained === 0)) &&
        (exact ||
          (inRange(explained + squares) &&
            (n === m ||
              choleskySquaresError(size, Math.sqrt(squares), noise) < PROMISE * squares)));

      const place = places[first + k];
      const at = place * width + output;
      for (let i = 0, own = k; i < m; i++, own += step) {
        const deviation = Math.sqrt(memory[variances + own]);
        let coefficient = -memory[solution + own + i * m * step];
        if (!(inRange(memory[diagonal + own]) && inRange(deviation))) sound = false;
        if (!(hidden || error * deviation <= PROMISE * Math.abs(coefficient))) {
          // A term of an exact fit that is lost in the noise is zero, unless conversion has magnified the noise.
          sound &&= plain && Math.abs(coefficient) <= error * deviation;
          sound &&= error * Math.sqrt(spread) <= PROMISE * ZERO_TERM * smallest;
          coefficient = 0;
        }
        coefficients[at + kept[i] * outputs] = coefficient * units[i] + 0;
        standardErrors[at + kept[i] * outputs] = sigma * deviation * Math.abs(units[i]);
      }
      for (let i = 0; i < dropped.length; i++) {
        coefficients[at + dropped[i].column * outputs] = 0;
        standardErrors[at + dropped[i].column * outputs] = NaN;
      }
      rank[place] = m;
      observations[place] = n;
      residualSumOfSquares[place * outputs + output] = squares * unit * unit;
      residualStandardDeviation[place * outputs + output] = sigma * unit;
      rSquared[place * outputs + output] = explained / (explained + squares);
      if (!sound) declined[first + k] = 1;
    }
  }
}
