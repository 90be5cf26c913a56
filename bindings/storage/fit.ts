import { show } from "../errors.js";
import { Field, toStorable } from "../field.js";
import type { Solution } from "../solve/report.js";
import { restoreCensus, saveCensus } from "./census.js";
import {
  checkVersion,
  restoreFrame,
  restoreModel,
  restoreSpecification,
  saveFrame,
  saveModel,
} from "./model.js";
import type { StoredFit } from "./schema.js";

const FORMAT = "gramfit/fit";
const VERSION = 2;

export function saveSolution(solution: Solution): { format: string; version: number } {
  const { frame, moments } = solution;
  const stored: StoredFit = {
    format: FORMAT,
    version: VERSION,
    terms: frame.model.terms,
    coefficients: solution.coefficients,
    standardErrors: solution.standardErrors,
    unscaledErrors: solution.unscaledErrors,
    aliased: solution.aliased,
    conditionNumber: solution.conditionNumber,
    method: solution.method,
    refined: solution.refined,
    errorEstimate: solution.errorEstimate,
    ridge: solution.ridge,
    parameters: solution.parameters,
    constants: solution.constants,
    degreesOfFreedom: solution.degreesOfFreedom,
    residualSumOfSquares: solution.residualSumOfSquares,
    residualStandardDeviation: solution.residualStandardDeviation,
    rSquared: solution.rSquared,
    unexplained: solution.unexplained,
    working: solution.working,
    covarianceFactor: solution.covarianceFactor,
    hatFactor: solution.hatFactor,
    nullVectors: solution.nullVectors,
    moments: moments && { squares: moments.squares, products: moments.products },
    dates: frame.model.layout.dates,
    model: saveModel(frame.model, solution.ranges),
    frame: saveFrame(frame),
    census: saveCensus(solution.census),
  };
  return toStorable(stored) as StoredFit;
}

export function restoreSolution(json: unknown, basis: unknown): Solution {
  if ((json as { format?: unknown } | null)?.format !== FORMAT) {
    throw new TypeError(
      `expected a model from Fit.toJSON(), with format ${show(FORMAT)}, got ${show(json)}`,
    );
  }
  const saved = new Field("stored model", json);
  const version = checkVersion("stored model", saved.get("version").value, VERSION);
  const { model, ranges } = restoreModel(
    saved.get("model"),
    restoreSpecification(saved.get("model"), basis),
    saved.get("dates"),
    version,
  );
  const { unknowns: m, responses } = model;
  const perSum = (key: string): Float64Array =>
    saved.get(key).statistics(model.crossed ? 1 : responses);
  const aliased = saved
    .get("aliased")
    .list()
    .map((entry) => entry.integer(0, m - 1));
  const [covariance, nullVectors] = [saved.get("covarianceFactor"), saved.get("nullVectors")];
  return {
    frame: restoreFrame(saved.get("frame"), model),
    working: saved.get("working").numbers(m * responses),
    coefficients: saved.get("coefficients").numbers(m * responses),
    standardErrors: saved.get("standardErrors").statistics(m * responses),
    unscaledErrors: saved.get("unscaledErrors").statistics(m * responses),
    // Reporting dependent terms in extreme units can overflow it, and leave the fit itself sound.
    covarianceFactor: aliased.length > 0 ? covariance.statistics(m * m) : covariance.numbers(m * m),
    hatFactor: saved.get("hatFactor").optional((factor) => factor.numbers(m * m)),
    // Version 1 did not record what it could not estimate, and so gives every row a value.
    nullVectors:
      version > 1 && nullVectors.list().length > 0
        ? nullVectors.numbers(m * aliased.length)
        : new Float64Array(),
    moments: saved.get("moments").optional((moments) => ({
      squares: moments.get("squares").numbers(m + responses),
      products: moments.get("products").numbers(m * responses),
    })),
    ranges,
    aliased,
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
