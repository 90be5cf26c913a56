// By the theorem of Frisch, Waugh and Lovell, the terms' coefficients are those of the columns less their effects.

import { ROUNDOFF } from "../../core/error-model.js";
import { tabulate } from "../../core/numbers.js";
import { scoped, view } from "../../core/workspace.js";
import { writeOnes } from "../../design/preconditioning/affine-map.js";
import type { Composite } from "../../design/preconditioning/composite.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { CONVERSION } from "../../design/preconditioning/working-basis.js";
import { PairwiseReduction } from "../../linalg/pairwise.js";
import { QrFactor } from "../../linalg/qr-factor.js";
import { run } from "../../passes/pass.js";
import { Reader } from "../../passes/tiles/reader.js";
import { Whitener } from "../../passes/tiles/whiten.js";
import { termSize } from "../linear/accuracy.js";
import { estimates, factorColumns, type Reduction, type Strategy } from "../linear/reduction.js";
import { withSamples } from "../linear/sampling.js";
import type { Solution } from "../linear/solution.js";
import { solve } from "../linear/solve.js";
import type { Prepared } from "../reweighted/prepare.js";
import { Absorbed, vectorsOf } from "./absorbed.js";
import { Links } from "./links.js";
import { batchOf, gatherObservations, type Observations } from "./observations.js";
import { withinErrors } from "./sandwiches.js";
import { Within, withConstant } from "./within.js";

/** The working columns for the observations of the caller's reader. */
export function prepareAbsorbed(given: Reader, observations: Observations): Prepared {
  const { design, batch } = given;
  const statistics = run(withSamples(design, batch.x.rows, observations.statistics), given);
  const reader = new Reader(design, batchOf(observations));
  const preconditioner = finalised(reader, Preconditioner.choose(design, statistics));
  return { preconditioner, statistics, observations: observations.counts.observations };
}

/** The whole of a fit whose design has absorbed factors. It allocates. */
export function fitAbsorbed(given: Reader, { estimator, ...strategy }: Strategy): Solution {
  const { design } = given;
  const observations = gatherObservations(given, { ...strategy, estimator });
  const { counts } = observations;
  const { preconditioner, statistics } = prepareAbsorbed(given, observations);
  const reader = new Reader(design, batchOf(observations));
  const links = new Links(observations.factors);
  const within = new Within(reader, preconditioner, links, observations.weights);
  const reduction = within.reduce(strategy, counts);
  const { rank, exact } = links.count();

  // With no terms there is nothing to refine.
  const left = { ...counts, dimensions: counts.dimensions - rank };
  const classical = run(
    solve({ ...reduction, counts: left }, strategy, design.unknowns > 0),
    reader,
  );
  const slopes = withinErrors(classical, estimator, observations, rank);
  const { degreesOfFreedom } = slopes;

  // A cautious count may leave no degree of freedom where the fit is not exact.
  const unknown = degreesOfFreedom === 0 && !exact;
  const unexplained = slopes.residualStandardDeviation.map((s, v) => {
    const { deviation, mass } = statistics.outputs[v];
    if (deviation === 0 || unknown) return NaN;
    return Math.min((s / deviation / mass) ** 2 * degreesOfFreedom || 0, 1);
  });
  return {
    ...slopes,
    preconditioner,
    counts,
    parameters: slopes.parameters + rank,
    constants: 1,
    residualSumOfSquares: slopes.residualSumOfSquares.map((sum) => (unknown ? NaN : sum)),
    rSquared: unexplained.map((share) => 1 - share),
    unexplained,
    errorEstimate: slopes.errorEstimate + projectionError(reduction, within.leftover),
    absorbed: absorbedBy(links, within, slopes),
  };
}

/** Terms that depend on the data's factor, as those of `orthogonal` do, are defined with the constant and without the effects. */
function finalised(reader: Reader, preconditioner: Preconditioner): Preconditioner {
  const m = reader.design.unknowns;
  const factorise = (): QrFactor => {
    const empty = new QrFactor({ unknowns: m + 1, responses: 0, members: 0 });
    const { sink, close } = new PairwiseReduction(empty, preconditioner).open();
    const whitener = new Whitener(reader, preconditioner);
    reader.each((rows) =>
      whitener.emit(rows, (_, panel) => {
        writeOnes(rows, whitener.roots, panel.address(m));
        sink(rows, panel.slice(0, m + 1));
      }),
    );
    return close().total() as QrFactor;
  };
  return preconditioner.finalised((columns) =>
    factorColumns(
      scoped(factorise),
      columns.map((k) => (k < 0 ? m : k)),
    ),
  );
}

/** A bound on what the effects' errors do to a coefficient, in standard errors: those of the columns meet those of the fit. */
function projectionError(reduction: Reduction, leftover: number): number {
  const { rank, counts } = reduction;
  return estimates(reduction).reduce((most, { x, residual }, v) => {
    const size = termSize(reduction, x, rank.norms[x.length + v]);
    const error = leftover ** 2 * rank.inverseNorm * Math.sqrt(x.length * counts.dimensions) * size;
    return Math.max(most, error && error / Math.max(residual, ROUNDOFF * size));
  }, 0);
}

/** How many times its bound a dependent column's null vector may leave at a row that obeys it. */
const SLACK = 16;

/** Combines the columns' effects as each vector combines the columns. */
export function absorbedBy(
  links: Links,
  { effects, projection }: Pick<Within, "effects" | "projection">,
  solution: Solution,
): Absorbed {
  const { design, equations } = solution.preconditioner;
  const { unknowns: m, responses } = design;
  // A row's leverage is at most 1, and there its null vectors are within their bounds.
  // A light row among heavy ones is no reason to doubt less elsewhere.
  const typical = projection.weight / solution.counts.observations;
  const tolerance = SLACK / Math.sqrt(projection.totals.reduce((a, b) => Math.min(a, b), typical));
  const vectors = vectorsOf(solution);
  const count = vectors.length;
  const tables = links.factors.map(({ size }, f) => {
    const own = view(effects.table, effects.levels * effects.width);
    const table = new Float64Array(size * count);
    for (let level = 0; level < size; level++) {
      const row = (effects.offsets[f] + level) * effects.width;
      for (let v = 0; v < count - 1; v++) {
        let effect = v < responses ? own[row + m + v] : 0;
        for (let k = 0; k < m; k++) effect -= own[row + k] * vectors[v][k];
        table[level * count + v] = effect;
      }
    }
    return table;
  });
  links.normalise(tables, count);
  links.nullVector().forEach((own, f) => {
    for (let level = 0; level < own.length; level++)
      tables[f][(level + 1) * count - 1] = own[level] * tolerance;
  });

  const [basis] = (equations[0] as Composite).members;
  const operations = CONVERSION.flatMap((stage) => basis.operations(stage));
  const intercepts = tabulate(responses, (v) => {
    const x = withConstant(basis, vectors[v], 0);
    for (const { target, source, factor } of operations)
      if (source !== basis.constant)
        x[target] = (target === source ? 0 : x[target]) + factor * x[source];
    return x[basis.constant] ?? 0;
  });
  return new Absorbed(tables, Float64Array.from(intercepts), tolerance);
}
