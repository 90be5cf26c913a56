// Curves that are the caller's code.

import type { Vector } from "../../core/blas.js";
import { checkFunction, checkOptions } from "../../core/checks.js";
import { ROUNDOFF } from "../../core/error-model.js";
import { count, show } from "../../core/errors.js";
import { tabulate } from "../../core/numbers.js";
import type { Panel } from "../../core/panel.js";
import { heap, view } from "../../core/workspace.js";
import { isList } from "../../data/table.js";
import type { Basis } from "../bases/basis.js";
import { checkWritten } from "../bases/rows.js";
import type { Inputs } from "../preconditioning/working-basis.js";
import {
  type Box,
  type Calibration,
  type Curve,
  curveBasis,
  type Evaluator,
  type Place,
} from "./curve.js";
import { calibrator, DIFFERENCE_ERROR, differences } from "./differences.js";
import { type ModelOn, Neighbourhood } from "./neighbourhood.js";

export type Parameters<Name extends string = string> = Readonly<Record<Name, number>>;

/** The value at a row of x, or one for each output. The row is reused: do not keep or change it. */
export type RowModel<Name extends string = string> = (
  row: Float64Array,
  parameters: Parameters<Name>,
) => number | ArrayLike<number>;

/** Its derivatives by name, or in the order of `start`. For several outputs, a list of those. */
export type RowJacobian<Name extends string = string> = (
  row: Float64Array,
  parameters: Parameters<Name>,
) => Gradient<Name> | readonly Gradient<Name>[];

type Gradient<Name extends string> = Parameters<Name> | ArrayLike<number>;

/** A model that is computed for many rows at once. All arrays are equally long, and `out` is zeroed. */
export interface TileModel<Name extends string = string> {
  /** Sets `out[output][i]` from `x[predictor][i]`. */
  readonly evaluate: TileFunction<Name>;
  /** Sets `out[output·p + k][i]` to the derivative in parameter k of p. */
  readonly jacobian?: TileFunction<Name>;
}

type TileFunction<Name extends string = string> = (
  x: readonly Float64Array[],
  parameters: Parameters<Name>,
  out: readonly Float64Array[],
) => void;

function byTiles(model: TileFunction): TileFunction {
  return (x, parameters, out) => {
    for (const column of out) column.fill(0);
    checkWritten(model(x, parameters, out), out);
  };
}

function byRows(model: RowModel): TileFunction {
  return (x, parameters, out) => {
    const first = out[0];
    const leading = x[0];
    const width = x.length;
    const single = out.length === 1;
    const row = new Float64Array(width);
    // All the time goes here. With one predictor, taking it out of the inner loop saves a quarter.
    for (let i = 0, rows = first.length; i < rows; i++) {
      if (width > 0) row[0] = leading[i];
      for (let k = 1; k < width; k++) row[k] = x[k][i];
      const value: unknown = model(row, parameters);
      if (typeof value === "number" && single) first[i] = value;
      else if (!isList(value) || value.length !== out.length)
        refuse("model", out.length, value, row);
      else for (let k = 0; k < out.length; k++) out[k][i] = checked("model", value[k], row);
    }
  };
}

function jacobianByRows(jacobian: RowJacobian, names: readonly string[], q: number): TileFunction {
  const p = names.length;
  return (x, parameters, out) => {
    const row = new Float64Array(x.length);
    // Through `eachRow`, which every callback shares, the call could not be inlined.
    for (let i = 0, rows = out[0].length; i < rows; i++) {
      for (let k = 0; k < x.length; k++) row[k] = x[k][i];
      const all: unknown = jacobian(row, parameters);
      for (let output = 0; output < q; output++) {
        const own = (q > 1 ? (all as unknown[] | undefined)?.[output] : all) as never;
        const listed = isList(own);
        if (typeof own !== "object" || !own || (listed && (own as unknown[]).length !== p))
          refuse("jacobian", p, own, row);
        for (let k = 0; k < p; k++) {
          const value: unknown = listed ? own[k] : own[names[k]];
          out[output * p + k][i] = checked("jacobian", value, row);
        }
      }
    }
  };
}

function checked(name: string, value: unknown, row: Float64Array): number {
  if (typeof value === "number") return value;
  throw new TypeError(`${name} must give numbers, got ${show(value)} for [${row.join(", ")}]`);
}

function refuse(name: string, size: number, value: unknown, row: Float64Array): never {
  const hint =
    typeof value === "string" ? ". Its first argument is a row: write ([x], …) => …" : "";
  throw new TypeError(
    `${name} must return ${count(size, "number")}, got ${show(value)} for [${row.join(", ")}]${hint}`,
  );
}

class Code implements Curve {
  readonly precision: number;
  private readonly f: ModelOn;
  private readonly jacobian?: ModelOn;
  /** Outputs are asked for in order, and the first call finds them all. */
  private values: Float64Array = new Float64Array();
  private near?: Neighbourhood;

