// The race of the solvers on one shape, in Node or in a page.

import { fit, kernelBuild, linear } from "gramfit";
import { correctDigits } from "../test/support/numbers.js";
import { emlapackDgels, mlMatrixNormal, numpyTsNormal, plainLoop } from "./peers.js";
import { makeProblem } from "./problem.js";
import { race } from "./race.js";

const ours = (method) => (F, y) => fit(F, y, { basis: linear(), method }).coefficients;

const STEPS = 1e5;

/** The two things that no solver can beat: copying its input into Wasm memory, and multiply-adds on registers. */
function limits({ data }, y, peak) {
  const memory = new Float64Array(new WebAssembly.Memory({ initial: 1 }).buffer);
  const { multiplyAdd } = new WebAssembly.Instance(
    new WebAssembly.Module(Uint8Array.from(peak[kernelBuild()])),
  ).exports;
  const copy = () => {
    for (const values of [data, y]) {
      for (let at = 0; at < values.length; at += memory.length)
        memory.set(values.subarray(at, at + memory.length));
    }
  };
  return { copy, peak: () => multiplyAdd(STEPS) };
}

/** Each solver's time and digits, the time to copy, and the peak rate in GFLOP/s. `native` solvers time themselves. */
export async function contest(shape, { lapack, peak, native = {} }) {
  const [rows, cols] = shape.split("x").map(Number);
  const { F, y, solution } = makeProblem(rows, cols);
  const solvers = {
    auto: ours("auto"),
    cholesky: ours("cholesky"),
    qr: ours("qr"),
    loop: plainLoop,
    mlMatrix: mlMatrixNormal,
    numpyTs: numpyTsNormal,
    dgels: emlapackDgels.bind(null, lapack),
  };
  const [works, digits] = [limits(F, y, peak), {}];
  for (const [key, solve] of Object.entries(solvers)) {
    digits[key] = correctDigits(solve(F, y), solution);
    works[key] = () => solve(F, y);
  }
  for (const [key, prepare] of Object.entries(native)) {
    const turn = prepare(F, y);
    digits[key] = correctDigits(turn().coefficients, solution);
    works[key] = { seconds: () => turn().seconds };
  }
  const times = await race(Object.values(works));
  const results = Object.fromEntries(
    Object.keys(works).map((key, k) => [key, { ...times[k], digits: digits[key] }]),
  );
  return {
    rows,
    cols,
    results,
    peakRate: (48 * STEPS) / results.peak.ms / 1e6,
    build: kernelBuild(),
  };
}
