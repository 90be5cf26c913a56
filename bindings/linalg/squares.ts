// Factors of Σ s sᵀ, for vectors s that come with no responses.

import { Panel, TILE_ROWS } from "../core/panel.js";
import { scoped, upload } from "../core/workspace.js";
import type { DenseFactor } from "./dense-factor.js";
import type { Method } from "./factor.js";
import { makeFactor } from "./make-factor.js";

export function squaresFactor(method: Method, unknowns: number, data?: Float64Array): DenseFactor {
  return makeFactor(method, { unknowns, responses: 0, members: 0 }, data) as DenseFactor;
}

/** Such a factor with some more vectors, given one after another. */
export function withVectors(factor: DenseFactor, vectors: Float64Array): DenseFactor {
  const m = factor.width;
  for (let at = 0; at < vectors.length; at += TILE_ROWS * m) {
    const rows = Math.min(TILE_ROWS, (vectors.length - at) / m);
    factor = scoped(() => {
      const packed = new Panel(upload(vectors.subarray(at, at + rows * m)), rows, m, 8 * m);
      return factor.updated(rows, packed.transposed());
    });
  }
  return factor;
}
