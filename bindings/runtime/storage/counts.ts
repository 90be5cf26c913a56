import type { JsonReader } from "../../core/json.js";
import type { RowCounts } from "../../design/counts.js";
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

/** Its `columns` hold values of the data, so they are stored apart, and only by an accumulator. */
export function restoreCounts(saved: JsonReader, columns: RowCounts["columns"] = []): RowCounts {
  return {
    observations: saved.get("observations").integer(),
    omitted: saved.get("omitted").integer(),
    dimensions: saved.get("dimensions").finite(),
    weightSum: saved.get("weightSum").number(),
    logDeterminant: saved.get("logDeterminant").number(),
    weighted: saved.get("weighted").boolean(),
    blocked: saved.get("blocked").boolean(),
    smallestPivot: saved.get("smallestPivot").finite(),
    singular: saved.get("singular").integer(),
    columns,
  };
}
