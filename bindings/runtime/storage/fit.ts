import { show } from "../../core/errors.js";
import { JsonReader, toStorable } from "../../core/json.js";
import { absorbing } from "../../design/bases/absorbing.js";
import { makeFactor } from "../../linalg/make-factor.js";
import { SparseGram } from "../../linalg/sparse/gram.js";
import { Absorbed, absorbedLevels, vectorsOf } from "../../solvers/absorbed/absorbed.js";
import type { Figures, Solution } from "../../solvers/linear/solution.js";
import { SparseCovariance } from "../../solvers/linear/sparse-covariance.js";
import { restoreCriterion } from "../../solvers/reweighted/catalogue.js";
import { restoreCounts, restoreDomain, saveCounts } from "./counts.js";
import {
  checkVersion,
  restoreDesign,
  restorePreconditioner,
  restoreSpecification,
  saveDesign,
  savePreconditioner,
} from "./design.js";
import { restoreErrors } from "./errors.js";
import { checkFrame, restoreFrame } from "./formula.js";
import { restorePath, restorePenalty } from "./penalty.js";
import type { StoredFit } from "./schema.js";

const FORMAT = "gramfit/fit";
const VERSION = 2;

export function saveSolution(solution: Solution): { format: string; version: number } {
  const { preconditioner, moments, sparse } = solution;
  const stored: StoredFit = {
    format: FORMAT,
    version: VERSION,
    terms: preconditioner.design.terms,
    coefficients: solution.coefficients,
    standardErrors: solution.standardErrors,
    unscaledErrors: solution.unscaledErrors,
    errors: solution.errors,
    aliased: solution.aliased,
    conditionNumber: solution.conditionNumber,
    method: solution.method,
    refined: solution.refined,
    errorEstimate: solution.errorEstimate,
    ridge: solution.ridge,
    penalty: solution.penalty,
    parameters: solution.parameters,
    constants: solution.constants,
    degreesOfFreedom: solution.degreesOfFreedom,
    residualSumOfSquares: solution.residualSumOfSquares,
    residualStandardDeviation: solution.residualStandardDeviation,
    rSquared: solution.rSquared,
    unexplained: solution.unexplained,
    working: solution.working,
    covarianceFactor: solution.covarianceFactor,
    termFactor: solution.termFactor ?? null,
    hatFactor: solution.hatFactor,
    sparse: sparse && { gram: sparse.gram.data, selectedInverse: sparse.selectedInverse },
    nullVectors: solution.nullVectors,
    moments: moments && { squares: moments.squares, products: moments.products },
    absorbed: solution.absorbed,
    figures: solution.figures,
    criterion: solution.criterion?.description,
    scatter: solution.scatter,
    rounding: solution.rounding,
    dates: preconditioner.design.layout.dates,
    domain: solution.domain,
    formula: preconditioner.design.specification.frame?.recipe,
    model: saveDesign(preconditioner.design, solution.ranges),
    frame: savePreconditioner(preconditioner),
    census: saveCounts(solution.counts),
  };
  return toStorable(stored) as StoredFit;
}

