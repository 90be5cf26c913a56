// The stage that makes any loss or likelihood a least-squares problem: from an estimate's fitted values, it gives
// each row a working weight and a working response.

import { dot, multiply, rowProducts, shift, type Vector } from "../core/blas.js";
import { show } from "../core/errors.js";
import { equals, type Expression, input, number, reduce } from "../core/expression/expression.js";
import { Tape } from "../core/expression/tape.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { stirlingRemainder } from "../core/stirling.js";
import { findRange, rootWeights } from "../core/tile-ops.js";
import { heap } from "../core/workspace.js";
import type { Preconditioner } from "../design/preconditioning/preconditioner.js";
import { add, type Pass } from "./pass.js";
import { FittedValues } from "./tiles/fitted-values.js";
import type { Reader } from "./tiles/reader.js";

const [Y, FITTED, WEIGHT, OFFSET, DISTANCE] = [0, 1, 2, 3, 4];
export const FIRST_SCALAR = 5;

/** What a rule may read of a row, in the caller's units. */
export const ROW = {
  y: /* @__PURE__ */ input(Y),
  fitted: /* @__PURE__ */ input(FITTED),
  /** The caller's weight. */
  w: /* @__PURE__ */ input(WEIGHT),
  /** The last of the batch's extras. */
  offset: /* @__PURE__ */ input(OFFSET),
  /** For stacked outputs, √(rᵀWr). */
  distance: /* @__PURE__ */ input(DISTANCE),
};

/** One of the numbers that come with an estimate. */
export const scalar = (k: number): Expression => input(FIRST_SCALAR + k);

/** It is plain data, and so goes to workers as it is. What it leaves out stays as it was. */
export interface Rule {
  readonly weight?: Expression;
  /** Of the first output. */
  readonly response?: Expression;
  /** Each is summed over the rows. */
  readonly sums?: readonly Expression[];
  /** Pairs (c, n), for one more sum: that of c times the `stirlingRemainder` of n. */
  readonly factorials?: readonly (readonly [Expression, Expression])[];
  /** A y outside this is refused. */
  readonly range?: { readonly low: number; readonly high: number; readonly expectation: string };
}

export interface Reweighting {
  /** That of the estimate. A later pass may have another. */
  readonly reference: Preconditioner;
  readonly estimate: Float64Array;
  /** If it goes on with absorbed effects, where those of each factor start. */
  readonly effects?: readonly number[];
  readonly rule: Rule;
  readonly scalars?: readonly number[];
}

const tapes = /* @__PURE__ */ new WeakMap<Rule, Tape[]>();

function outputsOf({ weight, response, sums = [], factorials = [] }: Rule): Expression[] {
  return [...sums, ...factorials.flat(), weight, response].filter((own) => own !== undefined);
}

/** The same for a weight of 1, with the roots of it and the products with it left out. */
function unweighted(outputs: readonly Expression[]): Expression[] {
  const isOne = (e: Expression): boolean => equals(e, 1);
  return reduce<Expression>(outputs, (node, args) => {
    if (!("args" in node)) return node.op === "input" && node.index === WEIGHT ? number(1) : node;
    const idle = ["sqrt", "multiply", "strongProduct"].includes(node.op) && args.some(isOne);
    return idle ? (args.find((own) => !isOne(own)) ?? args[0]) : { op: node.op, args };
  });
}

function tapeOf(rule: Rule, weighted: boolean): Tape {
  if (!tapes.has(rule)) tapes.set(rule, []);
  return ((tapes.get(rule) as Tape[])[Number(weighted)] ??= new Tape(
    weighted ? outputsOf(rule) : unweighted(outputsOf(rule)),
    FIRST_SCALAR,
  ));
}

const NONE = /* @__PURE__ */ new Float64Array();

function fittedValuesOf(reader: Reader, { reference, estimate }: Reweighting): FittedValues {
  const { unknowns: m } = reader.design;
  return FittedValues.of(reader, {
    preconditioner: reference,
    working: estimate.length > m ? estimate.subarray(0, m) : estimate,
    coefficients: NONE,
    varianceFactor: NONE,
    selectedInverse: reader.design.storage === "sparse" ? NONE : null,
    nullVectors: NONE,
  });
}

