// The shortest solution for fewer rows than columns, from the rows themselves and with no m×m factor.

import { PROMISE, ROUNDOFF } from "../../core/error-model.js";
import { tabulate } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { domainOf } from "../../design/counts.js";
import type { Design } from "../../design/design.js";
import { probeRanges } from "../../design/fingerprint.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { ask, type Task } from "../../passes/pass.js";
import { gatherPass } from "../../passes/rows.js";
import { hasPlainColumns } from "./ordinary.js";
import { isSmall } from "./reduce.js";
import type { Strategy } from "./reduction.js";
import { inCallersUnits, residualStatistics } from "./report.js";
import type { Solution } from "./solution.js";
import { type Spread, WideRows } from "./wide-rows.js";

/** Whether to try `fitWide`. */
export function isWide(design: Design, rows: number, strategy: Strategy): boolean {
  return (
    rows < design.unknowns &&
    hasPlainColumns(design) &&
    design.storage !== "sparse" &&
    strategy.rankDeficient === "minimum-norm" &&
    strategy.ridge === 0 &&
    strategy.method !== "cholesky" &&
    strategy.refine !== false
  );
}

/** Returns null unless every coefficient is within the promise. */
export function* fitWide(
  design: Design,
  { rankTolerance, refine }: Strategy,
): Task<Solution | null> {
  const { state, counts } = yield* ask(gatherPass, null);
  const [values, statistics] = state;
  const m = design.unknowns;
  const n = counts.observations;
  if (n === 0 || counts.columns.some(({ rounding }) => rounding > 0)) return null;
  const preconditioner = Preconditioner.choose(design, statistics).nested();
  const { outputs, weightExponent } = preconditioner;
  const using = <T>(work: (rows: WideRows) => T): T =>
    scoped(() => work(new WideRows(preconditioner, values, n, rankTolerance)));

  const goal = refine === true || isSmall(design, n) ? ROUNDOFF : PROMISE;
  const found = using((rows) => rows.solve(goal));
  if (!found) return null;
  const { independent, projections, working, coefficients, errorEstimate } = found;
  const kept = new Set(independent.kept);
  const degreesOfFreedom = n - kept.size;

  // The pseudo-inverse costs several times as much as the fit, and few callers ask for what needs it.
  let rest = degreesOfFreedom > 0 ? found.spread : undefined;
  const graded = !!found.spread;
  const spread = (): Spread => (rest ??= using((rows) => rows.spread(graded)));
  return {
    preconditioner,
    working,
    coefficients,
    standardErrors: inCallersUnits(preconditioner, (v) => {
      const sigma = Math.sqrt(projections[v].squares / degreesOfFreedom);
      const deviations = rest?.deviations ?? new Float64Array(m);
      return [deviations.map((deviation) => deviation * sigma), outputs[v].exponent];
    }).map(Math.abs),
    get unscaledErrors() {
      const { deviations } = spread();
      return inCallersUnits(preconditioner, () => [deviations, -weightExponent]).map(Math.abs);
    },
    get covarianceFactor() {
      return spread().covarianceFactor;
    },
    get termFactor() {
      return spread().termFactor;
    },
    get moments() {
      return spread().moments;
    },
    hatFactor: null,
    sparse: null,
    nullVectors: new Float64Array(),
    ranges: probeRanges(design, counts),
    domain: domainOf(design, counts.range),
    aliased: tabulate(m, (k) => k).filter((k) => !kept.has(k)),
    conditionNumber: Math.max(1, independent.condition),
    method: "qr",
    refined: true,
    errorEstimate,
    counts,
    ridge: 0,
    parameters: kept.size,
    constants: preconditioner.constants.length,
    ...residualStatistics(
      projections.map(({ squares }) => squares),
      projections.map(({ explained }) => explained),
      outputs.map(({ exponent }) => exponent + weightExponent),
      degreesOfFreedom,
    ),
  };
}
