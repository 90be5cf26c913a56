// What each variable of a formula is: some columns of the model frame, and a basis on them.

import { apply, type Expression, inputsOf, number } from "../../core/expression/expression.js";
import { tabulate } from "../../core/numbers.js";
import type { Level } from "../../data/types.js";
import { checkDegree } from "../bases/arguments.js";
import type { ScalarBasis } from "../bases/basis.js";
import { spline } from "../bases/bspline.js";
import { checkLevels, factor } from "../bases/categorical.js";
import { fourier } from "../bases/fourier.js";
import { affine, linear } from "../bases/linear.js";
import { orthonormal } from "../bases/orthogonal.js";
import { powers, rising } from "../bases/powers.js";
import type { Lowering } from "./lower.js";
import {
  deparse,
  fault,
  isCall,
  isName,
  isOperator,
  matchArguments,
  type Node,
  unwrapped,
} from "./syntax.js";
import { numeric, type Value } from "./typed.js";

/** A column of the model frame. */
export interface FrameColumn extends Value {
  /** Columns with the same key are one. */
  readonly key: string;
  readonly name: string;
  /** What a message calls it, if not by its name. */
  readonly label?: string;
  /** If it is a factor whose levels are found in the data, what must be true of those. */
  readonly check?: (levels: readonly Level[], rowsPerLevel: () => number) => void;
  /** If it is one of the polynomials that `poly` has learned. Those of one call are consecutive columns. */
  readonly orthonormal?: readonly [all: Orthonormal, degree: number];
}

/** The polynomials Pₖ/root, where P₀ = 1 and βₖ·Pₖ₊₁ = (x − mean − αₖ)·Pₖ − βₖ₋₁·Pₖ₋₁. */
export interface Orthonormal {
  readonly x: FrameColumn;
  readonly range: readonly number[];
  readonly mean: number;
  readonly root: number;
  readonly steps: readonly (readonly [alpha: number, beta: number])[];
}

export type Member = readonly [basis: ScalarBasis, columns: readonly FrameColumn[]];

export interface Variable {
  readonly label: string;
  /** A factor is coded by R's rule. A number is centred if its margin is in the model. A curve always goes without its constant. */
  readonly role: "factor" | "number" | "curve";
  /** If it is a single number, the column that it is a power of. */
  readonly power?: readonly [base: FrameColumn, exponent: number];
  /**
   * @param relative Whether it is measured from a constant.
   * @param isWhole Whether it is so in all its terms, and is a term by itself beside an intercept.
   */
  member(relative: boolean, isWhole: () => boolean): Member;
}

const labelOf = (node: Node): string => (isName(node) ? node.text : deparse(node));

function columnOf(node: Node, lowering: Lowering): FrameColumn {
  const value = lowering.value(node);
  return { ...value, key: deparse(unwrapped(node)), name: value.column ?? labelOf(node) };
}

/** A factor's column. The levels of dates are their milliseconds. */
export function levelColumn(node: Node, lowering: Lowering): FrameColumn {
  const own = columnOf(node, lowering);
  const dated = own.column !== undefined && lowering.kinds.get(own.column) === "date";
  return dated ? { ...own, column: undefined, key: `+${own.key}` } : own;
}

export function numberColumn(node: Node, lowering: Lowering): FrameColumn {
  const column = columnOf(node, lowering);
  if (column.type === "number") return column;
  return { ...numeric(lowering.number(node)), key: `+${column.key}`, name: column.name };
}

const isFactorCall = (node: Node): boolean =>
  ["factor", "as.factor", "relevel"].some((name) => isCall(node, name));

const plain = (relative: boolean, columns: FrameColumn[]): Member => [
  relative ? affine() : linear(),
  columns,
];

/** @param selective Whether some rows count for less than others, or not at all. */
export function readVariable(node: Node, lowering: Lowering, selective: boolean): Variable {
  const label = labelOf(node);
  const is = (...names: string[]): boolean => names.some((name) => isCall(node, name));
  if (is("poly")) return { label, role: "number", member: readPoly(node, lowering, selective) };
  if (is("bs", "ns", "fourier")) {
    const member = readCurve(node, lowering);
    return { label, role: "curve", member: () => member };
  }
  const column = isFactorCall(node) ? null : columnOf(node, lowering);
  if (column?.expression && inputsOf(column.expression).length === 0)
    throw fault(node, `${label} is a constant, and no column of the data`);
  if (column?.type !== "number")
    return { label, role: "factor", member: readFactor(node, lowering) };
  const [base, exponent] = asPower(node);
  return {
    label,
    role: "number",
    power: [exponent > 1 ? numberColumn(base, lowering) : column, exponent],
    member: (relative) => plain(relative, [column]),
  };
}

