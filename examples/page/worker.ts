// Holds the data, and does everything that takes time.

import { createBirpc } from "birpc";
import { TableError } from "gramfit/files";
import { numericColumns, readPoints } from "./columns.js";
import { type Job, startJob } from "./job.js";
import { Study } from "./model.js";
import type { Choice, Failure, PageCalls, Reading, WorkerCalls } from "./protocol.js";
import { race } from "./race.js";

let source: { file: Blob; reading: Reading } = { file: new Blob(), reading: {} };
let loaded: { x: string; y: string; study: Study } | undefined;
let controller = new AbortController();

async function perform<T>(work: (job: Job) => Promise<T>): Promise<T | Failure | null> {
  controller.abort();
  const { signal } = (controller = new AbortController());
  try {
    return await work(
      startJob(signal, (doing, share) => void (signal.aborted || page.progress(doing, share))),
    );
  } catch (error) {
    if (signal.aborted) return null;
    return {
      message: (error as Error).message,
      remedies: error instanceof TableError ? error.remedies : [],
    };
  }
}

async function studyOf({ x, y }: Choice, job: Job): Promise<Study> {
  if (loaded?.x === x && loaded.y === y) return loaded.study;
  const points = await readPoints(source.file, source.reading, [x, y], job);
  job.signal.throwIfAborted();
  return (loaded = { x, y, study: new Study(points) }).study;
}

const page = createBirpc<PageCalls, WorkerCalls>(
  {
    open(file, reading) {
      [source, loaded] = [{ file, reading }, undefined];
      return perform(async (job) => ({ columns: await numericColumns(file, reading, job) }));
    },
    fit: (choice) => perform(async (job) => (await studyOf(choice, job)).fit(choice, job)),
    race: (choice) =>
      perform(async (job) => race((await studyOf(choice, job)).points, choice.degree, job)),
    cancel: () => controller.abort(),
  },
  {
    post: (message) => postMessage(message),
    on: (receive) => addEventListener("message", ({ data }) => receive(data)),
    eventNames: ["progress"],
  },
);
