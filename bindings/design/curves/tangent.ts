import { axpy, multiply, shift, type Vector } from "../../core/blas.js";
import type { JsonReader } from "../../core/json.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import type { Stencil } from "../../linalg/sparse/stencil.js";
import { type Inputs, type Unit, WorkingBasis } from "../preconditioning/working-basis.js";
import type { StoredTangent } from "../schema.js";
import type { Curve, Place } from "./curve.js";

/** Takes the columns of a Jacobian to working units, and each row times its root weight. */
export function whitenJacobian(
  rows: number,
  exponents: readonly number[],
  roots: Vector | null,
  jacobian: Panel,
): void {
  for (let k = 0; k < jacobian.count; k++) {
    const column = jacobian.address(k);
    if (exponents[k] !== 0) shift(rows, column, 2 ** -exponents[k], 0, column);
    if (roots !== null) multiply(rows, column, roots, column);
  }
}

/**
 * The derivatives of one output of a curve, at some parameters. Working coefficients are steps from there, and
 * the response is what the curve leaves of y.
 */
export class Tangent extends WorkingBasis {
  readonly constant = -1;

  constructor(
    readonly curve: Curve,
    readonly output: number,
    readonly place: Place,
    /** The powers of two by which each column is divided, and last that of y. */
    private readonly exponents: readonly number[],
  ) {
    super();
  }

  static restore(saved: JsonReader, curve: Curve, output: number, size: number): Tangent {
    const place = {
      parameters: [...saved.get("parameters").numbers(size)],
      fixed:
        saved.get("fixed").optional((own) => own.list().map((k) => k.integer(0, size - 1))) ??
        undefined,
      offsets: saved.get("offsets").optional((own) => [...own.numbers(2 * size)]) ?? undefined,
      witness: saved.get("witness").optional((own) => [...own.statistics()]) ?? undefined,
    };
    const exponents = saved.get("exponents").list(size + 1);
    return new Tangent(
      curve,
      output,
      curve.recognise?.(place) ?? place,
      exponents.map((own) => own.integer(-1000, 1000)),
    );
  }

  get size(): number {
    return this.place.parameters.length;
  }

  save(): StoredTangent {
    return { ...this.place, exponents: this.exponents };
  }

  evaluate(rows: number, inputs: Inputs, roots: Vector | null, out: Panel, y?: Vector): void {
    const { curve, output, place, exponents, size } = this;
    scoped(() => {
      const values = Panel.reserve(1, out.length).at;
      curve.load(output, inputs, values, out.slice(0, size), place.fixed)(rows, place);
      whitenJacobian(rows, exponents, roots, out.slice(0, size));
      if (y === undefined) return;
      if (roots !== null) multiply(rows, values, roots, values);
      axpy(rows, -(2 ** -exponents[size]), values, y);
    });
  }

  override readonly writeValues = (rows: number, inputs: Inputs, by: Inputs, out: Vector): void =>
    this.curve.evaluate(this.output, rows, inputs, this.place, by, out);

  evaluateDD(): never {
    throw new TypeError("a nonlinear model is evaluated only in double precision");
  }

  protected differentiate(): Stencil[] {
    return [];
  }

  override unit(term: number): Unit {
    return { exponent: this.exponents[term], divisor: 1 };
  }
}
