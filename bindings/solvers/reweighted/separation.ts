// A likelihood has no maximum exactly when some combination of the terms is zero on some rows, and on all the others
// has the sign of the infinite η that would fit y. Newton's steps turn towards such a direction, but only slowly. So
// this takes one, makes it vanish exactly on the rows that it hardly moves, and checks the signs on the rest.

import { largestMagnitude } from "../../core/arrays.js";
import { DDPanel } from "../../core/dd-panel.js";
import { ROUNDOFF } from "../../core/error-model.js";
import { count, list, NumericalError } from "../../core/errors.js";
import { norm } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { define } from "../../design/formula/define.js";
import { INTERCEPT } from "../../design/bases/terms.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Task } from "../../passes/pass.js";
import type { Rule } from "../../passes/reweighting.js";
import { Conversion } from "../linear/conversion.js";
import type { Likelihood } from "./likelihood.js";
import type { Newton, Step } from "./newton.js";
import { sumsUnder } from "./stages.js";

/** A step changes η by more than this on a row that is on its way to infinity. */
const MOVING = 1e-3;

/**
 * Rows may go the wrong way by this share of what the others go the right way. Where it is all the rounding of terms
 * that cancel, they may go further.
 */
const [SLACK, ROUNDED_SLACK] = [1e-13, 1e-4];

/** How often a direction is projected, each time on the rows that it then fails to move. */
const ROUNDS = 4;

/** A penalty that does not hold every coefficient back. */
export interface PartialPenalty {
  /** The columns that neither it nor the data determine. */
  readonly aliased: readonly number[];
  /** Whether it lets the coefficients go to infinity in a direction. */
  isFree(direction: Float64Array): boolean;
}

interface Rules {
  /** Fits the step to itself on the rows that it hardly moves, and counts the others. */
  readonly project: Rule;
  /** Counts the rows that a direction moves the right way. It sums how far, and how far any go the wrong way. */
  readonly check: Rule;
}

const known = /* @__PURE__ */ new WeakMap<Likelihood, Rules>();

function rulesOf(likelihood: Likelihood): Rules {
  if (!known.has(likelihood)) {
    const own = define(likelihood.row, {
      resting: `side * fitted <= ${MOVING}`,
      weight: "w * resting",
      zero: "0 * fitted",
      moving: "1 - resting",
      travel: "moving * abs(fitted)",
      wrong: "(side * fitted <= 0) * abs(fitted)",
    });
    known.set(likelihood, {
      project: { weight: own.weight, response: own.zero, sums: [own.moving] },
      check: { sums: [own.moving, own.travel, own.wrong] },
    });
  }
  return known.get(likelihood) as Rules;
}

/** How far a direction moves η on a typical row through each column, and each absorbed effect. */
const partsOf = (direction: Float64Array, norms: ArrayLike<number>, m: number): Float64Array =>
  direction.map((own, k) => Math.abs(own) * (k < m ? norms[k] : 1));

/** The terms that have a part in a direction. */
function termsOf(
  preconditioner: Preconditioner,
  direction: Float64Array,
  aliased: readonly number[],
  norms: ArrayLike<number>,
): number[] {
  return scoped(() => {
    const conversion = new Conversion(preconditioner);
    const { unknowns: m } = preconditioner.design;
    const x = DDPanel.allocate(1, m);
    const parts = partsOf(direction, norms, m);
    const largest = largestMagnitude(parts);
    x.assign(
      0,
      parts.slice(0, m).map((own, k) => (own > 1e-8 * largest ? direction[k] : 0)),
    );
    const sizes = conversion.magnitudes(x, 0);
    const terms = conversion.convert(x, 0).high.view(0);
    return [...terms.keys()].filter(
      (k) => Math.abs(terms[k]) > 1e-8 * sizes[k] && !aliased.includes(k),
    );
  });
}

/**
 * Those that a step suggests, the likeliest first. It may hardly move rows whose x is small, and rows that have lost
 * all their weight not at all, but then the estimate has gone their way. The last is its largest part alone, magnified
 * so that it moves even the rows on which a B-spline has barely begun.
 */
function roughDirections({ next, stage }: Step): Float64Array[] {
  const change = next.map((own, k) => own - stage.estimate[k]);
  const largest = largestMagnitude(change);
  return [
    change,
    next.map((own) => own * MOVING),
    change.map((own) => own / MOVING ** 2),
    change.map((own) => (Math.abs(own) === largest ? own / SLACK : 0)),
  ];
}

/** The direction that a rough one becomes, and how many rows it moves. It is null if that is no way to infinity. */
function* purified(
  newton: Newton,
  likelihood: Likelihood,
  rough: Float64Array,
  norms: ArrayLike<number>,
  rows: number,
): Task<{ direction: Float64Array; moving: number } | null> {
  const { project, check } = rulesOf(likelihood);
  for (let round = 0; round < ROUNDS; round++) {
    const projected = yield* newton.step(newton.stage(rough, project));
    if (!projected || projected.sums[0] === 0) break;
    const direction = projected.next;
    const [moving, travel, wrong] = yield* sumsUnder(newton.stage(direction, check));
    if (moving === 0) break;
    const size = norm(partsOf(direction, norms, newton.preconditioner.design.unknowns));
    const isRounding = wrong <= 4 * ROUNDOFF * size * rows;
    if (wrong <= (isRounding ? ROUNDED_SLACK : SLACK) * travel) return { direction, moving };
    rough = direction.map((own) => own / MOVING);
  }
  return null;
}

/**
 * It throws if a step shows that there is no finite estimate.
 *
 * @param norms Of the working columns, before any rows lost their weight.
 */
export function* checkSeparation(
  newton: Newton,
  likelihood: Likelihood,
  step: Step,
  norms: ArrayLike<number>,
  penalty?: PartialPenalty,
): Task<void> {
  if (likelihood.definition.dispersed || step.stage.reference !== newton.preconditioner) return;
  const { observations } = step.reduction.counts;
  for (const rough of roughDirections(step)) {
    const found = yield* purified(newton, likelihood, rough, norms, observations);
    if (!found || (penalty && !penalty.isFree(found.direction))) continue;
    const { aliased } = penalty ?? step.reduction.rank;
    const terms = termsOf(newton.preconditioner, found.direction, aliased, norms);
    throw separated(newton.preconditioner, terms, found.moving);
  }
}

function separated({ design }: Preconditioner, all: number[], moving: number): NumericalError {
  const others = all.filter((k) => design.terms[k] !== INTERCEPT);
  const named = others.length > 0 ? others : all;
  const { absorb } = design.specification;
  const names = named.map((k) => design.terms[k]);
  if (absorb && names.length === 0) names.push(...absorb);
  return new NumericalError(
    `there is no finite estimate, because of separation${absorb ? " beside the absorbed effects" : ""}: ${list(names)} ` +
      `${names.length > 1 ? "together fit" : "fits"} ${count(moving, "row")} exactly, with coefficients that go to infinity. ` +
      "Remove such a term, merge its level with another, or leave out those rows.",
    named[0],
  );
}

/** A term that the first step kept and the last must drop has rows that have all gone on their way to infinity. */
export function checkTermsKept({ reduction: first }: Step, { reduction: last }: Step): void {
  if (last.rank.aliased.length <= first.rank.aliased.length) return;
  const lost = last.rank.aliased.find((k) => !first.rank.aliased.includes(k)) as number;
  throw new NumericalError(
    `no finite estimate was found, probably because of separation: ${list([last.preconditioner.design.terms[lost]])} ` +
      "is determined only by rows that are fitted exactly. Remove such a term, or leave out those rows.",
    lost,
  );
}
