// The shortest solution for fewer rows than columns, from the rows themselves and with no m×m factor.

import { multiply } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { PROMISE, ROUNDOFF } from "../../core/error-model.js";
import { tabulate } from "../../core/numbers.js";
import { Panel, TILE_ROWS } from "../../core/panel.js";
import { rootWeights } from "../../core/tile-ops.js";
import { scoped } from "../../core/workspace.js";
import type { Design } from "../../design/design.js";
import { probeRanges } from "../../design/fingerprint.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Method } from "../../linalg/factor.js";
import { QrFactor } from "../../linalg/qr-factor.js";
import type { Rank, Stages } from "../../linalg/rank.js";
import { addMoments, type Moments, zeroMoments } from "../../passes/moments.js";
import { ask, type Task } from "../../passes/pass.js";
import { gatherPass } from "../../passes/rows.js";
import { Conversion, rowNorms } from "./conversion.js";
import { Lq, MAX_CONDITION } from "./lq.js";
import { reportedNorm } from "./minimum-norm.js";
import { hasPlainColumns } from "./ordinary.js";
import { isSmall } from "./reduce.js";
import type { Strategy } from "./reduction.js";
import { inCallersUnits, reportedCoefficients, type Solution } from "./report.js";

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

/** Returns null unless the rows are independent, and every coefficient is as accurate as the strategy demands. */
export function* fitWide(
  design: Design,
  { rankTolerance, refine }: Strategy,
): Task<Solution | null> {
  const { state, counts } = yield* ask(gatherPass, null);
  const [values, statistics] = state;
  const { unknowns: m, responses } = design;
  const n = counts.observations;
  if (n === 0 || counts.columns.some(({ rounding }) => rounding > 0)) return null;
  const preconditioner = Preconditioner.choose(design, statistics).nested();
  const using = <T>(work: (rows: WideRows) => T): T =>
    scoped(() => work(new WideRows(preconditioner, values, n)));

  const found = using((rows) => {
    const rank = rows.rank(rankTolerance);
    const shortest = rank && rows.solve(refine === true || isSmall(design, n) ? ROUNDOFF : PROMISE);
    return shortest && { ...rank, ...shortest };
  });
  if (!found) return null;

  // The pseudo-inverse costs several times as much as the fit, and few callers ask for what needs it.
  let rest: ReturnType<WideRows["uncertainty"]> | undefined;
  const uncertainty = (): NonNullable<typeof rest> =>
    (rest ??= using((rows) => rows.uncertainty()));
  const constants = preconditioner.constants.length;
  const rSquared = Float64Array.from(statistics.outputs, ({ mean, deviation }) =>
    deviation > 0 || (constants === 0 && mean !== 0) ? 1 : NaN,
  );
  return {
    ...found,
    preconditioner,
    standardErrors: new Float64Array(m * responses).fill(NaN),
    get unscaledErrors() {
      return uncertainty().unscaledErrors;
    },
    get covarianceFactor() {
      return uncertainty().covarianceFactor;
    },
    get termFactor() {
      return uncertainty().termFactor;
    },
    get moments() {
      return uncertainty().moments;
    },
    hatFactor: null,
    sparse: null,
    nullVectors: new Float64Array(),
    ranges: probeRanges(design, counts),
    method: "qr",
    refined: true,
    counts,
    ridge: 0,
    parameters: n,
    constants,
    degreesOfFreedom: 0,
    residualSumOfSquares: rSquared.map(() => 0),
    residualStandardDeviation: rSquared.map(() => NaN),
    rSquared,
    unexplained: rSquared.map((share) => 1 - share),
  };
}

/** All the rows in the workspace. It lasts for one scope. */
class WideRows {
  /** The working columns and then the responses, without weights or rounding. */
  private readonly exact: DDPanel;
  private readonly roots: Panel;
  private readonly conversion: Conversion;

  constructor(
    private readonly preconditioner: Preconditioner,
    values: Float64Array,
    private readonly n: number,
  ) {
    const { design, equations, outputs, weightExponent } = preconditioner;
    this.conversion = new Conversion(preconditioner);
    this.exact = new DDPanel(Panel.reserve(2 * (design.unknowns + outputs.length), n));
    this.roots = Panel.allocate(1, n);
    scoped(() => {
      const given = Panel.from(values, n, values.length / n).transposed();
      const inputs = tabulate(given.count - outputs.length - 1, (k) => given.address(k));
      equations[0].evaluateDD(n, inputs, this.exact);
      outputs.forEach(({ scale, offset }, v) => {
        const y = given.address(inputs.length + v);
        this.exact.assignShifted(n, design.unknowns + v, y, scale, offset);
      });
      rootWeights(n, given.address(given.count - 1), 2 ** -weightExponent, this.roots.at);
    });
  }

  /** Columns are taken in order, so only as many are factored as it takes to keep one for each row. */
  rank(tolerance: number): Pick<Solution, "aliased" | "conditionNumber"> | null {
    const { preconditioner, n } = this;
    const m = preconditioner.design.unknowns;
    const leading = (unknowns: number): Rank => {
      const stages: Stages = {
        operations: (...names) =>
          preconditioner
            .operations(...names)
            .filter(({ target, source }) => Math.max(target, source) < unknowns),
      };
      return new QrFactor({ unknowns, responses: 0, members: 0 })
        .updated(n, this.whitened(unknowns, Math.max(n, TILE_ROWS)))
        .rank({ preconditioner: stages, tolerance, maxRank: n });
    };
    for (let width = n; ; width = Math.min(2 * width, m)) {
      const { aliased, condition } = scoped(() => leading(width));
      if (width - aliased.length === n) {
        return {
          aliased: [...aliased, ...tabulate(m - width, (k) => width + k)],
          conditionNumber: Math.max(1, condition),
        };
      }
      if (width === m) return null;
    }
  }

