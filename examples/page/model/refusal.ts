import type { Offer } from "../protocol.js";

/** Why a file or a choice cannot be fitted, and the nearest that might be. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly offers: readonly Offer[] = [],
    /** Whether the fault is in the file, so that reading it in another way may help. */
    readonly inFile = false,
  ) {
    super(message);
  }
}
