import { concatenate, type Pass } from "./pass.js";

/**
 * Lists the first output of every row, which a stage may have replaced by anything that it knows of the row. It is 0
 * for a row without weight, and NaN for one that is left out for a missing value.
 */
export const listingPass: Pass<object, Float64Array> = {
  name: "listing",

  start({ tile, batch }) {
    const values = new Float64Array(batch.x.rows);
    return {
      visit: () => tile.deliver(tile.y.slice(0, 1), values),
      omit: (row) => (values[row] = NaN),
      finish: () => values,
    };
  },

  merge: concatenate,
};