  constructor(
    { evaluate, jacobian }: TileModel,
    private readonly names: readonly string[],
    private readonly outputs: number,
  ) {
    const blank = Object.fromEntries(names.map((name) => [name, NaN]));
    const call =
      (own: TileFunction, width: number): ModelOn =>
      (x, rows) => {
        const all = new Float64Array(width * rows);
        const out = tabulate(width, (k) => all.subarray(k * rows, (k + 1) * rows));
        return (θ) => {
          const parameters = { ...blank };
          for (let k = 0; k < names.length; k++) parameters[names[k]] = θ[k];
          own(x, parameters, out);
          return all;
        };
      };
    this.f = call(evaluate, outputs);
    this.jacobian = jacobian && call(jacobian, outputs * names.length);
    this.precision = jacobian ? ROUNDOFF : DIFFERENCE_ERROR;
  }

  load(
    output: number,
    inputs: Inputs,
    values: Vector,
    jacobian: Panel,
    fixed: readonly number[] = [],
  ): Evaluator {
    const p = this.names.length;
    return (rows, { parameters, offsets = [] }) => {
      const x = inputs.map((at) => view(at, rows));
      const near = output === 0 ? this.around(x, rows, parameters) : (this.near as Neighbourhood);
      const claimed = near.claim();
      const write = (to: Vector, from: Float64Array, column: number): void => {
        heap.set(
          from.length > rows ? from.subarray(column * rows, (column + 1) * rows) : from,
          to >>> 3,
        );
      };
      write(values, near.values, output);
      for (let k = 0; k < p; k++) {
        if (fixed.includes(k)) jacobian.view(k, rows).fill(0);
        else if (claimed) write(jacobian.address(k), claimed, output * p + k);
        else write(jacobian.address(k), differences(near, k, offsets, output), output);
      }
    };
  }

  private around(x: readonly Float64Array[], rows: number, θ: readonly number[]): Neighbourhood {
    if (this.near?.rows !== rows)
      this.near = new Neighbourhood(this.f, this.jacobian, rows, [
        x.length,
        θ.length,
        this.outputs,
      ]);
    return this.near.moveTo(x, θ);
  }

  evaluate(
    output: number,
    rows: number,
    inputs: Inputs,
    { parameters }: Place,
    by: readonly number[],
    out: Vector,
  ): void {
    if (by.length > 0)
      throw new RangeError("there is no derivative of a model that is a callback. Use a formula.");
    const x = (): Float64Array[] => inputs.map((at) => view(at, rows).slice());
    if (output === 0) this.values = this.f(x(), rows)(parameters);
    view(out, rows).set(this.values.subarray(output * rows, (output + 1) * rows));
  }

  /** The row is made up, so the model may well have no value there. */
  private witness(row: readonly number[]): (θ: readonly number[]) => number[] {
    const f = this.f(
      row.map((value) => Float64Array.of(value)),
      1,
    );
    return (θ) => {
      try {
        const values = f(θ);
        return tabulate(row.length + values.length, (k) => row[k] ?? values[k - row.length]);
      } catch {
        return [...row, ...tabulate(this.outputs, () => NaN)];
      }
    };
  }

  readonly calibrator = (x: readonly Float64Array[], box: Box): Calibration => {
    const rows = x[0]?.length ?? 1;
    const offsetsAt = calibrator((θ) => this.around(x, rows, θ), box, this.names);
    const witnessAt = this.witness(
      x.map((column) => column.reduce((mean, own) => mean + own / rows, 0)),
    );
    return (parameters) => ({
      parameters,
      offsets: offsetsAt(parameters),
      witness: witnessAt(parameters),
    });
  };

  recognise(place: Place): Place {
    const { parameters, witness = [] } = place;
    const own = this.witness(witness.slice(0, -this.outputs))(parameters);
    // Runtimes differ in the last digits of functions such as Math.exp.
    const agrees = (value: number, k: number): boolean =>
      Object.is(value, witness[k]) || Math.abs(value - witness[k]) <= 1e-9 * Math.abs(witness[k]);
    if (!own.every(agrees))
      throw new RangeError("model must be the stored one, but it gives different values");
    return place;
  }
}

/** @param outputs Undefined for a single one. */
export function callback(
  model: unknown,
  jacobian: unknown,
  parameters: readonly string[],
  outputs: number | undefined,
): Basis {
  const q = outputs ?? 1;
  let tiled: TileModel;
  if (typeof model === "function") {
    if (jacobian !== undefined) checkFunction("jacobian", jacobian);
    tiled = {
      evaluate: byRows(model as RowModel),
      jacobian: jacobian ? jacobianByRows(jacobian as RowJacobian, parameters, q) : undefined,
    };
  } else {
    const name = "model, if neither a function nor a ready-made one such as logistic(),";
    const given = checkOptions(name, model, ["evaluate", "jacobian"]);
    if (jacobian !== undefined)
      throw new TypeError("for a model that works on tiles, give { evaluate, jacobian }");
    checkFunction("evaluate", given.evaluate);
    if (given.jacobian !== undefined) checkFunction("jacobian", given.jacobian);
    const own = given as unknown as TileModel;
    tiled = { evaluate: byTiles(own.evaluate), jacobian: own.jacobian && byTiles(own.jacobian) };
  }
  return curveBasis({ name: "curve", parameters, outputs }, () => new Code(tiled, parameters, q));
}
