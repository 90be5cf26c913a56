import { addProduct } from "../core/blas.js";
import { Panel } from "../core/panel.js";
import type { Preconditioner } from "../design/preconditioning/preconditioner.js";
import type { Factor, Method } from "../linalg/factor.js";
import { makeFactor } from "../linalg/gram-factor.js";
import { PairwiseReduction, type Sink } from "../linalg/pairwise.js";
import type { Pass, Visitor } from "./pass.js";
import type { Reader } from "./tiles/reader.js";
import { Whitener } from "./tiles/whiten.js";

export interface Feeding {
  readonly preconditioner: Preconditioner;
  /**
   * Working coefficients for each response, whose fit is taken from it before the update. With a
   * rough solution as guess, sums of squares are about the size of the residual's own, and
   * subtracting them loses nothing.
   */
  readonly guess?: Float64Array | null;
  /** Whether the preconditioner comes from a sample, so that an input which it takes to be constant may not be. */
  readonly sampled?: boolean;
}

/** Whitens each tile into a sink. Its state is whether the preconditioner held for every row. */
export function feed(
  reader: Reader,
  { preconditioner, guess, sampled }: Feeding,
  sink: Sink,
): Visitor<boolean> {
  const { unknowns, responses } = reader.design;
  const whitener = new Whitener(reader, preconditioner);
  const guesses = guess ? Panel.from(guess, responses, unknowns) : null;
  const subtract = (rows: number, panel: Panel): void => {
    if (guesses) addProduct(rows, panel, guesses, panel.slice(unknowns), -1);
    sink(rows, panel);
  };
  let valid = true;
  return {
    visit(rows) {
      if (sampled) valid &&= whitener.constantsHold(rows);
      if (valid) whitener.emit(rows, subtract);
    },
    finish: () => valid,
  };
}

export interface Factoring extends Feeding {
  readonly method: Method;
}

/** Reduces the whitened rows to the numbers of a `Factor`, or to null if a sampled preconditioner did not hold. */
export const factorPass: Pass<Factoring, Float64Array | null> = {
  name: "factor",

  start(reader, args) {
    const { method, preconditioner } = args;
    const empty = makeFactor(method, reader.design.shape);
    const { sink, close } = new PairwiseReduction(empty, preconditioner).open();
    const { visit, finish } = feed(reader, args, sink);
    return { visit, finish: () => (finish() ? close().total().data : null) };
  },

  merge(first, second, { method, preconditioner: { design } }) {
    const factorOf = (data: Float64Array): Factor => makeFactor(method, design.shape, data);
    return first && second && factorOf(first).merge(factorOf(second)).data;
  },
};