export function restoreSolution(json: unknown, basis: unknown): Solution {
  if ((json as { format?: unknown } | null)?.format !== FORMAT) {
    throw new TypeError(
      `expected a model from Fit.toJSON(), with format ${show(FORMAT)}, got ${show(json)}`,
    );
  }
  const saved = new JsonReader("stored model", json);
  const version = checkVersion("stored model", saved.get("version").value, VERSION);
  const specification = restoreSpecification(saved.get("model"), basis);
  const { absorb } = specification;
  const { design, ranges } = restoreDesign(
    saved.get("model"),
    {
      ...specification,
      ...(absorb && { basis: absorbing(specification.basis, absorb) }),
      frame: restoreFrame(saved.get("formula")),
    },
    saved.get("dates"),
    version,
  );
  checkFrame(design);
  const { unknowns: m, responses } = design;
  const perSum = (key: string): Float64Array => saved.get(key).statistics(design.coupling.sums);
  const aliased = saved
    .get("aliased")
    .list()
    .map((entry) => entry.integer(0, m - 1));
  const [covariance, nullVectors] = [saved.get("covarianceFactor"), saved.get("nullVectors")];
  const preconditioner = restorePreconditioner(saved.get("frame"), design);
  const method = saved.get("method").choice(["qr", "cholesky"] as const);
  const sparse = saved.get("sparse").optional((own) => {
    const empty = makeFactor(method, design.shape);
    if (!(empty instanceof SparseGram))
      throw new RangeError("the stored model is damaged: it is sparse, but its design is not");
    const [gram, inverse] = ["gram", "selectedInverse"].map((key) =>
      own.get(key).numbers(empty.data.length),
    );
    return new SparseCovariance(preconditioner, empty.like(gram), aliased, inverse);
  });
  const domain = restoreDomain(saved.get("domain"));
  const size = sparse ? 0 : m * m;
  const solution: Solution = {
    preconditioner,
    working: saved.get("working").numbers(m * responses),
    coefficients: saved.get("coefficients").numbers(m * responses),
    standardErrors: saved.get("standardErrors").statistics(m * responses),
    unscaledErrors: saved.get("unscaledErrors").statistics(m * responses),
    errors: saved.get("errors").optional((own) => restoreErrors(own, design, sparse)) ?? undefined,
    // Reporting dependent terms in extreme units can overflow it, and leave the fit itself sound.
    covarianceFactor: aliased.length > 0 ? covariance.statistics(size) : covariance.numbers(size),
    termFactor: saved.get("termFactor").optional((own) => own.statistics(size)) ?? undefined,
    sparse,
    hatFactor: saved.get("hatFactor").optional((factor) => factor.numbers(m * m)),
    // Version 1 did not record what it could not estimate, and so gives every row a value.
    nullVectors:
      version > 1 && nullVectors.list().length > 0
        ? nullVectors.numbers(m * (sparse ? 1 : aliased.length))
        : new Float64Array(),
    moments: saved.get("moments").optional((moments) => ({
      squares: moments.get("squares").numbers(m + responses),
      products: moments.get("products").numbers(m * responses),
    })),
    ranges,
    domain,
    aliased,
    conditionNumber: saved.get("conditionNumber").number(),
    method,
    refined: saved.get("refined").boolean(),
    errorEstimate: saved.get("errorEstimate").number(),
    counts: restoreCounts(saved.get("census"), domain),
    ridge: saved.get("ridge").finite(),
    penalty: saved.get("penalty").optional(restorePenalty) ?? undefined,
    parameters: saved.get("parameters").number(),
    constants: saved.get("constants").integer(),
    degreesOfFreedom: saved.get("degreesOfFreedom").number(),
    residualSumOfSquares: perSum("residualSumOfSquares"),
    residualStandardDeviation: perSum("residualStandardDeviation"),
    rSquared: perSum("rSquared"),
    unexplained: perSum("unexplained"),
    figures:
      saved.get("figures").optional((own) => restoreFigures(own, m * responses)) ?? undefined,
    ...saved.get("criterion").optional((own) => ({
      criterion: restoreCriterion(own),
      scatter: restoreScatter(saved.get("scatter")),
    })),
    rounding: saved.get("rounding").optional((own) => own.finite()) ?? undefined,
  };
  if (!absorb) return solution;
  return { ...solution, absorbed: restoreAbsorbed(saved.get("absorbed"), solution) };
}

function restoreScatter(saved: JsonReader): Solution["scatter"] {
  return {
    noise: saved.get("noise").number(),
    degreesOfFreedom: saved.get("degreesOfFreedom").number(),
  };
}

function restoreFigures(saved: JsonReader, terms: number): Figures {
  const readers: Record<keyof Figures, (own: JsonReader) => unknown> = {
    iterations: (own) => own.integer(),
    objective: (own) => own.number(),
    scale: (own) => own.number(),
    deviance: (own) => own.number(),
    nullDeviance: (own) => own.number(),
    dispersion: (own) => own.number(),
    logLikelihood: (own) => own.number(),
    separated: (own) => own.integer(),
    lambdas: (own) => [...own.numbers()],
    lambda: (own) => own.finite(),
    path: (own) => restorePath(own, terms),
    active: (own) => own.list().map((entry) => entry.integer(0, terms - 1)),
    activeConstraints: (own) => own.list().map((entry) => entry.integer()),
  };
  const present = Object.entries(readers).filter(([key]) => saved.get(key).value !== undefined);
  return Object.fromEntries(present.map(([key, read]) => [key, read(saved.get(key))]));
}

function restoreAbsorbed(saved: JsonReader, solution: Solution): Absorbed {
  const { design } = solution.preconditioner;
  const sizes = absorbedLevels(design).map(({ length }) => length);
  const width = vectorsOf(solution).length;
  const tables = saved.get("tables").list(sizes.length);
  return new Absorbed(
    tables.map((table, f) => table.statistics(sizes[f] * width)),
    saved.get("intercepts").statistics(design.outputs),
    saved.get("tolerance").finite(),
  );
}
