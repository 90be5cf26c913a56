// What the calls that take time have in common: progress, and being told to stop.

import { checkFunction } from "../core/checks.js";
import { show } from "../core/errors.js";

/** The part of an `AbortSignal` that is used. */
export interface Signal {
  readonly aborted: boolean;
  readonly reason: unknown;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

export interface WaitingOptions<Progress> {
  /** Aborting it rejects the call with the signal's reason. */
  readonly signal?: Signal;
  readonly onProgress?: (progress: Progress) => void;
}

/** @internal */
export function readWaiting<Progress>(options: Record<string, unknown>): WaitingOptions<Progress> {
  const { signal, onProgress } = options as WaitingOptions<Progress>;
  if (onProgress !== undefined) checkFunction("onProgress", onProgress);
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw new TypeError(`signal must be an AbortSignal, got ${show(signal)}`);
  }
  return { signal, onProgress };
}

/** @internal Starts some work and waits for it, but no longer than until the signal aborts. */
export async function unlessAborted<T>(
  signal: Signal | undefined,
  start: () => T | Promise<T>,
): Promise<T> {
  if (!signal) return start();
  if (signal.aborted) throw signal.reason;
  let stop = (): void => {};
  try {
    return await new Promise<T>((resolve, reject) => {
      stop = () => reject(signal.reason);
      signal.addEventListener("abort", stop);
      Promise.resolve(start()).then(resolve, reject);
    });
  } finally {
    signal.removeEventListener("abort", stop);
  }
}

/** @internal Lets the event loop turn. Unlike a timer, a message is not delayed in a background tab. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}