/** An expression as a whole power of another, however that is written: x^3, x * x * x or x^2 * x. */
function asPower(node: Node): [base: Node, exponent: number] {
  const inner = unwrapped(node);
  const [a, b] = inner.args;
  if (isOperator(inner, "^") && b.kind === "number") {
    const exponent = Number(b.text);
    if (Number.isInteger(exponent) && exponent > 1) return [unwrapped(a), exponent];
  } else if (isOperator(inner, "*")) {
    const [[left, j], [right, k]] = [asPower(a), asPower(b)];
    if (deparse(left) === deparse(right)) return [left, j + k];
  }
  return [inner, 1];
}

/** A basis checks its own arguments, and this says where they are. */
function at<T>(node: Node, make: () => T): T {
  try {
    return make();
  } catch (error) {
    throw fault(node, (error as Error).message);
  }
}

/** The arguments of factor(), as.factor() and relevel() around a variable. */
export function factorArguments(node: Node): { x: Node; levels?: Node; ref?: Node } {
  const parameters = isCall(node, "relevel") ? ["x", "ref"] : ["x", "levels", "ref"];
  if (!isFactorCall(node)) return { x: node };
  const [x, ...rest] = matchArguments(node, parameters, isCall(node, "relevel") ? 2 : 1);
  return {
    ...factorArguments(x),
    ...Object.fromEntries(rest.flatMap((own, k) => [[parameters[k + 1], own]])),
  };
}

function readFactor(node: Node, lowering: Lowering): Variable["member"] {
  const { x, levels: listed, ref } = factorArguments(node);
  const own = levelColumn(x, lowering);
  // R's levels are all text, so a level may be written either way.
  const cast = (level: Level): Level => {
    if (own.type !== "boolean") return own.type === "string" ? String(level) : Number(level);
    return /^(true|false)$/i.test(String(level)) ? /^t/i.test(String(level)) : level;
  };
  const given = listed
    ? lowering.constants(listed).map(cast)
    : own.type === "boolean"
      ? [false, true]
      : undefined;
  const levels = given && at(listed ?? node, () => checkLevels(given));
  const reference = ref && cast(lowering.constant(ref));
  const checkReference = (among: readonly Level[]): void => {
    if (ref && !among.includes(reference as Level))
      throw fault(ref, `${own.name} has no level ${deparse(ref)}`);
  };
  if (levels) checkReference(levels);
  const check = (seen: readonly Level[], rowsPerLevel: () => number): void => {
    checkReference(seen);
    // With under two rows for each date, a trend was surely meant.
    const doubt =
      typeof seen[0] === "number"
        ? "both text and numbers"
        : /^\d{4}-(0\d|1[012])\b/.test(seen[seen.length >> 1] as string) &&
          rowsPerLevel() < 2 &&
          "dates as text, with a level for most rows. Convert them with new Date()";
    if (x === node && doubt)
      throw fault(node, `${own.name} holds ${doubt}. If it is a factor, write factor(${own.key}).`);
  };
  const column = levels ? own : { ...own, key: ref ? `${own.key} ${reference}` : own.key, check };
  return (relative) => [
    factor({ name: "factor", levels, reference, complete: !relative }),
    [column],
  ];
}

/** R counts dates in days or seconds, and such a bare number would fit noise here. */
const MIN_DATED_PERIOD = 3_600_000;

function readCurve(node: Node, lowering: Lowering): Member {
  const scalar = (own: Node | undefined): number | undefined =>
    own && (lowering.constant(own) as number);
  if (node.text === "fourier") {
    const [x, ...rest] = matchArguments(node, ["x", "period", "harmonics"], 2);
    const [period = NaN, harmonics = 1] = rest.map(scalar);
    const [waves, column] = [
      at(node, () => fourier({ period, harmonics })),
      numberColumn(x, lowering),
    ];
    const isDate = isName(x) && lowering.kinds.get(x.text) === "date";
    if (isDate && rest[0].kind === "number" && period < MIN_DATED_PERIOD)
      throw fault(
        rest[0],
        `dates count milliseconds, so this period is under an hour. For days, write ${period} * 86400000. If it is meant, write as.numeric(${deparse(x)}).`,
      );
    return [waves, [column]];
  }
  const natural = node.text === "ns";
  const parameters = ["x", "df", "knots", ...(natural ? [] : ["degree"]), "Boundary.knots"];
  const matched = matchArguments(node, parameters);
  const [df, degree = 3] = [scalar(matched[1]), natural ? 3 : scalar(matched[3])];
  const [knots, domain] = [matched[2], matched[parameters.length - 1]].map(
    (own) => own && (lowering.constants(own) as number[]),
  );
  const least = natural ? 1 : degree;
  if (
    df !== undefined &&
    (knots ? df !== least + knots.length : !(Number.isInteger(df) && df >= least))
  ) {
    const wanted = knots
      ? `${least + knots.length} with these knots`
      : `an integer of at least ${least}`;
    throw fault(matched[1], `df must be ${wanted}`);
  }
  const options = {
    degree,
    natural,
    knots: knots ?? (df ?? least) - least,
    domain: domain as never,
  };
  return [at(node, () => spline(options, true)), [numberColumn(matched[0], lowering)]];
}

