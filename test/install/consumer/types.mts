// Compiled against the installed package, as a module of each kind. It is never run.

import {
  Accumulator,
  anova,
  binomial,
  bisquare,
  type Family,
  huber,
  type Loss,
  poisson,
  quantile,
  blockDesign,
  categorical,
  crossValidate,
  custom,
  diagnose,
  intervals,
  on,
  selectDegree,
  summary,
  fit,
  Fit,
  fitMany,
  fitNonlinear,
  invert,
  logistic,
  fitStream,
  pick,
  lstsq,
  polynomial,
} from "gramfit";
import * as lean from "gramfit/lean";
import { cholesky, gram, qr } from "gramfit/linalg";
import { openTable } from "gramfit/csv";
import { openFiles } from "gramfit/files";
import { fitParallel } from "gramfit/parallel";

const x = [1, 2, 3];
const rows = [
  [1, 2],
  [3, 4],
  [5, 7],
];
const metric = [
  [2, 0],
  [0, 1],
];
const weightBlocks = [metric, metric, metric];

export const numbers: number[] = [
  fit(x, x).rSquared,
  fit("y ~ log(x)", { x, y: x, note: [{}] }, { weights: "x" }).rSquared,
  fit("cbind(x, y) ~ 1", [{ x: 1, y: 2 }], { metric }).rSquared,
  new Accumulator({ formula: "y ~ x", weights: "x" }).add({ x, y: x }).solve().rSquared,
  diagnose(fit("y ~ x", { x, y: x }), { x, y: x }, { weights: "x" }).press,
  crossValidate("y ~ x", { x, y: x }, { folds: "x" }).meanSquaredError,
  fit({ a: x, b: new Float32Array(3) }, [1, null, 3], { missing: "omit" }).rSquared,
  fit({ data: new Float64Array(6), rows: 3, cols: 2 }, x, { basis: custom([([a]) => a]) }).rSquared,
  fit(x, rows, { metric }).rSquared,
  fit(x, rows, { weightBlocks }).rSquared,
  lstsq(rows, rows, { basis: blockDesign({ outputs: 2 }) }).rSquared,
  new Accumulator().add(x, x, { weights: x }).solve().rSquared,
  new Accumulator({ basis: polynomial(2) }).add(x, x).solve().rSquared,
  new Accumulator({ metric }).add(x, rows).solve().rSquared,
  new Accumulator().add(x, rows, { weightBlocks }).solve().rSquared,
];

export const statistics: number[] = [
  summary(fit({ kind: ["a"] }, x, { basis: on("kind", categorical({ levels: ["a"] })) })).aic,
  diagnose(fit(x, x, { ridge: "gcv" }), x, x).press,
  selectDegree(x, x, { maxDegree: 2 }).fit.rSquared,
  crossValidate(x, rows, { metric, folds: 2 }).meanSquaredError,
];

export const arrays: Float64Array[] = [
  summary(fit(x, rows)).fPValue,
  fit("cbind(x, y) ~ 1", { x, y: x }).rSquared,
  fitMany("y ~ x", { x, y: x }, { by: "x", weights: "x" }).rSquared,
  intervals(fit(x, x), x, { level: 0.9 }).confidenceLower,
  fit(x, rows).rSquared,
  fit(x, { u: x, v: x }, { basis: polynomial(1), weights: x }).rSquared,
  new Accumulator({ outputs: 2 }).add(x, rows).solve().rSquared,
  cholesky(gram(rows).gram).solve(gram(rows, { y: x }).rhs),
  qr(rows).solve(x),
];

export const any: Fit[] = [fit(x, x), fit(x, rows), Fit.fromJSON(fit(x, x).toJSON())];

// A user's own declarations must be able to name these types.
export const inferred = [fit(x, x), Fit.fromJSON("{}")];
export const narrowed = (value: unknown): number => (value instanceof Fit ? value.rank : 0);

export const single: Promise<Fit<number>>[] = [
  fitStream([{ x, y: x }], { onProgress: ({ rows }) => rows }),
  fitStream([{ x, y: rows }], { metric }),
  fitParallel(x, x, { threads: 2, basis: polynomial(2) }),
];

export const several: Promise<Fit<Float64Array>>[] = [
  fitStream([{ x, y: rows }], { outputs: 2 }),
  fitParallel(x, rows),
];

const records = [{ a: 1, when: new Date() }];
export const picked: number = fit(records, pick(records, "a"), {
  basis: on("when", polynomial(1)),
}).rSquared;
export const many: Float64Array = fitMany(x, x, { offsets: [0, 3] }).coefficients;
export const group: Fit = fitMany({ x, k: ["a"] }, x, { by: ["k"] }).get(["a"]);
export const keyed: number = fitMany(x, x, { by: [x, [new Date()]] }).groups;
export const names: Promise<readonly string[]> = openTable([new Uint8Array()]).then(
  (table) => table.names,
);

export const numeric: Promise<readonly string[]> = openFiles(["a.csv", new Uint8Array()], {
  sheet: 2,
  onProgress: ({ bytes }) => bytes,
}).then((table) => table.numeric);

export const merged: Accumulator = new Accumulator().merge(
  Accumulator.deserialize(new Uint8Array()),
);

const plain: Fit = fit(x, x);
export const texts: string[] = [
  plain.rSquared.toFixed(),
  Fit.fromJSON("{}").rSquared.toFixed(),
  summary(plain).aic.toFixed(),
];

interface Car {
  mpg: number;
  length: number;
  maker?: string;
}
interface Garage {
  mpg: number[];
  length: Float64Array;
}
declare const cars: Car[];
declare const garage: Garage;
declare const computed: string;
const flexible = { basis: polynomial(3), ridge: "gcv" };

