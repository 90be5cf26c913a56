// Whether two states are of one model, and how the columns of one map onto the other's.

import { count, list } from "../../core/errors.js";
import { tabulate } from "../../core/numbers.js";
import type { Shape } from "../../data/table.js";
import { spell } from "../../design/bases/catalogue.js";
import type { RowCounts } from "../../design/counts.js";
import type { Design, Specification } from "../../design/design.js";
import { contradicts, fingerprint, probeRanges } from "../../design/fingerprint.js";
import type { DataStatistics } from "../../design/preconditioning/data-statistics.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { Shifted } from "../../design/preconditioning/shifted.js";
import { reordering } from "../../linalg/column-operations.js";
import type { Factor } from "../../linalg/factor.js";
import type { PairwiseReduction } from "../../linalg/pairwise.js";

function differentModels(what: string, mine: string, theirs: string): RangeError {
  return new RangeError(
    `cannot merge different models: this one has ${what} ${mine}, the other ${theirs}`,
  );
}

/** Refuses to merge two things that differ in some aspect, which is compared as its text. */
export function checkSame<T>(what: string, mine: T, theirs: T, text: (own: T) => string): void {
  if (text(mine) !== text(theirs)) throw differentModels(what, text(mine), text(theirs));
}

export function checkSameSpecification(mine: Specification, theirs: Specification): void {
  checkSame("the basis", mine.basis.description, theirs.basis.description, spell);
  checkSame("the metric", mine.metric, theirs.metric, (own) =>
    own ? `[${own.data.join(", ")}]` : "none",
  );
}

export interface Alignment {
  /** Their statistics, in the order of my columns. */
  statistics(theirs: DataStatistics): DataStatistics;
  /** The factor of their rows, in my order and under a preconditioner of mine that suits them. */
  factor(theirs: PairwiseReduction<Preconditioner>, preconditioner: Preconditioner): Factor;
}

/** @param counts Those of all the rows, which say where to probe any callbacks. */
export function align(mine: Design, theirs: Design, counts: RowCounts): Alignment {
  const { coupling, specification } = mine;
  const cause = specification.metric ? "ridge under its metric:" : "weightBlocks:";
  checkSame(cause, coupling, theirs.coupling, ({ kind }) => (kind === "stacked" ? "yes" : "no"));
  // Callbacks, powers and metrics know their columns by position, so another order is another model.
  const movable = mine.identity && coupling.kind !== "stacked";
  const xs = positions("x", shapeRead(mine), shapeRead(theirs), movable);
  const separate = coupling.kind === "separate";
  const ys = positions("y", mine.layout.outputs, theirs.layout.outputs, separate);
  if (
    specification.basis !== theirs.specification.basis &&
    contradicts(mine, fingerprint(theirs, probeRanges(theirs, counts)))
  ) {
    throw new RangeError("cannot merge different models: their callbacks give different values");
  }

  const { unknowns, responses } = mine;
  const lead = movable ? unknowns - xs.length : unknowns;
  const terms = tabulate(unknowns, (k) => (k < lead ? k : lead + xs[k - lead]));
  const order = [...terms, ...tabulate(responses, (r) => unknowns + coupling.responseOf(ys[r]))];
  return {
    statistics: ({ inputs, outputs }) => ({
      inputs: movable ? [xs.map((k) => inputs[0][k])] : inputs,
      outputs: ys.map((k) => outputs[k]),
    }),
    factor(pairwise, preconditioner) {
      // My preconditioner, laid out in their order.
      const equations = preconditioner.equations.map((own) =>
        movable && own instanceof Shifted ? own.moved(terms) : own,
      );
      const outputs = preconditioner.outputs.map((_, k) => preconditioner.outputs[ys.indexOf(k)]);
      const factor = pairwise
        .moveTo(new Preconditioner(theirs, equations, outputs, preconditioner.weightExponent))
        .total();
      return order.every((from, k) => from === k)
        ? factor
        : factor.recombine(reordering(order), mine.shape);
    },
  };
}

/** The columns of x that a design reads. */
function shapeRead({ layout: { predictors }, sources }: Design): Shape {
  const { names } = predictors;
  return { cols: sources.length, names: names && sources.map(({ column }) => names[column]) };
}

/** Where each of my columns lies among theirs. */
function positions(name: string, mine: Shape, theirs: Shape, movable: boolean): number[] {
  const found = tabulate(mine.cols, (k) =>
    !mine.names || theirs.names?.[k] === mine.names[k]
      ? k
      : (theirs.names?.indexOf(mine.names[k]) ?? -1),
  );
  const same = mine.cols === theirs.cols && !mine.names === !theirs.names && !found.includes(-1);
  if (same && (movable || found.every((position, k) => position === k))) return found;
  const text = ({ cols, names }: Shape): string =>
    names ? list(names) : count(cols, "unnamed column");
  const advice = same ? ". This model needs them in the same order." : "";
  throw differentModels(`in ${name}`, text(mine), text(theirs) + advice);
}
