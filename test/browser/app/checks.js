import { Accumulator, Fit, fit, fitStream, kernelBuild, polynomial } from "gramfit";
import { fitParallel } from "gramfit/parallel";
import { plotFit } from "gramfit/present";

/** Fits y = 1 + 2x + 3x² in every way there is. A way that fails gives its message. */
export async function fitEveryWay() {
  const Memory = globalThis.SharedArrayBuffer ?? ArrayBuffer;
  const [x, y] = [0, 1].map(() => new Float64Array(new Memory(8 * 400_000)));
  for (let j = 0; j < x.length; j++) {
    x[j] = (j % 100) - 50;
    // The second half repeats the first with the noise negated, so only all the rows together give 1, 2, 3.
    y[j] = 1 + 2 * x[j] + 3 * x[j] ** 2 + (j < 200_000 ? 1 : -1) * Math.sin(j % 200_000);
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
    async crowd() {
      const some = (values) => [0, 1, 2, 200_000, 200_001, 200_002].map((j) => values[j]);
      return (
        await Promise.all(
          Array.from({ length: 200 }, () => fitParallel(some(x), some(y), { basis })),
        )
      ).at(-1);
    },
    async afterAbort() {
      const controller = new AbortController();
      const options = {
        basis,
        signal: controller.signal,
        onProgress: () => controller.abort("stop"),
      };
      const outcome = await fitParallel(x, y, options).catch((reason) => reason);
      if (outcome !== "stop") throw new Error(`the abort gave ${outcome}`);
      return fitParallel(x, y, { basis });
    },
    plot() {
      const model = fit(x, y, { basis });
      const svg = plotFit(model, { x, y }, { title: "<&\0>" });
      // A worker has no parser.
      const parsed = globalThis.DOMParser && new DOMParser().parseFromString(svg, "image/svg+xml");
      if (parsed && parsed.title !== "<&\uFFFD>") throw new Error("the plot is not well formed");
      return model;
    },
  };
  const results = { shared: Memory !== ArrayBuffer };
  for (const [name, way] of Object.entries(ways)) {
    try {
      results[name] = Array.from((await way()).coefficients, (value) =>
        Number(value.toFixed(6)),
      ).join();
      results.build = kernelBuild();
    } catch (error) {
      results[name] = error.message;
    }
  }
  return results;
}