export const declared: number[] = [
  fit(garage, garage.mpg, flexible).rSquared,
  fit(x, garage).rSquared[0],
  fit(pick(cars, ["length", "maker"]), pick(garage, "mpg")).rSquared,
  fit(pick(cars, [computed]), pick(cars, computed)).rSquared,
  fit(pick(JSON.parse("[]"), "a"), pick(cars as object, "b")).rSquared,
  fit([1n], x, { basis: categorical({ levels: [1n] }) }).rSquared,
  crossValidate(garage, x, { ...flexible, folds: 2 }).meanSquaredError,
  new Accumulator(flexible).add(garage, x).solve().rSquared,
];

export const predictions: Float64Array[] = [
  plain.predict(0.5),
  plain.predict("a"),
  plain.predict(new Date()),
  plain.predict({ carb: 0.5 }),
  plain.predict(garage),
  intervals(plain, cars[0]).fit,
];

// @ts-expect-error There is no such column.
pick(cars, "mpgg");
// @ts-expect-error Nor among several.
pick(cars, ["length", "mpgg"]);
// @ts-expect-error Nor among named columns.
pick(garage, "mpgg");
// @ts-expect-error A map is no form of data.
fit(new Map([["a", x]]), x);
// @ts-expect-error Nor is a promise.
fit(Promise.resolve(garage), x);
// @ts-expect-error Named columns of y hold no text.
fit(x, { a: ["1"] });
// @ts-expect-error There is no such method.
fit(x, x, { method: "svd" });
// @ts-expect-error Several outputs have an R² each.
export const wrong: number = fit(x, rows).rSquared;
// @ts-expect-error There is no such option.
fit(x, x, { weight: x });
// @ts-expect-error Text is not data, unless it is a level in x.
fit(["1"], ["1"]);
// @ts-expect-error Several outputs must be announced.
new Accumulator().add(x, rows);

export const leanLine = lean.fit(x, x, { basis: polynomial(1) });
export const leanShare: number = leanLine.rSquared;
summary(lean.lstsq(rows, x));
// @ts-expect-error Other standard errors need the main entry.
lean.fit(x, x, { standardErrors: "hc1" });

// An accumulator with particular options is still an `Accumulator`, which takes a formula's data.
const restored: Accumulator = new Accumulator({ basis: polynomial(2) });
restored.add([{ x: 1, y: 2 }]);

// In such a list, the compiler gives each constraint the other's terms, as undefined.
const constraints = [
  { terms: { x1: 1 }, equals: 1 },
  { terms: { x2: 1 }, lower: 0 },
];
export const constrained: Fit<number> = fit(rows, x, { constraints, bounds: { upper: 9 } });

const run = { t: x, y: x, well: ["a", "a", "b"] };
const decay = "y ~ a * exp(-k * t) + c";
export const curves: Fit<number>[] = [
  fitNonlinear(decay, run, { start: { k: 1 }, weights: "t", bounds: { lower: { c: 0 } } }),
  fitNonlinear(x, x, { model: logistic() }),
  fitNonlinear("y ~ log(t)", run, { model: logistic(), start: { midpoint: 1 } }),
  fitNonlinear(x, x, {
    model: ([t], { a, k }) => a * Math.exp(k * t),
    jacobian: ([t], { a, k }) => ({ a: Math.exp(k * t), k: a * t * Math.exp(k * t) }),
    start: { a: 1, k: 1 },
    onIteration: ({ parameters }) => parameters.k < 10,
  }),
  fitNonlinear(x, rows, { model: ([t], { k }) => [k * t, t ** k], start: { k: 1 } }),
  fitNonlinear(x, x, {
    model: { evaluate: ([t], { k }, [out]) => t.forEach((own, i) => (out[i] = own ** k)) },
    start: { k: 1 },
  }),
];
export const doses: Float64Array = invert(curves[1], [0.5, 0.7]).x;
export const failed: number[][] = [
  fitMany(decay, run, { start: { k: 1 }, by: "well" }).failed,
  fitMany(x, x, { model: logistic(), by: run.well }).failed,
  fitMany(x, x, { model: ([t], { k }) => t ** k, start: { k: 1 }, offsets: [0, 3] }).failed,
];
export const shared: Promise<Fit<number>> = fitParallel(decay, run, {
  start: { k: 1 },
  threads: 2,
});
// @ts-expect-error The start has no such parameter.
fitNonlinear(x, x, { model: ([t], { rate }) => rate * t, start: { k: 1 } });
// @ts-expect-error A ready-made model is called.
fitNonlinear(x, x, { model: logistic });

const [loss, family]: [Loss, Family] = [quantile(0.9), binomial({ link: "probit" })];
const counts = fit("y ~ t | well", run, { family: poisson(), standardErrors: { cluster: "well" } });
export const criteria: (number | undefined)[] = [
  fit(x, x, { loss }).objective,
  lstsq(rows, x, { loss: huber(2) }).scale,
  fit(x, rows, { loss: huber(), metric }).scale,
  fitNonlinear(decay, run, { start: { k: 1 }, loss: bisquare() }).scale,
  fitMany("y ~ t", run, { by: "well", family }).get("a").deviance,
  crossValidate("y ~ t", run, { family, folds: 2 }).meanSquaredError,
  diagnose(fit(x, x, { loss: bisquare() }), x, x).weights?.[0],
  counts.nullDeviance,
  counts.dispersion,
  anova(counts).pValues[0],
];
export const parallel: Promise<Fit<number>> = fitParallel("y ~ t", run, { family, threads: 2 });
// @ts-expect-error A family is not a loss.
fit(x, x, { loss: family });
// @ts-expect-error There is no such link.
binomial({ link: "log" });
