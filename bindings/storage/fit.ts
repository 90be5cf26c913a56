import { show } from "../errors.js";
import { Field, toStorable } from "../field.js";
import { restoreCensus } from "../model/census.js";
import type { Solution } from "../solve/report.js";
import {
  checkVersion,
  restoreFrame,
  restoreModel,
  restoreSpecification,
  saveFrame,
  saveModel,
} from "./model.js";

const FORMAT = "gramfit/fit";
const VERSION = 1;

export function saveSolution({ frame, ...results }: Solution): { format: string; version: number } {
  const { model } = frame;
  const rest = { terms: model.terms, ...results, model: saveModel(model), frame: saveFrame(frame) };
  return { format: FORMAT, version: VERSION, ...(toStorable(rest) as object) };
}

export function restoreSolution(json: unknown, basis: unknown): Solution {
  if ((json as { format?: unknown } | null)?.format !== FORMAT) {
    throw new TypeError(
      `expected a model from Fit.toJSON(), with format ${show(FORMAT)}, got ${show(json)}`,
    );
  }
  const saved = new Field("stored model", json);
  checkVersion("stored model", saved.get("version").value, VERSION);
  const model = restoreModel(saved.get("model"), restoreSpecification(saved.get("model"), basis));
  const { unknowns, responses } = model;
  const perCoefficient = (key: string): Float64Array =>
    saved.get(key).numbers(unknowns * responses);
  const perSum = (key: string): Float64Array =>
    saved.get(key).numbers(model.crossed ? 1 : responses);
  return {
    frame: restoreFrame(saved.get("frame"), model),
    working: perCoefficient("working"),
    coefficients: perCoefficient("coefficients"),
    standardErrors: perCoefficient("standardErrors"),
    unscaledErrors: perCoefficient("unscaledErrors"),
    covarianceFactor: saved.get("covarianceFactor").numbers(unknowns * unknowns),
    hatFactor: saved.get("hatFactor").optional((factor) => factor.numbers(unknowns * unknowns)),
    aliased: saved
      .get("aliased")
      .list()
      .map((entry) => entry.integer(0, unknowns - 1)),
    conditionNumber: saved.get("conditionNumber").number(),
    method: saved.get("method").choice(["qr", "cholesky"]),
    refined: saved.get("refined").boolean(),
    errorEstimate: saved.get("errorEstimate").number(),
    census: restoreCensus(saved.get("census")),
    ridge: saved.get("ridge").finite(),
    parameters: saved.get("parameters").finite(),
    constants: saved.get("constants").integer(),
    degreesOfFreedom: saved.get("degreesOfFreedom").finite(),
    residualSumOfSquares: perSum("residualSumOfSquares"),
    residualStandardDeviation: perSum("residualStandardDeviation"),
    rSquared: perSum("rSquared"),
    unexplained: perSum("unexplained"),
  };
}
