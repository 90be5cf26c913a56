import { Accumulator, Fit, fit, fitStream, kernelBuild, polynomial } from "gramfit";
import { fitParallel } from "gramfit/parallel";

/** Fits y = 1 + 2x + 3x² in every way there is. A way that fails gives its message. */
export async function fitEveryWay() {
  const Memory = globalThis.SharedArrayBuffer ?? ArrayBuffer;
  const [x, y] = [0, 1].map(() => new Float64Array(new Memory(8 * 400_000)));
  for (let j = 0; j < x.length; j++) {
    x[j] = (j % 101) - 50;
    y[j] = 1 + 2 * x[j] + 3 * x[j] ** 2;
  }
  const basis = polynomial(2);
  const ways = {
    fit: () => fit(x, y, { basis }),
    json: () => Fit.fromJSON(JSON.stringify(fit(x, y, { basis }))),
    bytes: () => Accumulator.deserialize(new Accumulator({ basis }).add(x, y).serialize()).solve(),
    stream: () =>
      fitStream(new ReadableStream({ start: (out) => (out.enqueue({ x, y }), out.close()) }), {
        basis,
      }),
    parallel: () => fitParallel(x, y, { basis, threads: 2 }),
  };
  const results = { shared: Memory !== ArrayBuffer };
  for (const [name, way] of Object.entries(ways)) {
    try {
      results[name] = Array.from((await way()).coefficients, (value) =>
        Number(value.toFixed(9)),
      ).join();
      results.build = kernelBuild();
    } catch (error) {
      results[name] = error.message;
    }
  }
  return results;
}
