// Chooses λ by generalised cross-validation, from the factor alone.

import { householderUpdate, orthogonaliseRows, rescale } from "../../../core/blas.js";
import { clamp, exponentOf, norm, tabulate, timesPowerOfTwo } from "../../../core/numbers.js";
import { Panel } from "../../../core/panel.js";
import { scoped } from "../../../core/workspace.js";
import { addFit } from "../../../linalg/dense-factor.js";
import { type Mode, singularModes } from "../../../linalg/singular-values.js";
import { Conversion } from "../conversion.js";
import type { DenseReduction } from "../reduction.js";

/** How far the search goes beyond the squared singular values, and its first spacing, both in ln λ. */
const MARGIN = 18;
const SPACING = 0.25;

/** Up to this ratio of squared singular values, errors relative to the largest leave ten digits of the smallest. */
const MAX_SPREAD = 1e11;

/** The λ that minimises n·RSS/(n − tr H)², or the geometric mean of that over several responses. */
export function chooseRidge(reduction: DenseReduction): number {
  const { preconditioner, rank, counts } = reduction;
  const { unknowns, responses } = preconditioner.design;
  const { modes, exponent } = scoped(() => decompose(reduction));
  if (modes.length === 0) return 0;
  const freedom = counts.dimensions - unknowns + rank.aliased.length;

  // A mode leaves λ/(σ² + λ) of its component in the residual, and as much of a degree of freedom.
  const left = new Float64Array(modes.length);
  const score = (logarithm: number): number => {
    const reciprocal = Math.exp(-logarithm);
    let spare = freedom;
    for (let k = 0; k < left.length; k++) spare += left[k] = 1 / (1 + modes[k].square * reciprocal);
    let total = -2 * Math.log(spare);
    for (let v = 0; v < responses; v++) {
      let squares = freedom > 0 ? Math.max(rank.factor.residualGram(v, v), 0) : 0;
      for (let k = 0; k < left.length; k++) squares += (left[k] * modes[k].components[v]) ** 2;
      total += Math.log(squares + Number.MIN_VALUE) / responses;
    }
    return total;
  };

  // The score can have several minima, so a grid over all scales comes first, and then ever finer ones.
  const [largest, smallest] = [modes[0], modes[modes.length - 1]].map(({ square }) =>
    Math.log(square),
  );
  let best = smallest - MARGIN;
  let points = tabulate((largest - smallest + 2 * MARGIN) / SPACING, (k) => best + k * SPACING);
  for (let spacing = SPACING / 4; spacing > 1e-7; spacing /= 4) {
    const scores = points.map(score);
    best = points[scores.indexOf(Math.min(...scores))];
    points = tabulate(9, (k) => best + (k - 4) * spacing);
  }
  // A score that falls all the way asks for no penalty, unless one is needed to share among dependent terms.
  if (best <= smallest - MARGIN && rank.aliased.length === 0) return 0;
  return Math.min(timesPowerOfTwo(Math.exp(best), 2 * exponent), Number.MAX_VALUE);
}

/** The modes of the terms' columns beyond the constants, largest first, in units of 2^exponent. */
function decompose(reduction: DenseReduction): { modes: Mode[]; exponent: number } {
  const { preconditioner, rank, guess } = reduction;
  const m = preconditioner.design.unknowns;
  const { width } = rank.factor;
  const constants = preconditioner.constants.filter((k) => rank.norms[k] > 0);
  const given = rank.factor.columns();
  if (guess) addFit(given, guess);

  // Reflect the constants out first, so that undoing the centring has nothing to cancel.
  const all = Panel.allocate(constants.length + width, m);
  [...constants, ...tabulate(width, (k) => k)].forEach((from, k) => all.copy(k, given, from));
  householderUpdate(m, all, Panel.allocate(constants.length, all.count));
  const columns = all.slice(constants.length);
  for (const k of constants) columns.view(k).fill(0);

  new Conversion(preconditioner).toTerms(columns);
  const units = preconditioner.units();
  const own = units.map((_, k) => exponentOf(norm(columns.view(k))));
  const sizes = units.map(({ exponent }, k) => own[k] + exponent + preconditioner.weightExponent);
  const live = sizes.filter((_, k) => columns.view(k).some(Boolean));
  const exponent = Math.round((Math.min(...live) + Math.max(...live)) / 2) || 0;
  units.forEach(({ divisor }, k) =>
    rescale(m, divisor * 2 ** (clamp(sizes[k] - exponent, 200) - own[k]), columns.address(k)),
  );

  const rows = columns.transposed();
  const independent = Math.max(0, m - rank.aliased.length - constants.length);
  const descending = (a: Mode, b: Mode): number => b.square - a.square;
  // Leading constants and dependent columns leave rows that are empty, and all others are independent.
  const filled = tabulate(m, (i) => i).filter(
    (i) => i >= constants.length && rank.factor.entry(i, i) > 0,
  );
  if (filled.length === independent && constants.every((k, i) => k === i)) {
    const copy = Panel.allocate(independent, width);
    filled.forEach((i, k) => copy.copy(k, rows, i));
    const modes = singularModes(copy, m)?.sort(descending);
    if (modes?.every(({ square }) => modes[0].square < MAX_SPREAD * square))
      return { modes, exponent };
  }

  // Jacobi's method takes ten times as long, but keeps the digits of columns in very different units.
  orthogonaliseRows(rows);
  const modes = tabulate(m, (i) => ({
    square: norm(rows.view(i, m)) ** 2,
    components: rows.view(i).slice(m),
  }))
    .filter(({ square }) => square > 0)
    .sort(descending);
  return { modes: modes.slice(0, independent), exponent };
}
