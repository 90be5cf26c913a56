// Curves that are expressions, and so have exact derivatives.

import type { Vector } from "../../core/blas.js";
import { ROUNDOFF } from "../../core/error-model.js";
import { count } from "../../core/errors.js";
import { ZERO } from "../../core/expression/derivative.js";
import { gradient } from "../../core/expression/gradient.js";
import {
  apply,
  type Expression,
  input,
  inputsOf,
  reduce,
} from "../../core/expression/expression.js";
import { Tape } from "../../core/expression/tape.js";
import { tabulate } from "../../core/numbers.js";
import type { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import type { Basis } from "../bases/basis.js";
import { readExpression } from "../formula/define.js";
import type { Inputs } from "../preconditioning/working-basis.js";
import {
  type Curve,
  curveBasis,
  type CurveDescription,
  type Evaluator,
  type Place,
} from "./curve.js";

/** An expression's derivative grows quickly with its order. */
const MAX_ORDER = 6;

/**
 * A power whose exponent is fitted needs the logarithm of its base for that derivative, and is far quicker to take
 * from it. That loses no more than rounding the exponent does.
 */
function withLogarithms(e: Expression, fitted: readonly number[]): Expression {
  return reduce<Expression>([e], (node, args) => {
    if (!("args" in node)) return node;
    return node.op === "power" && inputsOf(args[1]).some((k) => fitted.includes(k))
      ? apply("exp", apply("strongProduct", args[1], apply("log", args[0])))
      : { op: node.op, args };
  })[0];
}

class Symbolic implements Curve {
  readonly precision = ROUNDOFF;
  private readonly tapes = new Map<string | number, Tape>();

  constructor(
    readonly expressions: readonly Expression[],
    private readonly columns: number,
  ) {}

  private tape(key: string | number, outputs: () => Expression[]): Tape {
    if (!this.tapes.has(key)) this.tapes.set(key, new Tape(outputs(), this.columns));
    return this.tapes.get(key) as Tape;
  }

  load(
    output: number,
    inputs: Inputs,
    values: Vector,
    jacobian: Panel,
    fixed: readonly number[] = [],
  ): Evaluator {
    const each = (g: (k: number) => number): number[] => tabulate(jacobian.count, g);
    const tape = this.tape(fixed.length > 0 ? `${output} fixing ${fixed}` : output, () => {
      const parameters = each((k) => this.columns + k);
      const fitted = parameters.filter((_, k) => !fixed.includes(k));
      const f = withLogarithms(this.expressions[output], fitted);
      const slopes = gradient(f, fitted, this.columns);
      return [f, ...parameters.map((index) => slopes[fitted.indexOf(index)] ?? ZERO)];
    });
    const program = tape.load(jacobian.length, inputs, [
      values,
      ...each((k) => jacobian.address(k)),
    ]);
    return (rows, place) => program(rows, place.parameters);
  }

  evaluate(
    output: number,
    rows: number,
    inputs: Inputs,
    place: Place,
    by: readonly number[],
    out: Vector,
  ): void {
    if (by.length > MAX_ORDER)
      throw new RangeError(`a nonlinear model has derivatives up to order ${MAX_ORDER}`);
    const tape = this.tape(`${output} by ${by}`, () => [
      by.reduce((f, k) => gradient(f, [k], this.columns)[0], this.expressions[output]),
    ]);
    scoped(() => tape.load(rows, inputs, [out])(rows, place.parameters));
  }
}

/** The basis of a curve whose description has its expressions. They are compiled once, on first use. */
export function symbolic(description: CurveDescription): Basis {
  const { expressions = [], inputs = [], parameters } = description;
  let curve: Curve | undefined;
  return curveBasis(description, (predictors) => {
    if (predictors.length !== inputs.length) {
      throw new RangeError(
        `the model ${expressions.join(", ")} needs x to have ${count(inputs.length, "column")}, got ${predictors.length}`,
      );
    }
    const names = Object.fromEntries([...inputs, ...parameters].map((name, k) => [name, input(k)]));
    return (curve ??= new Symbolic(
      expressions.map((text) => readExpression(text, names)),
      inputs.length,
    ));
  });
}
