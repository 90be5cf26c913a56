import type { Factor, FactorShape, Method } from "./factor.js";
import { GramFactor } from "./gram-factor.js";
import { QrFactor } from "./qr-factor.js";

/** The factor that a method updates. It is of no rows unless it is given its numbers. */
export function makeFactor(method: Method, shape: FactorShape, data?: Float64Array): Factor {
  if (shape.makeFactor) return shape.makeFactor(method, shape, data);
  return method === "qr" ? new QrFactor(shape, data) : new GramFactor(shape, data);
}
