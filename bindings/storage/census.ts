import type { Field } from "../field.js";
import type { Census } from "../model/census.js";
import type { StoredCensus } from "./schema.js";

export function saveCensus(census: Census): StoredCensus {
  return {
    observations: census.observations,
    omitted: census.omitted,
    dimensions: census.dimensions,
    weightSum: census.weightSum,
    logDeterminant: census.logDeterminant,
    weighted: census.weighted,
    blocked: census.blocked,
    smallestPivot: census.smallestPivot,
    singular: census.singular,
  };
}

/** Its `columns` hold values of the data, so they are stored apart, and only by an accumulator. */
export function restoreCensus(saved: Field, columns: Census["columns"] = []): Census {
  return {
    observations: saved.get("observations").integer(),
    omitted: saved.get("omitted").integer(),
    dimensions: saved.get("dimensions").integer(),
    weightSum: saved.get("weightSum").number(),
    logDeterminant: saved.get("logDeterminant").number(),
    weighted: saved.get("weighted").boolean(),
    blocked: saved.get("blocked").boolean(),
    smallestPivot: saved.get("smallestPivot").finite(),
    singular: saved.get("singular").integer(),
    columns,
  };
}
