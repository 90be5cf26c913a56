// The program of a thread that drafts pieces of a file.

import { parentPort, workerData } from "node:worker_threads";
import { drafter, type Job } from "./draft.js";
import type { Plan } from "./sieve.js";

const draft = drafter(workerData as Plan);
parentPort?.on("message", (job: Job) => parentPort?.postMessage(draft(job)));
