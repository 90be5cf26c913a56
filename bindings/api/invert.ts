import { checkChoice, checkLevel, checkOptions } from "../core/checks.js";
import { count, list, show } from "../core/errors.js";
import { notFinite, readRowOrTable } from "../data/forms.js";
import { isList } from "../data/table.js";
import type { Column } from "../data/types.js";
import { unwrap } from "../data/values.js";
import type { Design } from "../design/design.js";
import type { Range } from "../design/fingerprint.js";
import { refuseAbsorbed } from "../inference/effects.js";
import { type Inversion, invertModel } from "../inference/inversion/invert.js";
import { UnivariateModel } from "../inference/inversion/model.js";
import { predictorsOf } from "../inference/predict.js";
import { checkSharedFactor, type Solution } from "../solvers/linear/solution.js";
import { type OutputOption, readOutput } from "./output.js";
import { Fit } from "./result.js";

export interface InvertOptions extends OutputOption {
  /** 0.95 by default. */
  readonly level?: number;
  /** Which band to invert: `"prediction"`, the default, if y was measured, or `"confidence"` if it is a true value. A loss or a family has only the second. */
  readonly interval?: "prediction" | "confidence";
  /** The precision weight of each y, or one for all. A mean of m replicates has m. A weighted fit needs them for a prediction band. */
  readonly weights?: number | Column;
  /** Where to look for x. By default, from the least to the greatest x that was fitted. */
  readonly domain?: readonly [low: number | Date, high: number | Date];
}

const OPTIONS = ["level", "interval", "weights", "domain", "output"];

/**
 * The x at which a model in one predictor gives y, with Fieller's interval. It is NaN if there is none in the
 * range of the data, or several. Dates count in milliseconds.
 *
 * @example
 * const { x, lower, upper } = invert(fit("signal ~ log(dose)", standards), [0.42, 0.77]);
 */
export function invert(fit: Fit, y: number | Column, options?: InvertOptions): Inversion {
  const solution = checkSharedFactor("invert()", Fit.solutionOf(fit));
  refuseAbsorbed("invert()", solution);
  const given = checkOptions("invert()'s options", options, OPTIONS);
  const { design } = solution.preconditioner;
  checkUnivariate(design);
  const model = new UnivariateModel(
    solution,
    readOutput("invert()", design, given.output),
    given.domain === undefined ? fittedDomain(solution) : readDomain(given.domain),
    checkLevel(given.level),
  );
  const values = readNumbers("y", y);
  const link = solution.criterion?.link?.definition;
  const targets = link ? values.map(link.of).map((eta) => (isFinite(eta) ? eta : NaN)) : values;
  return invertModel(model, targets, readWeights(solution, given, values.length));
}

function checkUnivariate(design: Design): void {
  const predictors = predictorsOf(design);
  const names = [...new Set(predictors.map(({ name }) => name))];
  if (names.length !== 1) {
    throw new RangeError(
      `invert() needs a model in one predictor, but this has ${names.length > 0 ? list(names) : "none"}`,
    );
  }
  if (predictors.some(({ levels }) => levels) || design.specification.frame?.abscissa === null)
    throw new RangeError(`invert() needs a numeric predictor, but ${show(names[0])} is a factor`);
}

const isInterval = ([low, high]: Range): boolean => low < high && high - low < Infinity;

function fittedDomain({ domain }: Solution): Range {
  if (domain && isInterval(domain)) return domain;
  const cause = domain
    ? `the model's predictor ran from ${domain[0]} to ${domain[1]}`
    : "the model was stored without the range of its predictor";
  throw new RangeError(`${cause}, so invert() needs { domain: [low, high] }`);
}

function readDomain(given: unknown): Range {
  const ends = isList(given) ? Array.from(given, unwrap) : [];
  const [low, high] = ends;
  if (
    ends.length === 2 &&
    typeof low === "number" &&
    typeof high === "number" &&
    isInterval([low, high])
  )
    return [low, high];
  const text = isList(given) ? `[${ends.map(show).join(", ")}]` : show(given);
  throw new RangeError(`domain must be [low, high], finite and with low < high, got ${text}`);
}

/** A number or a column, with NaN for what is missing. */
function readNumbers(name: string, given: unknown): Float64Array {
  const table = readRowOrTable(name, given, { cols: 1, names: null });
  return new Float64Array(table.rows).map((_, row) => {
    const value = table.number(row, 0);
    if (Math.abs(value) === Infinity) throw notFinite(table, row, 0);
    return value;
  });
}

/** Null for the confidence band, and NaN if the fit cannot tell how precise a new observation is. */
function readWeights(
  { counts, criterion }: Solution,
  { interval = criterion ? "confidence" : "prediction", weights }: Record<string, unknown>,
  rows: number,
): Float64Array | null {
  if (checkChoice("interval", interval, ["prediction", "confidence"]) === "confidence") {
    if (weights === undefined) return null;
    throw new TypeError(
      'weights are those of new observations, which interval: "confidence" does not have',
    );
  }
  if (criterion)
    throw new TypeError(`a fit with a ${criterion.option} has no prediction band to invert`);
  if (weights === undefined || counts.blocked)
    return new Float64Array(rows).fill(counts.weighted || counts.blocked ? NaN : 1);
  const values = readNumbers("weights", weights);
  const bad = values.findIndex((weight) => !(weight >= 0));
  if (bad >= 0)
    throw new RangeError(`weights[${bad}] must be finite and non-negative, got ${values[bad]}`);
  if (typeof weights === "number") return new Float64Array(rows).fill(weights);
  if (values.length === rows) return values;
  throw new RangeError(`weights must have ${count(rows, "row")} like y, got ${values.length}`);
}
