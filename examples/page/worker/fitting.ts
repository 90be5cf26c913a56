// The one place where the page calls a solver.

import {
  absolute,
  binomial,
  bisquare,
  exponential,
  type Fit,
  fit,
  fitNonlinear,
  gaussian,
  huber,
  logistic,
  michaelisMenten,
  type Model as Curve,
  poisson,
  power,
  roughness,
  sinusoid,
} from "gramfit";
import { type CurveName, isCurve } from "../model/choice.js";
import type { Model } from "../model/model.js";
import { Refusal } from "../model/refusal.js";
import type { Request } from "../protocol.js";
import { type Columns, columnsOf, type Data, keyOf } from "./columns.js";
import type { Job } from "./job.js";

export const READY_MADE: Record<CurveName, Curve> = {
  exponential: exponential(),
  power: power(),
  logistic: logistic(),
  doseResponse: logistic({ log: true }),
  michaelisMenten: michaelisMenten(),
  gaussian: gaussian(),
  sinusoid: sinusoid(),
};

const METHODS = {
  squares: {},
  huber: { loss: huber() },
  bisquare: { loss: bisquare() },
  median: { loss: absolute() },
  binomial: { family: binomial() },
  poisson: { family: poisson() },
};

export function solve({ formula, kind, start, method, weights }: Model, data: Data): Fit<number> {
  const options = { missing: "omit", ...METHODS[method], ...(weights && { weights }) } as const;
  const found: Fit = isCurve(kind)
    ? fitNonlinear(formula, data, { ...options, model: READY_MADE[kind] })
    : kind === "nonlinear"
      ? fitNonlinear(formula, data, { ...options, start })
      : fit(formula, data, { ...options, ...(kind === "smooth" && { penalty: roughness() }) });
  if (found.outputs.length > 1) throw new Refusal("The page fits one y at a time.");
  return found;
}

/** A fit, with all that it came from. */
export interface Study extends Request, Columns {
  readonly fit: Fit<number>;
  readonly ms: number;
}

let held: { key: string; fit: Fit<number>; ms: number } | undefined;

export async function studyOf(request: Request, job: Job): Promise<Study> {
  const { source, model } = request;
  const columns = await columnsOf(source, model.columns, job);
  const key = keyOf(source) + JSON.stringify(model);
  if (held?.key !== key) {
    await job.begin("Fitting");
    const start = performance.now();
    held = { key, fit: solve(model, columns.data), ms: performance.now() - start };
  }
  return { ...request, ...columns, fit: held.fit, ms: held.ms };
}
