// Other libraries' data, by their own types. It is compiled, and never run.

import type { DuckDBDateValue, DuckDBDecimalValue, DuckDBResultReader } from "@duckdb/node-api";
import * as flechette from "@uwdata/flechette";
import * as arrow from "apache-arrow";
import * as aq from "arquero";
import { fit, pick } from "gramfit";
import ndarray from "ndarray";
import * as np from "numpy-ts";

const y = [1, 2];
declare const prices: DuckDBDecimalValue[];
declare const days: DuckDBDateValue[];
declare const reader: DuckDBResultReader;

export const numbers: number[] = [
  fit(days, prices).rSquared,
  fit(reader.getRowObjects(), pick(reader.getColumnsObject(), "y")).rSquared,
  fit(aq.table({ y }), pick(aq.table({ y }), "y")).rSquared,
  fit(arrow.tableFromArrays({ y }), pick(arrow.tableFromArrays({ y }), "y")).rSquared,
  fit(flechette.tableFromArrays({ y }), pick(flechette.tableFromArrays({ y }), "y")).rSquared,
  fit(ndarray(y, [2, 1]), ndarray(y), { weights: ndarray(y) }).rSquared,
  fit(np.array([y, y]), np.array(y), { weights: np.array(y) }).rSquared,
];
