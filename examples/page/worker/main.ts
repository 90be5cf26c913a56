// Holds the data, and does everything that takes time.

import { createBirpc } from "birpc";
import { numbersIn } from "../model/choice.js";
import type { PageCalls, Request, Source, Tasks, WorkerCalls } from "../protocol.js";
import { explain } from "./failures.js";
import { planOf, studyOf } from "./fitting.js";
import { readHeader } from "./header.js";
import { type Job, startJob } from "./job.js";
import { writeModel } from "./model-file.js";
import { drawPlot } from "./plot.js";
import { predictInWords, writePredictions } from "./predictions.js";
import { race } from "./race.js";
import { report } from "./report.js";
import { datesIn } from "./rows.js";

const tasksOf = (job: Job): Tasks => ({
  open: (source) => readHeader(source, job),
  async plan(request) {
    const { model, profiles } = await planOf(request, job);
    const draft = {
      shape: "terms",
      formula: model.formula,
      smoothed: model.kind === "smooth",
      start: "",
    } as const;
    const [x] = numbersIn(request.choice);
    return { draft, dates: datesIn(profiles).includes(x?.name) };
  },
  fit: async (request) => report(await studyOf(request, job)),
  plot: async (request, width) => drawPlot(await studyOf(request, job), width),
  predict: async (request, point) => predictInWords(await studyOf(request, job), point),
  predictions: async (request) => writePredictions(await studyOf(request, job), job),
  modelFile: async (request) => writeModel(await studyOf(request, job)),
  race: async (request) => race(await studyOf(request, job), job),
});

let controller = new AbortController();

const page = createBirpc<PageCalls, WorkerCalls>(
  {
    async perform(task, args) {
      const tasks = tasksOf(
        startJob(controller.signal, (doing, share) => void page.progress(doing, share)),
      );
      try {
        return { value: await Reflect.apply(tasks[task], tasks, args) };
      } catch (error) {
        const first = args[0] as Source | Request;
        const { reading } = "source" in first ? first.source : first;
        const fitting = task === "fit" || task === "plan";
        return { failure: explain(error, reading, fitting ? (first as Request) : undefined) };
      }
    },
    abandon() {
      controller.abort();
      controller = new AbortController();
    },
  },
  {
    post: (message) => postMessage(message),
    on: (receive) => addEventListener("message", ({ data }) => receive(data)),
    eventNames: ["progress"],
  },
);
