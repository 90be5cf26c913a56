import { Band, bandIndex } from "../../core/band.js";
import { BandFactor, factorBand } from "../../core/band-factor.js";
import { FINEST_TOLERANCE, ROUNDOFF } from "../../core/error-model.js";
import { norm } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { type ColumnOperation, compensate, inverted } from "../column-operations.js";
import { type Rank, type RankRule, type Stages } from "../rank.js";
import { estimateNorms } from "./condition.js";
import { findDependent, uncentre } from "./dependence.js";
import type { SparseGram } from "./gram.js";
import { SparseRoot } from "./root.js";

export interface SparseRank extends Rank {
  /** The dependent columns that are simply zero. */
  readonly empty: ReadonlySet<number>;
  /** The root without the dependent columns. It allocates. */
  root(): SparseRoot;
}

export function decideSparseRank(gram: SparseGram, rule: RankRule): SparseRank {
  return (
    (gram.method === "cholesky" && scoped(() => plainRank(gram, rule))) ||
    scoped(() => carefulRank(gram, rule))
  );
}

/**
 * Rounded sums are factored in doubles, in the local form. That settles the rank if the only dependent
 * columns are zero, and the condition number leaves no room for another. If not, it returns null.
 */
function plainRank(gram: SparseGram, { preconditioner, tolerance }: RankRule): SparseRank | null {
  const toLocal = inverted(preconditioner?.operations("differencing") ?? []);
  const { sizes, empty } = uncentre(gram, preconditioner);
  if (empty.some((k) => gram.entry(k, k) !== 0)) return null;
  const local = gram.upload().transform(compensate(toLocal));
  const factor = factorBand(local.copy(), { omitted: empty, rounded: true });
  if (factor.omitted.length > empty.length) return null;
  const rank = describe(gram, new SparseRoot(factor, toLocal), local, toLocal);

  // The most that a unit of each local coefficient adds to the size of a combination.
  const reaches = sizes.slice();
  for (const stage of ["uncentring", "differencing"] as const) {
    const operations = preconditioner?.operations(stage) ?? [];
    for (let k = operations.length - 1; k >= 0; k--)
      reaches[operations[k].source] +=
        Math.abs(operations[k].factor) * reaches[operations[k].target];
  }
  const { norms } = rank.rounded;
  const margin =
    1 /
    (rank.inverseNorm *
      norm(reaches.map((reach, k) => (gram.entry(k, k) > 0 ? reach / norms[k] : 0))));
  if (!(margin > 16 * Math.max(tolerance, FINEST_TOLERANCE))) return null;
  const inverseNorm = Math.max(rank.inverseNorm, Math.sqrt(noiseOf(rank)));
  return {
    ...rank,
    scales: empty.map((k) => sizes[k]),
    empty: new Set(empty),
    inverseNorm,
    margin,
  };
}

/**
 * Aliased columns must be left out as terms, which differs from leaving out their working columns if they
 * make up a constant. Only then are the others uncentred, since that costs twice the digits of their centres.
 */
function uncentringFor(
  aliased: readonly number[],
  stages: Stages | null,
): readonly ColumnOperation[] {
  if (!stages || aliased.length === 0) return [];
  const [operations, terms] = [stages.operations("uncentring", "spreading"), new Set(aliased)];
  return operations.some(({ target }) => terms.has(target)) ? operations : [];
}

function carefulRank(gram: SparseGram, rule: RankRule): SparseRank {
  const { preconditioner } = rule;
  const { scales, empty, margin } = findDependent(gram, rule);
  const aliased = [...scales.keys()].sort((a, b) => a - b);
  const rounded = gram.method === "cholesky";
  const toRounded = inverted((rounded && preconditioner?.operations("differencing")) || []);
  const toTerms = uncentringFor(aliased, preconditioner);
  const root = SparseRoot.of(gram.upload(), aliased, toTerms);
  const rank = describe(gram, root, gram.upload().transform(compensate(toRounded)), toRounded);

  // Rounded products cannot tell a dependence from nearly one, except where a column has no rows.
  const vacant = rank.rounded.norms.filter((size, k) => size <= FINEST_TOLERANCE * rank.norms[k]);
  const unsure = rounded && aliased.length > vacant.length;
  const failed = root.factor.omitted.length > aliased.length;
  // Uncentred columns are as nearly dependent as the rank rule found them.
  const noise = toTerms.length > 0 ? (4 * ROUNDOFF) / margin ** 2 : noiseOf(rank);
  return {
    ...rank,
    aliased,
    scales: aliased.map((k) => scales.get(k) as number),
    empty: new Set(empty),
    inverseNorm:
      unsure || failed ? Infinity : Math.max(rank.inverseNorm, rounded ? Math.sqrt(noise) : noise),
    weakest: (unsure ? aliased.find((k) => rank.norms[k] > 0) : null) ?? rank.weakest,
    margin,
  };
}

type Description = Required<Omit<SparseRank, "scales" | "empty" | "margin">>;

/** What the errors of double-double come to in units of roundoff, where some columns are what is left of larger ones. */
function noiseOf({ norms, rounded, inverseNorm }: Description): number {
  const shrinking = rounded.norms.reduce(
    (most, size, k) => Math.max(most, norms[k] / size || 0),
    1,
  );
  return 4 * ROUNDOFF * (shrinking * inverseNorm) ** 2;
}

/**
 * The solution that a root gives, and its conditioning.
 *
 * @param rounded The Gram matrix of the columns whose products were rounded, to which the `operations` lead.
 */
function describe(
  gram: SparseGram,
  root: SparseRoot,
  rounded: Band,
  operations: readonly ColumnOperation[],
): Description {
  const { shape } = gram;
  const { unknowns: m, responses } = shape;
  const { factor, operations: toOwn } = root;
  const [data, inDoubles] = [factor.band.save(), factor.rounded];
  const residualGram = (a: number, b: number): number => data[bandIndex(shape, m + a, m + b)] ?? 0;
  const norms = new Float64Array(m + responses);
  norms.set(gram.columnNorms());
  for (let v = 0; v < responses; v++)
    norms[m + v] = Math.sqrt(Math.max(gram.entry(m + v, m + v) - residualGram(v, v), 0));
  const solution = gram.solveWith(root);
  const sizes = rounded.roots().subarray(0, m);
  const { norm, inverseNorm, weakest } = estimateNorms(rounded, root, operations, sizes);
  return {
    factor: { shape, solve: () => solution.slice(), residualGram },
    root: () => new SparseRoot(new BandFactor(Band.from(shape, data), inDoubles), toOwn),
    aliased: factor.omitted,
    norms,
    rounded: { operations, norms: sizes },
    inverseNorm,
    condition: norm * inverseNorm,
    weakest,
  };
}
