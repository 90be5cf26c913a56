import { Model, type Recipe, type Scatterplot } from "../ready-made.js";
import { agreeing, readFlag } from "./arguments.js";
import { logarithmic, standardize } from "./points.js";
import { sigmoids } from "./sigmoids.js";

export interface LogisticOptions {
  /** Whether the curve is logistic in log x, as a response is in the dose. False by default. */
  readonly log?: boolean;
}

/** A dose of zero stands this share of the range of the log doses below the least of them. */
const CONTROL_GAP = 0.25;

/** In both forms, the last parameter changes sign when the levels change places. */
const mirrored = ([bottom, top, middle, steepness]: readonly number[]): number[] => [
  top,
  bottom,
  middle,
  -steepness,
];

const canonical = (parameters: readonly number[]): readonly number[] =>
  parameters[1] < parameters[0] ? mirrored(parameters) : parameters;

/** A guess turned the way that the caller's values point, and otherwise the canonical way. */
function oriented(given: readonly number[], guess: readonly number[]): number[] {
  const reversed = Number.isNaN(given[3])
    ? guess[1] < guess[0] !== given[1] < given[0]
    : given[3] < 0;
  return agreeing(given, reversed ? mirrored(guess) : guess);
}

function logDoses(data: Scatterplot): Scatterplot {
  const logs = logarithmic(data, "logistic({ log: true })");
  if (!data.x.includes(0)) return logs;
  const { least, span } = standardize(logs, true);
  return { ...logs, x: logs.x.map((log) => Math.max(log, least - CONTROL_GAP * span)) };
}

const plain: Recipe = {
  expression: "bottom + (top - bottom) / (1 + exp((midpoint - x) / scale))",
  parameters: ["bottom", "top", "midpoint", "scale"],
  *starts(data, given) {
    for (const { left, right, midpoint, scale } of sigmoids(standardize(data, true)))
      yield oriented(given, [left, right, midpoint, scale]);
  },
  canonical,
};

const hill: Recipe = {
  expression: "bottom + (top - bottom) / (1 + (ec50 / x)^hill)",
  parameters: ["bottom", "top", "ec50", "hill"],
  *starts(data, given) {
    for (const { left, right, midpoint, scale } of sigmoids(standardize(logDoses(data), true)))
      yield oriented(given, [left, right, Math.exp(midpoint), 1 / scale]);
  },
  canonical,
};

const models: Model[] = [];

/**
 * An S-shaped curve: `bottom + (top - bottom) / (1 + exp((midpoint - x) / scale))`, or with `log`, Hill's
 * `bottom + (top - bottom) / (1 + (ec50 / x)^hill)` for x ≥ 0. It has `top ≥ bottom`, so a curve that falls has a
 * negative `scale` or `hill`.
 */
export function logistic(options?: LogisticOptions): Model {
  const log = readFlag(options, "log", false);
  return (models[Number(log)] ??= new Model(log ? hill : plain));
}
