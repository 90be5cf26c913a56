import { Cascade } from "../fold/cascade.js";
import { type Fold, FOLDS, merge } from "../fold/folds.js";
import { addFits, Triangle } from "../fold/triangle.js";
import type { Frame } from "../model/frame.js";
import type { Reader } from "../tiles/reader.js";
import { type Sink, Whitener } from "../tiles/whiten.js";
import { Panel } from "../wasm/panel.js";
import type { Pass, Visitor } from "./pass.js";

export interface Feeding {
  readonly frame: Frame;
  /**
   * Working coefficients for each response, whose fit is taken from it before folding. With a
   * rough solution as origin, sums of squares are about the size of the residual's own, and
   * subtracting them loses nothing.
   */
  readonly origin?: Float64Array | null;
  /** Whether the frame comes from a sample, so that an input which it takes to be constant may not be. */
  readonly sampled?: boolean;
}

/** Whitens each tile into a sink. Its state is whether the frame held for every row. */
export function feed(
  reader: Reader,
  { frame, origin, sampled }: Feeding,
  sink: Sink,
): Visitor<boolean> {
  const { unknowns, responses } = reader.model;
  const whitener = new Whitener(reader, frame);
  const origins = origin ? Panel.from(origin, responses, unknowns) : null;
  const fold = (rows: number, panel: Panel): void => {
    if (origins) addFits(rows, panel, origins, -1);
    sink(rows, panel);
  };
  let valid = true;
  return {
    visit(rows) {
      if (sampled) valid &&= whitener.constantsHold(rows);
      if (valid) whitener.emit(rows, fold);
    },
    finish: () => valid,
  };
}

export interface Factoring extends Feeding {
  readonly method: Fold["method"];
}

/** Reduces the whitened rows to the numbers of a triangle, or to null if a sampled frame did not hold. */
export const factorPass: Pass<Factoring, Float64Array | null> = {
  name: "factor",

  start(reader, args) {
    const { sink, close } = Cascade.empty(FOLDS[args.method], args.frame).open();
    const { visit, finish } = feed(reader, args, sink);
    return { visit, finish: () => (finish() ? close().total().data : null) };
  },

  merge: (first, second, { method, frame }) =>
    first &&
    second &&
    merge(FOLDS[method], triangleOf(frame, first), triangleOf(frame, second)).data,
};

export function triangleOf({ model }: Frame, data: Float64Array): Triangle {
  const { unknowns, responses, crossed } = model;
  return new Triangle({ unknowns, responses, crossed }, data);
}
