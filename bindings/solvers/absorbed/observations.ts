// A copy of the observations, in buckets of neighbouring levels of the largest factor. A pass over them keeps one
// bucket's effects in the cache, where rows in any order would miss it every time.

import { tabulate } from "../../core/numbers.js";
import { heap } from "../../core/workspace.js";
import type { Batch } from "../../data/batch.js";
import { Columns } from "../../data/columns.js";
import { asLevel, positionsIn } from "../../data/levels.js";
import type { Selection } from "../../data/selection.js";
import type { RowCounts } from "../../design/counts.js";
import type { DataStatistics } from "../../design/preconditioning/data-statistics.js";
import { statisticsPass } from "../../passes/statistics.js";
import type { Reader } from "../../passes/tiles/reader.js";
import { checkObserved, type Strategy } from "../linear/reduction.js";
import type { Coded } from "./cells.js";

type Column = Float64Array | Int32Array;

/** Rows that all count, by column. */
export interface Rows {
  readonly x: readonly Column[];
  /** Some of those. */
  readonly factors: readonly Coded[];
  readonly y: readonly Float64Array[];
  readonly weights: Float64Array | null;
  readonly offsets: Float64Array | null;
  readonly clusters: readonly Coded[];
}

export interface Observations extends Rows {
  readonly counts: RowCounts;
  readonly statistics: DataStatistics;
}

/** Its extras are the codes of some clusterings, and then any offsets. */
export function batchOf({ x, y, weights, offsets }: Rows, clusters: readonly Coded[] = []): Batch {
  const table = (...columns: (Column | null)[]): Columns | null => {
    const own = columns.filter((column) => column !== null);
    return own.length > 0 ? new Columns("x", own, null) : null;
  };
  return {
    x: table(...x) as Columns,
    y: table(...y),
    weights: table(weights),
    blocks: null,
    extras: table(...clusters.map(({ codes }) => codes), offsets),
    screened: true,
  };
}

/** A bucket has 2 to this power of levels. */
const BITS = 13;

/** It reads the caller's rows once. */
export function gatherObservations(reader: Reader, { estimator, offset }: Strategy): Observations {
  const { design, batch, tile } = reader;
  const { sources } = design;
  const sizes = sources.map(({ absorbed, levels = [] }) => (absorbed ? levels.length : -1));
  const largest = sizes.indexOf(Math.max(...sizes));
  // Lags count rows in the caller's order, which a single bucket keeps.
  const bits = estimator?.kind === "lags" ? 31 : BITS;
  const starts = bucketStarts(reader, largest, bits);

  const codes = tile.extras.slice(0, tile.extras.count - (offset ? 1 : 0));
  const given = [
    tile.x,
    tile.y,
    tile.weights.slice(0, batch.weights ? 1 : 0),
    tile.extras.slice(codes.count),
    codes,
  ];
  const copies = given.map((panel) =>
    tabulate(panel.count, (k): Column => {
      const coded = panel === codes || (panel === tile.x && sources[k].levels);
      return new (coded ? Int32Array : Float64Array)(batch.x.rows);
    }),
  );
  const [ends, places] = [starts.slice(), new Int32Array(tile.height)];
  const describing = statisticsPass.start(reader, null);
  const counts = reader.each((rows) => {
    describing.visit(rows);
    place(tile.x.view(largest, rows), bits, ends, places);
    copies.forEach((own, t) =>
      own.forEach((column, k) => scatter(rows, given[t].address(k), places, column)),
    );
  });
  checkObserved(counts);

  // Rows that did not count have left room at the ends of their buckets.
  const closeGaps = (column: Column): Column => {
    let n = 0;
    starts.forEach((start, b) => {
      if (n < start) column.copyWithin(n, start, ends[b]);
      n += ends[b] - start;
    });
    return column.subarray(0, n);
  };
  const columns = copies.map((own) => own.map(closeGaps));
  const [, y, [weights = null], [offsets = null]] = columns as Float64Array[][];
  return {
    x: columns[0],
    factors: sizes.flatMap((size, k) =>
      size < 0 ? [] : { codes: columns[0][k] as Int32Array, size },
    ),
    y,
    weights,
    offsets,
    clusters: (columns[4] as Int32Array[]).map((own) => renumber(own, batch.x.rows)),
    counts,
    statistics: describing.finish(),
  };
}

/** Where each bucket starts, with room for every row that has one of its levels. */
function bucketStarts({ design, batch }: Reader, source: number, bits: number): Int32Array {
  const { column, levels = [] } = design.sources[source];
  const { codes, values } = (batch.x as Selection).whole.keys(column).read(0, batch.x.rows);
  const [buckets, positionOf] = [new Uint16Array(values.length), positionsIn(levels)];
  for (let code = 0; code < values.length; code++)
    buckets[code] = Math.max(positionOf(asLevel(values[code])), 0) >> bits;
  const starts = new Int32Array((levels.length >> bits) + 2);
  for (let i = 0; i < codes.length; i++) starts[buckets[codes[i]] + 1]++;
  for (let b = 1; b < starts.length; b++) starts[b] += starts[b - 1];
  return starts;
}

/** Numbers clusters as they first come, so that their sums too lie in the order of the buckets. Their codes were 1 to `most`. */
function renumber(codes: Int32Array, most: number): Coded {
  const numbers = new Int32Array(most + 1);
  let size = 0;
  for (let i = 0; i < codes.length; i++) codes[i] = (numbers[codes[i]] ||= ++size) - 1;
  return { codes, size };
}

function place(levels: Float64Array, bits: number, ends: Int32Array, places: Int32Array): void {
  for (let i = 0; i < levels.length; i++) places[i] = ends[levels[i] >> bits]++;
}

function scatter(rows: number, address: number, places: Int32Array, column: Column): void {
  for (let i = 0, memory = heap, from = address >>> 3; i < rows; i++)
    column[places[i]] = memory[from + i];
}
