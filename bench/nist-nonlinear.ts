// NIST's nonlinear sets: correct digits from the two official starts, and how fits end from random ones.

import { type Fit, fitNonlinear, NumericalError, type TileModel } from "gramfit";
import { levenbergMarquardt } from "ml-levenberg-marquardt";
import { correctDigits, range } from "../test/support/numbers.js";
import { Random } from "../test/support/random.js";
import { nativeRunner } from "./native.js";
import { markdown } from "./report.js";

type Named = Record<string, number>;

export interface NonlinearSet {
  name: string;
  formula: string;
  data: Record<string, number[]>;
  start1: Named;
  start2: Named;
  certified: { parameters: Named; standardErrors: Named; residualSumOfSquares: number };
}

/** A set with its formula as code. Parameters are in the order of `names`. */
interface Problem extends NonlinearSet {
  names: string[];
  predictors: string[];
  /** The right side, which is valid in both JavaScript and Python. */
  expression: string;
  f: (row: ArrayLike<number>, θ: ArrayLike<number>) => number;
  x: number[][];
  y: number[];
}

/** Null if the solver raised an error. */
type Estimate = { coefficients: ArrayLike<number>; standardErrors?: ArrayLike<number> } | null;
/** An estimate for each start, or nothing if the solver is not installed. */
type Solver = (problem: Problem, starts: number[][]) => Promise<Estimate[] | undefined>;

const [RANDOM_STARTS, SPREAD, SEED] = [20, 4, 1];

function compile(set: NonlinearSet): Problem {
  const { y, ...columns } = set.data;
  const [names, predictors] = [set.certified.parameters, columns].map(Object.keys);
  const [left, right] = set.formula.split(" ~ ");
  // JavaScript allows no sign before a power.
  const expression = right.replaceAll("^", "**").replaceAll("(-", "(0-");
  const locals = [
    ...predictors.map((name, k) => `${name} = row[${k}]`),
    ...names.map((name, k) => `${name} = θ[${k}]`),
  ];
  const body = `const { exp, sin, cos, atan, PI: pi } = Math, ${locals}; return ${expression};`;
  return {
    ...set,
    names,
    predictors,
    expression,
    f: new Function("row", "θ", body) as Problem["f"],
    x: y.map((_, i) => predictors.map((name) => columns[name][i])),
    y: left === "log(y)" ? y.map(Math.log) : y,
  };
}

function gramfit(fit: (problem: Problem, start: Named) => Fit): Solver {
  return async (problem, starts) =>
    starts.map((start) => {
      try {
        return fit(problem, Object.fromEntries(problem.names.map((name, k) => [name, start[k]])));
      } catch (error) {
        if (error instanceof NumericalError) return null;
        throw error;
      }
    });
}

const byFormula = gramfit(({ formula, data }, start) => fitNonlinear(formula, data, { start }));
const byCallback = gramfit(({ f, x, y }, start) => {
  const evaluate: TileModel["evaluate"] = (columns, parameters, [out]) => {
    const [θ, row] = [Object.values(parameters), new Float64Array(columns.length)];
    for (let i = 0; i < out.length; i++) {
      for (let k = 0; k < row.length; k++) row[k] = columns[k][i];
      out[i] = f(row, θ);
    }
  };
  return fitNonlinear(x, y, { model: { evaluate }, start });
});

/** @param options Keyword arguments for `curve_fit`. */
function scipy(options: string): Solver {
  return async ({ names, predictors, expression, data, y }, starts) => {
    const p = names.length;
    const arrays = {
      ...Object.fromEntries(predictors.map((name) => [name, Float64Array.from(data[name])])),
      y: Float64Array.from(y),
      starts: { data: Float64Array.from(starts.flat()), rows: starts.length, cols: p },
    };
    const code = [
      "from numpy import exp, sin, cos, arctan as atan, pi",
      `estimates(lambda _, ${names}: ${expression}, y, starts, ${options})`,
    ].join("\n");
    const runner = nativeRunner({ language: "python", arrays, code });
    if (!runner) return undefined;
    await runner.turn(0);
    const answer = Array.from((await runner.answer()) ?? []);
    runner.close();
    return starts.map((_, k) => {
      const own = answer.slice(2 * p * k, 2 * p * (k + 1));
      return Number.isNaN(own[0])
        ? null
        : { coefficients: own.slice(0, p), standardErrors: own.slice(p) };
    });
  };
}

/**
 * Its defaults take differences of 0.1 and stop at a fixed sum of squares, and its damping depends on units. So it
 * gets fine differences, no tolerance, and several runs, of which the one with the least sum of squares counts.
 */
