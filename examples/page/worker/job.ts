/** A piece of work in the worker that can be watched and abandoned. */
export interface Job {
  /** Reports progress now and then, and throws if the job has been abandoned. */
  step(doing: string, share: number): Promise<void>;
  /** The same, before work that cannot report or stop. */
  begin(doing: string): Promise<void>;
}

/** How long the worker may go without looking at its messages, in ms. */
const TURN = 30;

export function startJob(
  signal: AbortSignal,
  report: (doing: string, share?: number) => void,
): Job {
  let last = performance.now();
  async function turn(doing: string, share?: number): Promise<void> {
    await new Promise((resolve) => setTimeout(resolve));
    signal.throwIfAborted();
    report(doing, share);
    last = performance.now();
  }
  return {
    begin: turn,
    step: async (doing, share) =>
      performance.now() - last > TURN ? turn(doing, share) : undefined,
  };
}
