import { tabulate } from "../core/numbers.js";
import type { Metric } from "./metric.js";

/**
 * How the q outputs make up one least-squares system. An *equation* is a set of working columns, a
 * *response* is a right-hand side, and a *sum* is a residual sum of squares that is reported.
 */
export interface Coupling {
  readonly kind: "separate" | "metric" | "stacked";
  readonly responses: number;
  readonly sums: number;
  /** How many responses go into each sum. */
  readonly members: number;
  /** What weighs the responses of a sum once they have been solved for. */
  readonly metric: Metric | null;
  equationOf(output: number): number;
  responseOf(output: number): number;
  sumOf(output: number): number;
  /** The outputs that make up a response. They are consecutive. */
  outputsOf(response: number): number[];
}

const first = (): number => 0;
const own = (output: number): number => output;

/** One equation serves all outputs, and each is a response with a sum of its own. */
export function separate(q: number): Coupling {
  return {
    kind: "separate",
    responses: q,
    sums: q,
    members: 1,
    metric: null,
    equationOf: first,
    responseOf: own,
    sumOf: own,
    outputsOf: (response) => [response],
  };
}

/** A metric leaves those solutions as they are, and only joins their sums. */
export function underMetric(metric: Metric): Coupling {
  const q = metric.size;
  return { ...separate(q), kind: "metric", sums: 1, members: q, metric, sumOf: first };
}

/** Each output has an equation, and an observation is whitened into q rows of a single response. */
export function stacked(q: number): Coupling {
  return {
    ...separate(1),
    kind: "stacked",
    equationOf: own,
    responseOf: first,
    sumOf: first,
    outputsOf: () => tabulate(q, own),
  };
}
