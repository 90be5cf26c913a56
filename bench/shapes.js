// npm run bench:shapes [-- curves variants sizes]: work of other shapes, each beside its yardstick.

import { regressionLinear, regressionPoly } from "d3-regression";
import { affine, blockDesign, fit, fitMany, linear, polynomial } from "gramfit";
import { correctDigits, range } from "../test/support/numbers.js";
import { Random } from "../test/support/random.js";
import { race } from "./race.js";
import { printTable, runSections } from "./report.js";
import { makeProblem } from "./problem.js";

const basis = linear();
const random = new Random(1);
const typed = (n, f) => new Float64Array(n).map((_, j) => f(j));
const ms = (value) => (value < 1 ? value.toPrecision(2) : value.toFixed(1));

/**
 * Each row is a name, the most that it should cost, our work and the yardstick's. Digits are counted
 * against the same work with `refine: true`.
 */
async function compare(heading, rows) {
  const table = [[heading, "ms", "spread", "yardstick, ms", "cost", "target", "correct digits"]];
  for (const [name, target, work, yardstick] of rows) {
    const [ours, theirs] = await race([() => work(), yardstick]);
    const [found, refined] = [work(), work({ refine: true })].map(
      ({ coefficients }) => coefficients,
    );
    const digits = found ? correctDigits(found, refined).toFixed(1) : "";
    table.push([
      name,
      ms(ours.ms),
      `${(100 * ours.spread).toFixed(0)}%`,
      ms(theirs.ms),
      (ours.ms / theirs.ms).toFixed(2),
      target,
      digits,
    ]);
  }
  printTable(table);
}

/** d3-regression is given the arrays of pairs that it wants, made beforehand. */
async function curves() {
  const x = typed(1e6, () => random.uniform(0, 10));
  const [wave, slope] = [Math.sin, (value) => 1 + 2 * value].map((f) =>
    x.map((value) => f(value) + 0.1 * random.normal()),
  );
  const pairs = (y, start, end) => range(end - start).map((j) => [x[start + j], y[start + j]]);
  const [poly, line] = [regressionPoly().order(10), regressionLinear()];
  const offsets = range(10_001).map((g) => 100 * g);
  const [few, itsValues] = [x.slice(0, 100), slope.slice(0, 100)];
  const groups = range(10_000).map((g) => pairs(slope, 100 * g, 100 * g + 100));
  const all = pairs(wave, 0, 1e6);
  const eachLine = () => {
    const coefficients = new Float64Array(2 * groups.length);
    for (let g = 0; g < groups.length; g++)
      ({ b: coefficients[2 * g], a: coefficients[2 * g + 1] } = line(groups[g]));
    return coefficients;
  };
  await compare("beside d3-regression", [
    [
      "one line through 100 points, refined",
      2,
      (more) => fit(few, itsValues, more),
      () => line(groups[0]),
    ],
    [
      "fitMany, 10,000 lines of 100 points",
      0.2,
      (more) => fitMany(x, slope, { offsets, ...more }),
      eachLine,
    ],
    [
      "degree 10, n = 1e6",
      0.17,
      (more) => fit(x, wave, { basis: polynomial(10), ...more }),
      () => poly(all),
    ],
  ]);
}

async function variants() {
  const [rows, cols] = [2e5, 16];
  const { F, y } = makeProblem(rows, cols);
  const plain = () => fit(F, y, { basis });
  const weights = typed(rows, () => random.uniform(0.5, 2));
  const outputs = {
    data: typed(100 * rows, (at) => y[Math.floor(at / 100)] + random.uniform(-1, 1)),
    rows,
    cols: 100,
  };
  const byColumn = typed(rows * cols, (at) => F.data[(at % rows) * cols + Math.floor(at / rows)]);
  const named = Object.fromEntries(
    range(cols).map((k) => [`x${k}`, byColumn.slice(k * rows, (k + 1) * rows)]),
  );
  const floats = [{ ...F, data: Float32Array.from(F.data) }, Float32Array.from(y)];
  const nested = range(rows).map((i) => Array.from(F.data.subarray(i * cols, (i + 1) * cols)));
  const model = plain();

  const long = makeProblem(3e5, cols);
  const blocks = range(1e5).flatMap(() => random.semidefinite(3, 8).flat());
  const coupled = [
    { data: long.F.data, rows: 1e5, cols: 3 * cols },
    { data: long.y, rows: 1e5, cols: 3 },
    { basis: blockDesign({ outputs: 3 }), weightBlocks: Float64Array.from(blocks) },
  ];
  const fitter = (x, y, options) => (more) => fit(x, y, { basis, ...options, ...more });
  await compare("beside the plain fit of 2e5 × 16", [
    ["a constant and weights", 1.35, fitter(F, y, { basis: affine(), weights }), plain],
    ["100 outputs", 12, fitter(F, outputs), plain],
    [
      "1e5 blocks of 3×3, beside 3e5 × 16",
      2,
      fitter(...coupled),
      () => fit(long.F, long.y, { basis }),
    ],
    ["named columns", 1, fitter(named, y), plain],
    ["column-major", 1, fitter({ ...F, data: byColumn, order: "column-major" }, y), plain],
    ["Float32", 1, fitter(...floats), plain],
    ["arrays of rows", 3, fitter(nested, y), plain],
    ["predict", 1, () => model.predict(F), plain],
    [
      "15 terms of no effect, R² near 1",
      "",
      fitter(
        F,
        typed(rows, (i) => F.data[i * cols] + 1e-3 * random.normal()),
      ),
      plain,
    ],
  ]);
}

async function sizes() {
  const table = [["n × m", "GFLOP/s", "neighbour", "its GFLOP/s", "ratio"]];
  for (const pair of [
    ["2e4x1024", "5e4x256"],
    ["2e4x1024", "2e4x1000"],
    ["262144x64", "250000x62"],
    ["65536x256", "60000x250"],
    ["1e7x16", "1e6x16"],
    ["2e6x64", "2e5x64"],
  ]) {
    const problems = pair.map((shape) => makeProblem(...shape.split("x").map(Number)));
    const times = await race(
      problems.map(
        ({ F, y }) =>
          () =>
            fit(F, y, { basis }),
      ),
    );
    const rates = problems.map(
      ({ F: { rows, cols } }, k) => (rows * cols * (cols + 3)) / times[k].ms / 1e6,
    );
    const [own, other] = pair.map((shape) => shape.replace("x", " × "));
    table.push([
      own,
      rates[0].toFixed(1),
      other,
      rates[1].toFixed(1),
      (rates[0] / rates[1]).toFixed(2),
    ]);
  }
  printTable(table);
}

await runSections({ curves, variants, sizes });