/** The absorbed factors are the last inputs. */
function addEffects(
  { tile, inputs }: Reader,
  { reference, estimate, effects = [] }: Reweighting,
  fitted: Vector,
): void {
  const unit = 1 / reference.outputs[0].scale;
  effects.forEach((start, f) => {
    const [memory, codes, to] = [
      heap,
      inputs[0][inputs[0].length - effects.length + f] >>> 3,
      fitted >>> 3,
    ];
    for (let i = 0, { rows } = tile; i < rows; i++)
      memory[to + i] += unit * estimate[start + (memory[codes + i] | 0)];
  });
}

/** Returns a function that writes √(w·rᵀGr) from the residuals r, which it destroys. */
function measurer({ blocks, tile }: Reader, scale: number, out: Vector): (r: Panel) => void {
  const q = tile.y.count;
  const mixed = Panel.allocate(q, tile.height);
  return (r) => {
    const { rows } = tile;
    for (let k = 0; k < q; k++) {
      blocks?.mask(k, r.slice(k, 1));
      shift(rows, r.address(k), scale, 0, r.address(k));
    }
    for (let k = 0; blocks && k < q; k++)
      rowProducts(rows, blocks.factors.every(q, k, q), r, mixed.address(k));
    rowProducts(rows, mixed, mixed, out);
    multiply(rows, out, tile.weights.at, out);
    rootWeights(rows, out, 1 / scale, out);
  };
}

export function checkRange(
  { tile, batch }: Reader,
  { low, high, expectation }: Required<Rule>["range"],
): void {
  const [least, greatest] = findRange(tile.rows, tile.y.at);
  if (least >= low && greatest <= high) return;
  const i = tile.y.view(0, tile.rows).findIndex((value) => value < low || value > high);
  throw new RangeError(
    `${batch.y?.label(tile.position(i), 0)} must be ${expectation}, got ${show(tile.y.get(0, i))}`,
  );
}

function sumRemainders(rows: number, factors: Vector, counts: Vector): number {
  let sum = 0;
  for (let i = 0, memory = heap, [c, n] = [factors >>> 3, counts >>> 3]; i < rows; i++)
    sum += memory[c + i] * stirlingRemainder(memory[n + i]);
  return sum;
}

/** Its state is the rule's sums. */
export const reweightingPass: Pass<Reweighting, Float64Array> = {
  name: "reweighting",

  start(reader, args) {
    const { tile } = reader;
    const { rule, scalars, reference } = args;
    const { sums: { length: summed } = [], factorials = [] } = rule;
    const tape = tapeOf(rule, reader.weighted);
    const reads = (index: number): boolean => tape.inputs.includes(index);
    const fitted = reads(FITTED) || reads(DISTANCE) ? fittedValuesOf(reader, args) : null;
    const own = Panel.allocate(2 + outputsOf(rule).length, tile.height);
    const [ones, distances, out] = [own.slice(0, 1).fill(1).at, own.address(1), own.slice(2)];
    const measure = reads(DISTANCE) && measurer(reader, reference.outputs[0].scale, distances);
    const offsets = tile.extras.address(tile.extras.count - 1);
    const program = tape.load(
      tile.height,
      [tile.y.at, fitted?.values.at ?? 0, tile.weights.at, offsets, distances],
      tabulate(out.count, (k) => out.address(k)),
    );
    const weights = rule.weight && reader.ownWeights();
    const sums = new Float64Array(summed + Math.min(factorials.length, 1));
    return {
      visit(rows) {
        if (rule.range) checkRange(reader, rule.range);
        if (fitted) addEffects(reader, args, fitted.compute(rows).at);
        if (fitted && measure) measure(fitted.residuals(rows));
        program(rows, scalars);
        let k = 0;
        for (; k < summed; k++) sums[k] += dot(rows, out.address(k), ones);
        for (; k < summed + 2 * factorials.length; k += 2)
          sums[summed] += sumRemainders(rows, out.address(k), out.address(k + 1));
        weights?.copy(0, out, k++);
        if (rule.response) tile.y.copy(0, out, k);
      },
      finish: () => sums,
    };
  },

  merge: add,
};
