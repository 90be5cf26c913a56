// Runs in Chromium. The data are seeded, so they are the same as those that native peers get from Node.

import { CASES } from "./table.js";
import { type Job, localRunner, prepare, type Runner } from "./contest.js";

export const runners: Runner[] = [];

export async function start(job: Job): Promise<void> {
  const [work, ...peers] = await prepare(CASES, job);
  for (const [k, contender] of [{ work }, ...peers].entries())
    if ("work" in contender) runners[k] = localRunner(contender.work);
}
