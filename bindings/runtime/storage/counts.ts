import type { JsonReader } from "../../core/json.js";
import { NO_ROWS, type RowCounts } from "../../design/counts.js";
import type { Range } from "../../design/fingerprint.js";
import type { StoredCounts } from "./schema.js";

export function saveCounts(counts: RowCounts): StoredCounts {
  return {
    observations: counts.observations,
    omitted: counts.omitted,
    dimensions: counts.dimensions,
    weightSum: counts.weightSum,
    logDeterminant: counts.logDeterminant,
    weighted: counts.weighted,
    blocked: counts.blocked,
    smallestPivot: counts.smallestPivot,
    singular: counts.singular,
  };
}

/** Null if none was stored. */
export function restoreDomain(saved: JsonReader): Range | null {
  return saved.optional((own) => {
    const [low, high] = own.statistics(2);
    if (low <= high) return [low, high] as const;
    throw new RangeError(`the stored domain is damaged: it runs from ${low} to ${high}`);
  });
}

/** Its `range` and `columns` hold values of the data, so they are stored apart, and the columns only by an accumulator. */
export function restoreCounts(
  saved: JsonReader,
  domain: Range | null,
  columns: RowCounts["columns"] = [],
): RowCounts {
  const observations = saved.get("observations").integer();
  return {
    observations,
    omitted: saved.get("omitted").integer(),
    dimensions: saved.get("dimensions").finite(),
    weightSum: saved.get("weightSum").number(),
    logDeterminant: saved.get("logDeterminant").number(),
    weighted: saved.get("weighted").boolean(),
    blocked: saved.get("blocked").boolean(),
    smallestPivot: saved.get("smallestPivot").finite(),
    singular: saved.get("singular").integer(),
    range: domain ?? (observations > 0 ? [NaN, NaN] : NO_ROWS.range),
    columns,
  };
}
