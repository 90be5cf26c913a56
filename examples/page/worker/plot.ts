import { plotFit } from "gramfit/present";
import { datesIn } from "./columns.js";
import type { Study } from "./fitting.js";

export const drawPlot = ({ fit, data, model, profiles }: Study, width: number): string =>
  plotFit(fit, data, { width, dates: datesIn(profiles), weights: model.weights || undefined });
