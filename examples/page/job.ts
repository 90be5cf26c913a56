/** A piece of work in the worker that can be watched and cancelled. */
export interface Job {
  readonly signal: AbortSignal;
  /** Reports progress, and gives a cancellation the chance to arrive. */
  step(doing: string, share: number): Promise<void>;
}

/** How long the worker may go without looking at its messages, in ms. */
const TURN = 30;

export function startJob(signal: AbortSignal, report: (doing: string, share: number) => void): Job {
  let last = performance.now();
  return {
    signal,
    async step(doing, share) {
      if (performance.now() - last > TURN) {
        report(doing, share);
        await new Promise((resolve) => setTimeout(resolve));
        last = performance.now();
      }
      signal.throwIfAborted();
    },
  };
}
