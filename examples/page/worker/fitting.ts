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
import { columnsFor, type Model, modelFor } from "../model/model.js";
import { Refusal } from "../model/refusal.js";
import type { Request } from "../protocol.js";
import { type Columns, columnsOf } from "./columns.js";
import type { Job } from "./job.js";
import { frameOf, type Rows } from "./rows.js";
import { keyOf } from "./source.js";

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

export function solve(
  { formula, kind, start, method, weights }: Model,
  columns: Rows,
): Fit<number> {
  const data = frameOf(columns);
  const options = { missing: "omit", ...METHODS[method], ...(weights && { weights }) } as const;
  const found: Fit = isCurve(kind)
    ? fitNonlinear(formula, data, { ...options, model: READY_MADE[kind] })
    : kind === "nonlinear"
      ? fitNonlinear(formula, data, { ...options, start })
      : fit(formula, data, { ...options, ...(kind === "smooth" && { penalty: roughness() }) });
  if (found.outputs.length > 1) throw new Refusal("The page fits one y at a time.");
  return found;
}

/** A model, with the columns that it needs. */
export interface Plan extends Request, Columns {
  readonly model: Model;
}

export async function planOf(request: Request, job: Job): Promise<Plan> {
  const { source, header, choice } = request;
  const columns = await columnsOf(source, columnsFor(choice, header), job);
  return { ...request, ...columns, model: modelFor(choice, header, columns.profiles) };
}

interface Solved {
  readonly fit: Fit<number>;
  readonly ms: number;
}

export type Study = Plan & Solved;

let held: { key: string; solved: Solved } | undefined;

export async function studyOf(request: Request, job: Job): Promise<Study> {
  const plan = await planOf(request, job);
  const key = keyOf(plan.source) + JSON.stringify(plan.model);
  if (held?.key !== key) {
    await job.begin("Fitting");
    const start = performance.now();
    const fit = solve(plan.model, plan);
    held = { key, solved: { fit, ms: performance.now() - start } };
  }
  return { ...plan, ...held.solved };
}
