export { plotFit, type PlotOptions } from "./plot.js";
export {
  dimensionOf,
  summaryInUnits,
  type SummaryInUnits,
  type TimeUnit,
  timeUnit,
} from "./units.js";
