// Whether two states are of one model, and how the columns of one map onto the other's.

import { spell } from "../basis/catalogue.js";
import { Shifted } from "../coordinates/shifted.js";
import type { Shape } from "../data/table.js";
import { count, list } from "../errors.js";
import type { Cascade } from "../fold/cascade.js";
import { reordering } from "../fold/folds.js";
import type { Triangle } from "../fold/triangle.js";
import { contradicts, fingerprint, type Range } from "../model/fingerprint.js";
import { Frame } from "../model/frame.js";
import type { Model, Specification } from "../model/model.js";
import type { Survey } from "../model/survey.js";
import { tabulate } from "../numbers.js";

export function differentModels(what: string, mine: string, theirs: string): RangeError {
  return new RangeError(
    `cannot merge different models: this one has ${what} ${mine}, the other ${theirs}`,
  );
}

export function checkSameSpecification(mine: Specification, theirs: Specification): void {
  const aspects = {
    "the basis": ({ basis }: Specification) => spell(basis.description),
    "the metric": ({ metric }: Specification) => (metric ? `[${metric.data.join(", ")}]` : "none"),
  };
  for (const [what, text] of Object.entries(aspects)) {
    if (text(mine) !== text(theirs)) throw differentModels(what, text(mine), text(theirs));
  }
}

export interface Alignment {
  /** Their survey, in the order of my columns. */
  survey(theirs: Survey): Survey;
  /** Their rows, in a frame of mine that suits them. */
  triangle(theirs: Cascade, frame: Frame): Triangle;
}

/** @param ranges Where to probe their callbacks. */
export function align(mine: Model, theirs: Model, ranges: readonly Range[]): Alignment {
  if (mine.coupled !== theirs.coupled) {
    throw differentModels(
      mine.specification.metric ? "ridge under its metric:" : "weightBlocks:",
      mine.coupled ? "yes" : "no",
      theirs.coupled ? "yes" : "no",
    );
  }
  // Callbacks, powers and metrics know their columns by position, so another order is another model.
  const xs = positions("x", shapeRead(mine), shapeRead(theirs), mine.direct);

  const ys = positions(
    "y",
    mine.layout.outputs,
    theirs.layout.outputs,
    !mine.coupled && !mine.crossed,
  );
  if (
    mine.specification.basis !== theirs.specification.basis &&
    contradicts(mine, fingerprint(theirs, ranges))
  ) {
    throw new RangeError("cannot merge different models: their callbacks give different values");
  }

  const { unknowns, responses } = mine;
  const lead = mine.direct ? unknowns - xs.length : unknowns;
  const terms = tabulate(unknowns, (k) => (k < lead ? k : lead + xs[k - lead]));
  const order = [...terms, ...tabulate(responses, (r) => unknowns + (mine.coupled ? 0 : ys[r]))];
  return {
    survey: ({ inputs, outputs }) => ({
      inputs: mine.direct ? [xs.map((k) => inputs[0][k])] : inputs,
      outputs: ys.map((k) => outputs[k]),
    }),
    triangle(cascade, frame) {
      // My frame, laid out in their order.
      const equations = frame.equations.map((own) =>
        mine.direct && own instanceof Shifted ? own.moved(terms) : own,
      );
      const outputs = frame.outputs.map((_, k) => frame.outputs[ys.indexOf(k)]);
      const triangle = cascade
        .moveTo(new Frame(theirs, equations, outputs, frame.weightExponent))
        .total();
      return order.every((from, k) => from === k)
        ? triangle
        : cascade.fold.recombine(triangle, reordering(order));
    },
  };
}

/** The columns of x that a model reads. */
function shapeRead({ layout: { predictors }, sources }: Model): Shape {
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
