// A family's formulas as the rules of its passes.

import { number } from "../../core/expression/expression.js";
import { Tape } from "../../core/expression/tape.js";
import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import { define, type Definitions } from "../../design/formula/define.js";
import { FIRST_SCALAR, ROW, type Rule, scalar } from "../../passes/reweighting.js";
import type { CriterionDescription } from "./criterion.js";
import type { LinkDefinition } from "./families/links.js";
import type { Step } from "./newton.js";

export interface FamilyDefinition {
  readonly description: CriterionDescription;
  readonly range: NonNullable<Rule["range"]>;
  /** Whether the dispersion is estimated. Otherwise it is 1. */
  readonly dispersed: boolean;
  /** Whether the link is the canonical one, so that `curvature` is `information`. */
  readonly canonical: boolean;
  /** Roughly η for a mean `mu`, and a mean to start from, given `y`, its weight `w` and a `typical` y. */
  readonly link: string;
  readonly start: string;
  /** The link as inference needs it. */
  readonly exactLink: LinkDefinition;
  /**
   * In `y`, `w` and `eta`, for a weight of 1. Among them must be:
   *
   * - `mean`, and the `variance` of y over the dispersion.
   * - `objective`: minus the log-likelihood, but for a function of y. It must be linear in y.
   * - Its derivatives in η: minus the `score`, and `curvature`, whose expectation is `information`.
   * - `deviance`, and the `unit` of η, which is 1 unless it depends on that of y.
   * - `side`: the sign of the infinite η that would fit y exactly, or 0 if a finite one does.
   * - `extra`, whose weighted sum `logLikelihood` is given.
   */
  readonly formulas: Readonly<Record<string, string>>;
  /** See `Rule`. */
  readonly factorials: readonly (readonly [factor: string, count: string])[];
  logLikelihood(totals: Totals, weight: number): number;
}

/** Weighted sums over the rows. Those from `deviance` on are known only to the last pass. */
export interface Totals {
  readonly objective: number;
  /** Pearson's χ² if the dispersion is estimated, and otherwise the sum of the working weights. */
  readonly pearson: number;
  /** Whether every y is at an end of its range. The saturated likelihood is then 1. */
  readonly extreme: boolean;
  readonly deviance: number;
  readonly y: number;
  readonly extra: number;
  readonly factorials: number;
}

/**
 * A row far on the wrong side has a score but next to no curvature, and their ratio would swamp the other rows in a
 * factor. So its weight is at least this share of its score, which leaves its part in the gradient as it is.
 */
const FLOOR = 1e-11;

/** A row far on the right side has neither. Its weight stops short of the subnormal numbers, whose reciprocals overflow. */
const LEAST = 1e-290;

export class Likelihood {
  /** The formulas on a pass's rows. */
  readonly row: Definitions;
  /** The rule of Newton's steps, and that of Fisher's, whose factor gives the covariance. */
  readonly newton: Rule;
  readonly fisher: Rule;
  /** The rule that needs no estimate, but as its scalar a `typical` y. Its sum is that of y. */
  readonly start: Rule;
  /** Fisher's with all the sums: in general, and where y is `extreme`. */
  private readonly finals: readonly Rule[];
  private readonly atMean: Tape;

  constructor(
    readonly definition: FamilyDefinition,
    readonly offset: boolean,
  ) {
    const { range, link, start, factorials, canonical, dispersed } = definition;
    this.row = this.at({ eta: offset ? "fitted + offset" : "fitted" });
    const own = define(this.row, {
      ...working("curvature"),
      weighted: "w * objective",
      pearson: "w * ((y - mean) / mean)^2",
      interior: "1 - side * side",
    });
    const sums = [own.weighted, dispersed ? own.pearson : own.weight, own.interior];
    this.newton = { weight: own.weight, response: own.response, sums, range };

    const last = define(this.row, {
      ...working(canonical ? "curvature" : "information"),
      sumOfY: "w * y",
      weightedDeviance: "w * deviance",
      weightedExtra: "w * extra",
      ...Object.fromEntries(factorials.flat().map((text, k) => [`f${k}`, text])),
    });
    this.fisher = { weight: last.weight, response: last.response };
    this.finals = [
      {
        ...this.fisher,
        sums: [...sums, last.sumOfY, last.weightedDeviance, last.weightedExtra],
        factorials: factorials.map((_, k) => [last[`f${2 * k}`], last[`f${2 * k + 1}`]] as const),
      },
      { ...this.fisher, sums: [...sums, last.sumOfY] },
    ];

    const first = define(this.at({ mu: start, eta: link }, { ...ROW, typical: scalar(0) }), {
      fitted: offset ? "eta - offset" : "eta",
      ...working("information"),
      sumOfY: "w * y",
    });
    this.start = { weight: first.weight, response: first.response, sums: [first.sumOfY], range };

    const given = {
      y: scalar(0),
      typical: scalar(0),
      w: number(1),
      offset: number(0),
      fitted: scalar(1),
    };
    const best = this.at({ mu: "y", eta: link }, given);
    const level = this.at({ eta: "fitted" }, given);
    const near = this.at({ mu: start, eta: link }, given);
    this.atMean = new Tape(
      [best.eta, level.objective, near.unit, near.information, level.deviance],
      FIRST_SCALAR,
    );
  }

  /** The family's formulas, after some that say what η is. */
  at(eta: Readonly<Record<string, string>>, known: Definitions = ROW): Definitions {
    return define(known, { ...eta, ...this.definition.formulas });
  }

  final({ extreme }: Totals): Rule {
    return this.finals[Number(extreme)];
  }

  isFinal(rule: Rule): boolean {
    return this.finals.includes(rule);
  }

  totalsOf({ sums }: Step): Totals {
    const [objective, pearson, interior, y, deviance = 2 * objective, extra = 0, factorials = 0] =
      sums;
    return {
      objective,
      pearson,
      extreme: interior === 0,
      deviance: Math.max(deviance, 0),
      y,
      extra,
      factorials,
    };
  }

  private evaluate(y: number, eta = 0): Float64Array {
    return scoped(() => {
      const out = Panel.reserve(5, 1);
      this.atMean.load(
        1,
        [],
        tabulate(5, (k) => out.address(k)),
      )(1, [y, eta]);
      return out.save();
    });
  }

  linkOf(mean: number): number {
    return this.evaluate(mean)[0];
  }

  /** The objective at some η, or else at the best. */
  objectiveAt(y: number, eta?: number): number {
    const [, objective, , , deviance] = this.evaluate(y, eta ?? this.linkOf(y));
    return eta === undefined ? objective - deviance / 2 : objective;
  }

  /** The sizes of η and of the working weights, where y is about its mean. */
  typical(mean: number): { unit: number; weight: number } {
    const [, , unit, information] = this.evaluate(mean);
    const weight = information > 0 && information < Infinity ? information : 1;
    return { unit: unit > 0 && unit < Infinity ? unit : 1, weight };
  }
}

function working(curvature: string): Record<string, string> {
  return {
    floored: `pmax(pmax(${curvature}, ${LEAST}), ${FLOOR} * abs(score) / unit)`,
    weight: "w * floored",
    response: "fitted + score * (1 / floored)",
  };
}
