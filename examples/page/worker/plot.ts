import { plotFit } from "gramfit/present";
import type { Study } from "./fitting.js";
import { predictable } from "./predictions.js";
import { datesIn } from "./rows.js";

export function drawPlot(study: Study, width: number): string {
  const { fit, model, profiles } = study;
  return plotFit(fit, predictable(fit, study), {
    width,
    dates: datesIn(profiles),
    weights: model.weights || undefined,
  });
}
