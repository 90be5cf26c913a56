import { fitStream, linear } from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { correctDigits } from "../../test/support/numbers.js";
import { makeProblem } from "../problem.js";

/** Times some work, and the longest wait of a timer that is always due. */
async function watch(work) {
  await new Promise((resolve) => setTimeout(resolve, 200));
  const start = performance.now();
  let [last, pause] = [start, 0];
  const tick = () =>
    ([last, pause] = [performance.now(), Math.max(pause, performance.now() - last)]);
  const timer = setInterval(tick, 1);
  const result = await work();
  tick();
  clearInterval(timer);
  return { result, ms: last - start, pause };
}

/** Each is the first fit of its kind in the page, so compiling and starting workers are counted. */
export async function measure() {
  const [rows, cols, size] = [1e7, 8, 5e4];
  const basis = linear();
  const { F, y, solution } = makeProblem(
    rows,
    cols,
    crossOriginIsolated ? SharedArrayBuffer : ArrayBuffer,
  );
  function* batches() {
    for (let start = 0; start < rows; start += size) {
      const data = F.data.subarray(cols * start, cols * (start + size));
      yield { x: { data, rows: size, cols }, y: y.subarray(start, start + size) };
    }
  }
  const ways = crossOriginIsolated
    ? { "fitParallel, shared input": () => fitParallel(F, y, { basis }) }
    : {
        "fitParallel, ordinary arrays": () => fitParallel(F, y, { basis }),
        "fitStream on the main thread": () => fitStream(batches(), { basis }),
      };
  const table = [];
  for (const [name, way] of Object.entries(ways)) {
    const { result, ms, pause } = await watch(way);
    table.push([
      name,
      ms.toFixed(0),
      pause.toFixed(0),
      correctDigits(result.coefficients, solution).toFixed(1),
    ]);
  }
  return table;
}