  /** It aims at the last digits, and returns null if its relative error is above `allowed`. */
  solve(allowed: number): Pick<Solution, "working" | "coefficients" | "errorEstimate"> | null {
    const { preconditioner, conversion, exact } = this;
    const { unknowns: m, responses } = preconditioner.design;
    const lq = this.factor(["cholesky", "qr"]);
    if (lq.condition === Infinity) return null;
    const x = DDPanel.allocate(responses, m);
    let errorEstimate = ROUNDOFF;
    for (let v = 0; v < responses; v++) {
      const error = this.shortest(lq, exact.slice(m + v, 1), x.slice(v, 1), ROUNDOFF, v);
      errorEstimate = Math.max(errorEstimate, error);
      if (!(errorEstimate <= allowed)) return null;
    }
    const terms = (v: number): Float64Array => conversion.convert(x, v, v).high.view(0);
    const coefficients = reportedCoefficients(preconditioner, terms);
    return { working: x.high.save(), coefficients, errorEstimate };
  }

  /** Refines x from zero to the shortest solution of Ax = y, until its relative error meets the goal or no longer falls. Returns that error. */
  private shortest(lq: Lq, y: DDPanel, x: DDPanel, goal: number, response?: number): number {
    const { n } = this;
    const columns = this.exact.slice(0, x.high.length);
    const roots = this.roots.save();
    return scoped(() => {
      const pull = DDPanel.allocate(1, x.high.length);
      // The residual is Ax − y, and z has its sign changed.
      const [residual, z, change] = tabulate(3, () => DDPanel.allocate(1, n));
      for (let previous = Infinity; ;) {
        residual.add(0, -1, y, 0);
        const misfit = roots.map((root, i) => -root * residual.high.get(0, i));
        const { multipliers, error } = lq.correct(x, misfit, pull, response);
        const relative = lq.relative(error, x, response);
        if (relative <= goal || !(error < previous / 2)) return relative;
        previous = error;
        change.assign(
          0,
          multipliers.map((value) => -value),
        );
        z.addWeighted(n, 0, this.roots.at, 1, change, 0);
        for (const sum of [residual, pull]) sum.fill(0, 0);
        residual.addCombination(n, columns, x);
        pull.addDots(n, columns, z, 106);
      }
    });
  }

  /** What `Lq.pseudoInverse` gives, for rows that are too near to dependent for it. Column i is the shortest solution for eᵢ. */
  private refinedInverse(lq: Lq): ReturnType<Lq["pseudoInverse"]> {
    const { conversion, roots, n } = this;
    const m = this.preconditioner.design.unknowns;
    const [inverse, terms] = tabulate(2, () => Panel.allocate(n, m));
    const [x, y] = [m, n].map((length) => DDPanel.allocate(1, length));
    for (let i = 0; i < n; i++) {
      for (const vector of [x, y]) vector.fill(0, 0);
      y.high.set(0, i, 1 / roots.get(0, i));
      this.shortest(lq, y, x, PROMISE);
      inverse.copy(i, x.high, 0);
      terms.copy(i, conversion.convert(x, 0).high, 0);
    }
    return { inverse, terms };
  }

  uncertainty(): Pick<Solution, "unscaledErrors" | "covarianceFactor" | "termFactor"> & {
    moments: Moments;
  } {
    const { preconditioner, n } = this;
    const { design, weightExponent } = preconditioner;
    const m = design.unknowns;
    const lq = this.factor(["qr"]);
    const { inverse, terms } =
      lq.condition <= MAX_CONDITION ? lq.pseudoInverse() : this.refinedInverse(lq);
    // A model is saved with these factors, and the pseudo-inverse itself would give back every row.
    const triangle = (columns: Panel): Float64Array =>
      new QrFactor({ unknowns: m, responses: 0, members: 0 }).updated(n, columns.transposed()).data;
    const covarianceFactor = triangle(inverse);
    const termFactor = this.conversion.operations.length > 0 ? triangle(terms) : undefined;
    const deviations = rowNorms(terms);
    const unscaledErrors = inCallersUnits(preconditioner, () => [deviations, -weightExponent]);
    const moments = zeroMoments(design);
    addMoments(moments, n, this.whitened(m + design.responses), m);
    return { covarianceFactor, termFactor, unscaledErrors: unscaledErrors.map(Math.abs), moments };
  }

  private factor(methods: readonly Method[]): Lq {
    const { preconditioner } = this;
    const columns = this.whitened(preconditioner.design.unknowns);
    return new Lq(this.conversion, reportedNorm(preconditioner), columns, methods);
  }

  /** The first so many columns, times the root weights. Updates are fastest at a tile's height. It allocates. */
  private whitened(count: number, height = this.n): Panel {
    const { exact, roots, n } = this;
    const columns = Panel.reserve(count, height);
    for (let k = 0; k < count; k++) multiply(n, exact.address(k), roots.at, columns.address(k));
    return columns;
  }
}