const tunedMarquardt: Solver = async ({ f, x, y }, starts) =>
  starts.map((start) => {
    let best: { coefficients: number[]; squares: number } | null = null;
    for (const units of [start.map(() => 1), start.map(Math.abs)]) {
      const unscaled = (θ: number[]): number[] => θ.map((value, k) => value * units[k]);
      const model = (scaled: number[]): ((i: number) => number) => {
        const θ = unscaled(scaled);
        return (i) => f(x[i], θ);
      };
      const initialValues = start.map((value, k) => value / units[k]);
      for (const damping of [1e-6, 1e-2, 1e2]) {
        try {
          const { parameterValues, parameterError: squares } = levenbergMarquardt(
            { x: range(y.length), y },
            model,
            {
              initialValues,
              damping,
              centralDifference: true,
              gradientDifference: initialValues.map((value) => 1e-6 * Math.abs(value)),
              errorTolerance: 0,
              maxIterations: 1000,
            },
          );
          if (squares < (best?.squares ?? Infinity))
            best = { coefficients: unscaled(parameterValues), squares };
        } catch {
          // Its matrix was singular. Another run may do better.
        }
      }
    }
    return best;
  });

const scipyDefault = scipy("");

const DIGIT_COLUMNS: [string, Solver, "parameters" | "standardErrors"][] = [
  ["formula", byFormula, "parameters"],
  ["its errors", byFormula, "standardErrors"],
  ["callback", byCallback, "parameters"],
  ["its errors", byCallback, "standardErrors"],
  ["SciPy", scipyDefault, "parameters"],
  ["its errors", scipyDefault, "standardErrors"],
  ["ml-levenberg-marquardt", tunedMarquardt, "parameters"],
];

/** Each cell has both starts. The last rows count the starts that reach so many digits. */
async function digitsTable(problems: Problem[]): Promise<string> {
  const cells: (number | null)[][][] = [];
  for (const problem of problems) {
    const inOrder = (values: Named): number[] => problem.names.map((name) => values[name]);
    const starts = [problem.start1, problem.start2].map(inOrder);
    const results = new Map<Solver, Estimate[]>();
    for (const [, solve] of DIGIT_COLUMNS)
      if (!results.has(solve)) results.set(solve, (await solve(problem, starts)) ?? []);
    cells.push(
      DIGIT_COLUMNS.map(([, solve, field]) =>
        (results.get(solve) ?? []).map((estimate) => {
          if (!estimate) return null;
          const values = field === "parameters" ? estimate.coefficients : estimate.standardErrors;
          return Math.max(correctDigits(values, inOrder(problem.certified[field])), 0) || 0;
        }),
      ),
    );
  }
  const text = (cell: (number | null)[]): string =>
    cell.map((digits) => digits?.toFixed(1) ?? "error").join(", ") || "absent";
  const reaching = (least: number): string[] => [
    `starts with ${least} digits`,
    ...DIGIT_COLUMNS.map((_, k) => {
      const column = cells.flatMap((row) => row[k]);
      return column.length > 0 ? `${column.filter((own) => (own ?? 0) >= least).length}` : "absent";
    }),
  ];
  return markdown(
    [
      ["set", ...DIGIT_COLUMNS.map(([name]) => name)],
      ...problems.map(({ name }, k) => [name, ...cells[k].map(text)]),
      ...[4, 8, 10].map(reaching),
    ],
    1,
  );
}

/** 0 for the certified sum of squares, 1 for another, and 2 for an error. No solver's own sum is trusted. */
function outcome({ f, x, y, certified }: Problem, estimate: Estimate): number {
  if (!estimate) return 2;
  const squares = x.reduce((sum, row, i) => sum + (y[i] - f(row, estimate.coefficients)) ** 2, 0);
  // Lanczos1's residual is only rounding.
  const floor = 1e-20 * y.reduce((sum, value) => sum + value * value, 0);
  return squares <= certified.residualSumOfSquares * (1 + 1e-6) + floor ? 0 : 1;
}

async function randomStartsTable(problems: Problem[]): Promise<string> {
  const solvers: Record<string, Solver> = {
    formula: byFormula,
    callback: byCallback,
    SciPy: scipyDefault,
    "SciPy, maxfev=100000": scipy("maxfev=100000"),
  };
  const random = new Random(SEED);
  const cells: number[][][] = [];
  for (const problem of problems) {
    const starts = range(RANDOM_STARTS).map(() =>
      Object.values(problem.certified.parameters).map(
        (value) => value * SPREAD ** random.uniform(-1, 1),
      ),
    );
    const row: number[][] = [];
    for (const solve of Object.values(solvers))
      row.push(((await solve(problem, starts)) ?? []).map((own) => outcome(problem, own)));
    cells.push(row);
  }
  const text = (outcomes: number[]): string =>
    outcomes.length > 0
      ? [0, 1, 2].map((kind) => outcomes.filter((own) => own === kind).length).join(", ")
      : "absent";
  return markdown(
    [
      ["certified, elsewhere, error", ...Object.keys(solvers)],
      ...problems.map(({ name }, k) => [name, ...cells[k].map(text)]),
      ["total", ...Object.keys(solvers).map((_, k) => text(cells.flatMap((row) => row[k])))],
    ],
    1,
  );
}

export async function reportNonlinear(sets: NonlinearSet[]): Promise<void> {
  // Each run of SciPy has a folder that is removed on exit.
  process.setMaxListeners(0);
  const problems = sets.map(compile);
  console.log(await digitsTable(problems));
  console.log(await randomStartsTable(problems));
}