/** Past this, Stieltjes's procedure takes too many passes, and its polynomials too much text. */
const MAX_LEARNED_DEGREE = 25;

function readPoly(node: Node, lowering: Lowering, selective: boolean): Variable["member"] {
  const [x, order, flag] = matchArguments(node, ["x", "degree", "raw"]);
  const given = order ? lowering.constant(order) : 1;
  const degree = at(order ?? node, () => checkDegree(given));
  const raw = flag ? lowering.constant(flag) : false;
  if (degree < 1 || typeof raw !== "boolean")
    throw fault(node, "poly() needs a degree of at least 1, and raw as TRUE or FALSE");
  const base = numberColumn(x, lowering);
  const column = (own: Expression, k: number, name: string): FrameColumn => ({
    ...numeric(own),
    key: `${deparse(node)} ${k}`,
    name,
  });
  // So that a power in a term's name applies to all of it.
  const operand = x.kind === "operator" && x.text !== "(" ? `(${base.name})` : base.name;
  return (relative, isWhole) => {
    if (raw) {
      const basis = relative ? rising(degree) : powers(tabulate(degree, (k) => k + 1));
      return [basis, [{ ...base, name: operand }]];
    }
    // The factor of the fit has these polynomials for nothing, if it weighs the rows as R's poly does.
    if (!selective && isWhole()) return [orthonormal("poly", degree), [base]];
    if (degree > MAX_LEARNED_DEGREE)
      throw fault(
        node,
        `here the degree of poly() is limited to ${MAX_LEARNED_DEGREE}, unless raw = TRUE`,
      );
    const [polynomials, all] = stieltjes(x, base, degree, lowering);
    return plain(
      relative,
      polynomials.map((own, k) => ({
        ...column(own, k, `p${k + 1}(${base.name})`),
        orthonormal: [all, k + 1],
      })),
    );
  };
}

/** Polynomials of degree 1 and up that are orthonormal over the rows, from their three-term recurrence. */
function stieltjes(
  x: Node,
  base: FrameColumn,
  degree: number,
  lowering: Lowering,
): [Expression[], Orthonormal] {
  const [name, values] = [deparse(x), base.expression as Expression];
  const known = (own: Expression): number => (own.op === "number" ? own.value : NaN);
  const [minus, times, over] = (["subtract", "multiply", "divide"] as const).map(
    (op) => (a: Expression, b: Expression) => apply(op, a, b),
  );
  const root = lowering.learn(`root of the count of ${name}`, x, values, (_, rows) =>
    Math.sqrt(rows),
  );
  const centre = lowering.learn(`mean(${name})`, x, values, ({ mean }) => mean);
  const range = (["min", "max"] as const).map((end) =>
    known(lowering.learn(`${end}(${name})`, x, values, (statistics) => statistics[end])),
  );
  const t = minus(values, centre);
  const steps: [number, number][] = [];
  // Each has a mean square of 1.
  let [earlier, last, beta] = [number(0), number(1), number(0)];
  const polynomials = tabulate(degree, (k) => {
    const alpha = lowering.learn(
      `alpha ${k} of ${name}`,
      x,
      times(t, times(last, last)),
      ({ mean }) => mean,
    );
    const next = minus(times(minus(t, alpha), last), times(beta, earlier));
    const before = known(beta) || 0;
    beta = lowering.learn(`beta ${k} of ${name}`, x, next, ({ deviation }) => {
      if (deviation > 1e-9 * before) return deviation;
      throw fault(x, `poly() needs ${name} to have more than ${degree} distinct values`);
    });
    [earlier, last] = [last, over(next, beta)];
    steps.push([known(alpha), known(beta)]);
    return over(last, root);
  });
  return [polynomials, { x: base, range, mean: known(centre), root: known(root), steps }];
}
