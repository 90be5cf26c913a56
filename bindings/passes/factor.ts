import { addProduct } from "../core/blas.js";
import type { Assembly } from "../core/elements.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import type { Preconditioner } from "../design/preconditioning/preconditioner.js";
import type { Factor, Method } from "../linalg/factor.js";
import { makeFactor } from "../linalg/make-factor.js";
import { PairwiseReduction, type Sink } from "../linalg/pairwise.js";
import type { SparseGram } from "../linalg/sparse/gram.js";
import type { Pass, Visitor } from "./pass.js";
import type { Reader } from "./tiles/reader.js";
import { SparseWhitener, Whitener } from "./tiles/whiten.js";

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

/**
 * Sums the products of sparse rows, for each part if there are several. Its state is their factors, or null
 * if the preconditioner did not hold.
 */
export function assemble(
  reader: Reader,
  { method, preconditioner, guess, sampled }: Factoring,
  parts?: Assembly["parts"],
): Visitor<SparseGram[] | null> {
  const { unknowns, responses } = reader.design;
  const empty = makeFactor(method, reader.design.shape) as SparseGram;
  const whitener = new SparseWhitener(reader, preconditioner);
  const { rows } = reader.batch.x;
  const assembly = empty.assembly(whitener.rows, rows, parts);
  const negated = guess?.map((value) => -value) ?? new Float64Array();
  const subtractions = tabulate(guess ? responses : 0, (v) =>
    whitener.rows.product(negated.subarray(v * unknowns, (v + 1) * unknowns)),
  );
  let valid = true;
  return {
    visit(rows) {
      if (sampled) valid &&= whitener.constantsHold(rows);
      if (!valid) return;
      whitener.fill(rows);
      subtractions.forEach((subtract, v) => subtract(rows, whitener.rows.responses.address(v)));
      assembly.add(rows);
    },
    finish: () => (valid ? assembly.finish(parts?.places).map((data) => empty.like(data)) : null),
  };
}

/** Takes the tiles into a reduction. Its state is null if the preconditioner did not hold. */
export function accumulate(
  reader: Reader,
  pairwise: PairwiseReduction<Preconditioner>,
  feeding: Feeding,
): Visitor<PairwiseReduction<Preconditioner> | null> {
  if (reader.design.shape.pattern) {
    const { visit, finish } = assemble(reader, { ...feeding, method: pairwise.leaf.method });
    return {
      visit,
      finish: () => finish()?.reduce((all, own) => all.include(own), pairwise) ?? null,
    };
  }
  const { sink, close } = pairwise.open();
  const { visit, finish } = feed(reader, feeding, sink);
  return { visit, finish: () => (finish() ? close() : null) };
}

/** Reduces the whitened rows to the numbers of a `Factor`, or to null if a sampled preconditioner did not hold. */
export const factorPass: Pass<Factoring, Float64Array | null> = {
  name: "factor",

  start(reader, args) {
    const empty = makeFactor(args.method, reader.design.shape);
    const { visit, finish } = accumulate(
      reader,
      new PairwiseReduction(empty, args.preconditioner),
      args,
    );
    return { visit, finish: () => finish()?.total().data ?? null };
  },

  merge(first, second, { method, preconditioner: { design } }) {
    const factorOf = (data: Float64Array): Factor => makeFactor(method, design.shape, data);
    return first && second && factorOf(first).merge(factorOf(second)).data;
  },
};
