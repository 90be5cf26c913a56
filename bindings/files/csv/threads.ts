// The threads that draft pieces of a text in Node.

import { source } from "../generated/csv-worker.js";
import { startTeam } from "../node-team.js";
import type { Threads } from "./ahead.js";
import type { Draft, Job } from "./draft.js";

/** Ample for one piece. V8 would otherwise let garbage grow with the machine's memory. */
const HEAP = { maxYoungGenerationSizeMb: 24, maxOldGenerationSizeMb: 64 };

export const threads: Threads = (plan) => {
  // Options may hold what cannot be sent, such as a callback.
  const workerData = { ...plan, dialect: JSON.parse(JSON.stringify(plan.dialect)) as unknown };
  return startTeam<Job, Draft>(source, { eval: true, workerData, resourceLimits: HEAP });
};
