// Has other threads draft the pieces of a large file before their turn comes.

import type { Snapshot } from "../cells/columns.js";
import type { Team } from "../team.js";
import type { Draft, Job } from "./draft.js";
import type { Plan } from "./sieve.js";

export type Drafters = Team<Job, Draft>;

/** Starts a team, where there are cores for one. */
export type Threads = (plan: Plan) => Drafters | undefined;

/** A team takes about as long to start as so many characters take to read. */
const LARGE = 2 ** 23;

/** The pieces that each thread has in hand. */
const DEPTH = 8;

/** The pieces in order, each with its draft if it has one. */
export async function* drafted(
  pieces: AsyncIterator<string, void>,
  start: () => Drafters | undefined,
  reader: { readonly snapshot: Snapshot | null },
): AsyncGenerator<[string, (Draft | null)?], void> {
  const queue: [string, Promise<Draft | null>?][] = [];
  let team: Drafters | undefined;
  let length = 0;
  let failure: { error: unknown } | undefined;
  for (;;) {
    // A fault of the source waits for its turn, like any other.
    const next = await pieces.next().catch((error: unknown) => void (failure = { error }));
    if (!next || next.done) break;
    const piece = next.value;
    if (length < LARGE && (length += piece.length) >= LARGE) team = start();
    const snapshot = team && reader.snapshot;
    queue.push([piece, snapshot ? team?.run({ piece, snapshot }) : undefined]);
    for (const [text, draft] of queue.splice(0, queue.length - DEPTH * (team?.size ?? 0)))
      yield [text, await draft];
  }
  for (const [text, draft] of queue) yield [text, await draft];
  if (failure) throw failure.error;
}
