// The code of a worker thread. The build bundles it into a string, because no other way of finding a
// worker's file survives every bundler.

import { createBirpc } from "birpc";
import { Columns, Flat, type Table } from "../data/table.js";
import { Field } from "../field.js";
import { FOLDS } from "../fold/folds.js";
import type { Model } from "../model/model.js";
import { answer, type Request } from "../solve/task.js";
import { restoreFrame, restoreModel, restoreSpecification } from "../storage/model.js";
import { Reader } from "../tiles/reader.js";
import { setWasmModule } from "../wasm/load.js";
import { scoped } from "../wasm/workspace.js";
import {
  channel,
  type Job,
  type Outcome,
  type PlainRequest,
  type Port,
  type Slice,
  type WorkerCalls,
} from "./protocol.js";

function restoreRequest(request: PlainRequest, model: Model): Request {
  if (request.kind === "survey") return request;
  const frame = restoreFrame(new Field("job", request.frame), model);
  return request.kind === "fold"
    ? { ...request, frame, fold: FOLDS[request.method] }
    : { ...request, frame };
}

function work(job: Job): Outcome {
  const saved = new Field("job", job.model);
  const model = restoreModel(saved, restoreSpecification(saved, undefined));
  const table = ({ cols, runs }: Slice): Table =>
    runs.length > 1
      ? new Columns("part", runs, null)
      : new Flat("part", runs[0] ?? [], job.rows, cols, true);
  const batch = {
    x: table(job.x),
    y: job.y && table(job.y),
    weights: job.weights && table(job.weights),
    blocks: job.blocks && table(job.blocks),
  };
  const request = restoreRequest(job.request, model);
  const read = (): unknown =>
    answer(request, new Reader(model, job.selected ? batch : model.select(batch)));
  return { answer: scoped(read), buffer: job.buffer };
}

export function serve(port: Port): void {
  createBirpc<object, WorkerCalls>({ start: setWasmModule, work }, channel(port));
}
