export { plotFit, type PlotOptions } from "./plot.js";
export { summaryInUnits, type SummaryInUnits, type TimeUnit, timeUnit } from "./units.js";
