// The code of a worker thread. The build bundles it into a string, because no other way of finding a
// worker's file survives every bundler.

import { createBirpc } from "birpc";
import { Columns } from "../data/columns.js";
import { Flat } from "../data/matrices.js";
import type { Table } from "../data/table.js";
import { Field } from "../field.js";
import { FOLDS } from "../fold/folds.js";
import type { Frame } from "../model/frame.js";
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

interface Setting {
  readonly text: string;
  readonly model: Model;
  readonly frame: Frame | null;
}

/** The parts of a pass all have the same. */
let latest: Setting | undefined;

function restoreSetting(text: string): Setting {
  const saved = new Field("job", JSON.parse(text));
  const { model } = restoreModel(
    saved.get("model"),
    restoreSpecification(saved.get("model"), undefined),
    saved.get("dates"),
    2,
  );
  return { text, model, frame: saved.get("frame").optional((frame) => restoreFrame(frame, model)) };
}

function restoreRequest(request: PlainRequest, frame: Frame | null): Request {
  if (request.kind === "survey" || !frame) return { kind: "survey" };
  return request.kind === "fold"
    ? { ...request, frame, fold: FOLDS[request.method] }
    : { ...request, frame };
}

function work(job: Job): Outcome {
  const { model, frame } =
    latest?.text === job.setting ? latest : (latest = restoreSetting(job.setting));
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
  const request = restoreRequest(job.request, frame);
  const read = (): unknown =>
    answer(request, new Reader(model, job.selected ? batch : model.select(batch)));
  return { answer: scoped(read), buffer: job.buffer };
}

export function serve(port: Port): void {
  createBirpc<object, WorkerCalls>({ start: setWasmModule, work }, channel(port));
}
