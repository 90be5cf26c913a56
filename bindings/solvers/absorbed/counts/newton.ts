// Newton's step beside absorbed effects is the within fit to the working residuals. An estimate has the terms' working
// coefficients and then an effect for each level, so that halving, convergence and separation see them all.

import { gather, positionsWhere } from "../../../core/arrays.js";
import { NumericalError } from "../../../core/errors.js";
import { timesPowerOfTwo } from "../../../core/numbers.js";
import { allFinite, allPositive } from "../../../core/tile-ops.js";
import { scoped, view } from "../../../core/workspace.js";
import type { RowCounts } from "../../../design/counts.js";
import { define } from "../../../design/formula/define.js";
import { Effects } from "../../../design/preconditioning/effects.js";
import type { Pass, Task } from "../../../passes/pass.js";
import { type Reweighting, ROW, type Rule } from "../../../passes/reweighting.js";
import { Reader } from "../../../passes/tiles/reader.js";
import { estimates, type Strategy } from "../../linear/reduction.js";
import type { Likelihood } from "../../reweighted/likelihood.js";
import { lengthOf, measureStep, Newton, type Step } from "../../reweighted/newton.js";
import type { Prepared } from "../../reweighted/prepare.js";
import { askReweighted } from "../../reweighted/stages.js";
import { type Coded, offsetsOf } from "../cells.js";
import { Links } from "../links.js";
import { batchOf, type Rows } from "../observations.js";
import { connectedParts } from "../parts.js";
import { FAINT, type Projection } from "../projection.js";
import { Within } from "../within.js";
import { subset } from "./subset.js";

export interface AbsorbedStep extends Step {
  /** The effects on the working columns, as `Effects` has them. Those on the output are zero. */
  readonly table: Float64Array;
  readonly projection: Projection;
}

/** The most that a step's projection may leave of the effects, relative to what tells the columns apart. */
const LOOSEST = 1e-3;

const residualRules = /* @__PURE__ */ new WeakMap<Rule, Rule>();

/** With the fit taken from the response, a projection errs by a share of the step, and the next step corrects that. */
function lessFitted(rule: Rule): Rule {
  if (!residualRules.has(rule)) {
    const known = { fitted: ROW.fitted, whole: rule.response ?? ROW.y };
    const { response } = define(known, { response: "whole - fitted" });
    residualRules.set(rule, { ...rule, response });
  }
  return residualRules.get(rule) as Rule;
}

interface WorkingRows extends Rows {
  readonly weights: Float64Array;
}

/** Keeps the weights and responses that a stage gives. Its state is whether they are finite, and the weights positive. */
const recordingPass: Pass<{ into: WorkingRows }, [finite: boolean, positive: boolean]> = {
  name: "recording",
  start({ tile }, { into }) {
    let [finite, positive] = [true, true];
    return {
      visit(rows) {
        finite &&= allFinite(rows, tile.y) && allFinite(rows, tile.weights);
        positive &&= allPositive(rows, tile.weights.at);
        into.y[0].set(tile.y.view(0, rows), tile.start);
        into.weights.set(tile.weights.view(0, rows), tile.start);
      },
      finish: () => [finite, positive],
    };
  },
  merge: (a, b) => [a[0] && b[0], a[1] && b[1]],
};

/** Its tasks must run on this thread, on the rows that it was given. */
export class AbsorbedNewton extends Newton {
  readonly links: Links;
  private readonly working: WorkingRows;
  private readonly sizes: readonly number[];
  private latest: AbsorbedStep | null = null;

  constructor(
    prepared: Prepared,
    strategy: Strategy,
    private readonly likelihood: Likelihood,
    rows: Rows,
  ) {
    super(prepared, strategy);
    const { length: n } = rows.y[0];
    this.links = new Links(rows.factors);
    this.sizes = rows.factors.map(({ size }) => size);
    this.working = {
      ...rows,
      y: [new Float64Array(n)],
      weights: new Float64Array(n),
      offsets: null,
    };
  }

  /** What the estimate lacks is zero. */
  override stage(given: Float64Array, rule: Rule, scalars?: readonly number[]): Reweighting {
    const m = this.preconditioner.design.unknowns;
    const estimate = new Float64Array(this.sizes.reduce((sum, size) => sum + size, m));
    estimate.set(given);
    const effects = offsetsOf(this.sizes).map((offset) => m + offset);
    return { ...super.stage(estimate, rule, scalars), effects };
  }

