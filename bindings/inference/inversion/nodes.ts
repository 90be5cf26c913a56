// Where to look at a model first.

import { scatteredSign, tabulate } from "../../core/numbers.js";
import type { Range } from "../../design/fingerprint.js";

const MIN_CELLS = 256;
const CELLS_PER_TERM = 8;

/** A cubic piece turns at most twice, and the variance of its values five times. */
const CELLS_PER_PIECE = 8;

/** A domain whose ends are further apart than this ratio may belong to a model in log x. */
const WIDE_RATIO = 16;

/** So many widths of the domain to either side, a band is traced as closely as within. */
const NEAR = 8;

/** Points from one end to the other. They are uneven, so that no wave can pass for a slower one. */
function spread(low: number, high: number, cells: number): number[] {
  return tabulate(cells - 1, (k) => {
    const share = (k + 1 + scatteredSign(k) / 4) / cells;
    return low * (1 - share) + high * share;
  });
}

function ascending(points: readonly number[], [low, high]: Range): Float64Array {
  const sorted = Float64Array.from(points).sort();
  return sorted.filter((x, k) => x >= low && x <= high && x !== sorted[k - 1]);
}

/** Nodes across the domain, for a model of so many terms. */
export function nodesWithin(domain: Range, terms: number, knots: readonly number[]): Float64Array {
  const [low, high] = domain;
  const cells = Math.max(MIN_CELLS, CELLS_PER_TERM * terms);
  const breaks = [...ascending([low, high, ...knots], domain)];
  const pieces = breaks.slice(1).flatMap((end, k) => {
    const share = (end / 2 - breaks[k] / 2) / (high / 2 - low / 2);
    return spread(breaks[k], end, Math.max(CELLS_PER_PIECE, Math.round(share * cells)));
  });
  const isWide = low > 0 && high > WIDE_RATIO * low;
  const geometric = isWide ? spread(Math.log(low), Math.log(high), cells).map(Math.exp) : [];
  return ascending([...breaks, ...pieces, ...geometric], domain);
}

/** The same nodes, and ever fewer beyond them, as far as doubles go. */
export function nodesBeyond(nodes: Float64Array, [low, high]: Range): Float64Array {
  const points = [...nodes];
  for (
    let widths = 1 / MIN_CELLS;
    widths < Infinity;
    widths = widths < NEAR ? 1.2 * widths : widths ** 1.25
  )
    points.push(low - widths * (high - low), high + widths * (high - low));
  return ascending(points, [-Number.MAX_VALUE, Number.MAX_VALUE]);
}

export function surroundings([low, high]: Range): Range {
  return [low - NEAR * (high - low), high + NEAR * (high - low)];
}
