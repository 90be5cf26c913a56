// What is said when there is no minimum to report.

import { count, list, NumericalError, show } from "../../core/errors.js";
import type { Design } from "../../design/design.js";
import type { Plan } from "./attempts.js";
import type { Failure } from "./point.js";

export type Parameters = Record<string, number>;

/** A parameter beyond this is held back only by the range of doubles. */
const HUGE = 1e300;

export function named({ terms }: Design, parameters: readonly number[]): Parameters {
  return Object.fromEntries(terms.map((name, k) => [name, parameters[k]]));
}

function messageFor(failure: Failure, { terms }: Design, plan: Plan): string {
  const { reason, parameters, culprits = [], fault } = failure;
  const values = parameters.map((value, k) => `${terms[k]} = ${Number(value.toPrecision(6))}`);
  const where = values.slice(0, 12).join(", ") + (values.length > 12 ? ", …" : "");
  const retry = plan.recipe
    ? "Check that the data have this shape. If so, give a start"
    : "Try another start";
  const huge = terms.find((_, k) => Math.abs(parameters[k]) > HUGE);
  if (huge !== undefined && !plan.recipe && (reason === "stalled" || reason === "exhausted")) {
    return (
      `no minimum was found: at ${where}, ${show(huge)} is about to overflow. ` +
      `If x is far from zero, measure it from a nearer origin. ${retry}, or set bounds.`
    );
  }
  switch (reason) {
    case "undefined": {
      if (!fault)
        return `the model is too far from y to be measured at the start, ${where}. ${retry}.`;
      const what =
        fault.column < terms.length
          ? `the derivative in ${show(terms[fault.column])}`
          : "the model";
      return `${what} is ${fault.value} at ${plan.label(fault.row)} for the start ${where}. Try another start, or leave out that row.`;
    }
    case "unstarted":
      return `the data suggest no start for ${plan.recipe?.expression}. Check that x varies, and lies where the model is defined.`;
    case "flat":
      return (
        `no minimum was found: at ${where}, the data no longer determine ${list(culprits.map((k) => terms[k]))}. ` +
        `${retry}, set bounds, or use a model with fewer parameters.`
      );
    case "stalled":
      return (
        `no minimum was found: the search stalled at ${where}, where the fit still has a slope. A parameter may be ` +
        `running off to infinity, or the model may have a corner, noise or the edge of its domain there. ${retry}, or set bounds.`
      );
    case "exhausted":
      return (
        `no minimum was found in ${count(plan.maxIterations, "iteration")}; the last had ${where}. ` +
        `${retry}, set bounds, or raise maxIterations.`
      );
    case "stopped":
      return `onIteration stopped the fit at ${where}. To go on, start from this error's parameters.`;
  }
}

export function explain(failure: Failure, design: Design, plan: Plan): NumericalError {
  const error = new NumericalError(messageFor(failure, design, plan), failure.culprits?.[0]);
  return Object.assign(error, { parameters: named(design, failure.parameters) });
}