  override *step(stage: Reweighting): Task<AbsorbedStep | null> {
    const residuals = { ...stage, rule: lessFitted(stage.rule) };
    const { state, counts } = yield* askReweighted(residuals, recordingPass, {
      into: this.working,
    });
    const [sums, [finite, positive]] = state;
    if (!finite || Number.isNaN(sums[0])) return null;
    const slack = this.slackFor(stage.rule);
    try {
      return (this.latest = scoped(() =>
        this.fit(this.within(positive, slack), stage, sums, counts, slack),
      ));
    } catch (error) {
      // A step that overshoots may leave weights too unequal for any projection. A shorter one will not.
      if (slack > 0 && error instanceof NumericalError) return null;
      throw error;
    }
  }

  /** The effects already centre the columns under the working weights. */
  // eslint-disable-next-line require-yield
  protected override *recentred(step: Step): Task<Step> {
    return step;
  }

  /** The effects on the working columns, and on the working response where a step leads. It allocates. */
  effectsAfter({ table, next }: AbsorbedStep): Effects {
    const m = this.preconditioner.design.unknowns;
    const effects = new Effects(this.sizes, offsetsOf(this.sizes), m + 1);
    const own = view(effects.table, table.length);
    own.set(table);
    for (let level = 0, row = 0; level < effects.levels; level++, row += effects.width)
      own[row + m] = next[m + level] + combination(table, row, next, m);
    return effects;
  }

  /**
   * The forcing term of an inexact Newton method. If the last step moved η by about s, this one moves it by s² and
   * leaves s⁴, so its projection may err by a share s². But only an exact one can tell a dependent column.
   */
  private slackFor(rule: Rule): number {
    if (rule !== this.likelihood.newton || !this.latest) return 0;
    const { length, reduction, projection } = this.latest;
    const { aliased, inverseNorm } = reduction.rank;
    const mass = timesPowerOfTwo(Math.sqrt(projection.weight), this.preconditioner.weightExponent);
    return aliased.length > 0
      ? 0
      : Math.min(LOOSEST / Math.max(inverseNorm, 1), (length / mass) ** 2 / 16);
  }

  /** A row without weight links no levels. Each level keeps some, since a positive count always has weight. */
  private within(positive: boolean, slack: number): Within {
    const { preconditioner, working } = this;
    const { weights } = working;
    const rows = positive
      ? working
      : subset(
          working,
          positionsWhere(weights.length, (i) => weights[i] > 0),
        );
    const links = positive ? this.links : new Links(rows.factors);
    const reader = new Reader(preconditioner.design, batchOf(rows));
    const within = new Within(reader, preconditioner, links, rows.weights, this.latest?.table);
    within.projection.faint &&=
      slack === 0 && needsFaintLinks(rows.factors, rows.weights as Float64Array);
    return within;
  }

  private fit(
    within: Within,
    stage: Reweighting,
    sums: Float64Array,
    counts: RowCounts,
    slack: number,
  ): AbsorbedStep {
    const { strategy } = this;
    const { design, outputs } = this.preconditioner;
    const m = design.unknowns;
    const found =
      slack > 0 ? within.sketch(strategy, counts, slack) : within.reduce(strategy, counts);
    const reduction = { ...found, guess: stage.estimate.slice(0, m) };
    const [{ x, correction, residual }] = estimates(reduction);

    const { effects, projection, fitted } = within;
    const table = view(effects.table, effects.levels * effects.width).slice();
    const next = stage.estimate.slice();
    next.set(x);
    // A mean is rounded as if η were at least 1.
    let squares = projection.weight * outputs[0].scale ** 2;
    for (let level = 0, row = 0; level < effects.levels; level++, row += effects.width) {
      next[m + level] += table[row + m] - combination(table, row, correction, m);
      table[row + m] = 0;
      squares += projection.totals[level] * next[m + level] ** 2;
    }

    const length = Math.hypot(fitted[m], lengthOf(reduction, correction));
    const sizes = measureStep(reduction, { x, correction, residual }, length, Math.sqrt(squares));
    return { stage, sums, reduction, next, ...sizes, table, projection };
  }
}

/**
 * Means often span many orders of magnitude, but a faint row hides nothing from the diagonal where heavier ones link
 * the same levels. Of two factors, only the smaller one's count, since the other is eliminated exactly.
 */
function needsFaintLinks(factors: readonly Coded[], weights: Float64Array): boolean {
  if (factors.length !== 2) return true;
  const [a, b] = [...factors].sort((a, b) => b.size - a.size);
  const least = FAINT * weights.reduce((sum, weight) => sum + weight);
  const heavy = positionsWhere(weights.length, (i) => weights[i] >= least);
  const [first, second] = [a, b].map(({ codes, size }) => ({ codes: gather(codes, heavy), size }));
  return connectedParts(first, second).count > connectedParts(a, b).count;
}

/** The effects on m columns, in the table's row that starts there, times their coefficients. */
function combination(table: Float64Array, row: number, x: Float64Array, m: number): number {
  let sum = 0;
  for (let k = 0; k < m; k++) sum += table[row + k] * x[k];
  return sum;
}
