import Benchmark from "benchmark";

const ROUNDS = 3;

const quantile = (values, p) =>
  values.toSorted((a, b) => a - b)[Math.round(p * (values.length - 1))];

export const median = (values) => quantile(values, 0.5);

/** Seconds for each call. An `async` function is waited for. */
function sample(work) {
  const defer = work[Symbol.toStringTag] === "AsyncFunction";
  return new Promise((resolve, reject) => {
    new Benchmark({
      ...{ defer, maxTime: 0.6, minSamples: 1 },
      fn: defer ? (deferred) => work().then(() => deferred.resolve(), reject) : work,
      onComplete: ({ target }) =>
        target.error ? reject(target.error) : resolve(target.stats.sample),
    }).run();
  });
}

/**
 * Times some functions with benchmark.js. They take turns over several rounds, so that a noisy spell
 * on the machine falls on all of them. One given as `{ seconds() }` times itself. Returns each one's
 * median in ms, and its interquartile range as a share of that.
 */
export async function race(contenders) {
  const samples = contenders.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [k, work] of contenders.entries())
      samples[k].push(...(work.seconds?.() ?? (await sample(work))));
  }
  return samples.map((seconds) => ({
    ms: 1000 * median(seconds),
    spread: (quantile(seconds, 0.75) - quantile(seconds, 0.25)) / median(seconds),
  }));
}
