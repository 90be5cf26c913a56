// The code of a worker thread. The build bundles it into a string, because no other way of finding a
// worker's file survives every bundler.

import { createBirpc } from "birpc";
import { JsonReader } from "../../core/json.js";
import { adoptModules } from "../../core/wasm.js";
import { scoped } from "../../core/workspace.js";
import { Columns } from "../../data/columns.js";
import { Flat } from "../../data/matrices.js";
import type { Table } from "../../data/table.js";
import { runPass } from "../../passes/pass.js";
import { Reader } from "../../passes/tiles/reader.js";
import type { Strategy } from "../../solvers/linear/reduction.js";
import { restoreCriterion } from "../../solvers/reweighted/catalogue.js";
import { fitGroups } from "../../solvers/small/groups.js";
import { encodeFits } from "./group-fits.js";
import { decodeModel, decodeRequest, type GroupsOrder } from "./order.js";
import {
  channel,
  type Job,
  type Port,
  type Reply,
  type Slice,
  type WorkerCalls,
} from "./protocol.js";
import * as passes from "../../passes/generated/all.js";

function strategyOf({ strategy, criterion }: GroupsOrder): Strategy {
  return {
    ...strategy,
    criterion: criterion && restoreCriterion(new JsonReader("job", criterion)),
  };
}

function work(job: Job): Reply {
  const { order } = job;
  const { design } = decodeModel(order.stored);
  const table = ({ cols, runs }: Slice): Table =>
    runs.length > 1
      ? new Columns("part", runs, null)
      : new Flat("part", runs[0] ?? [], job.rows, cols, true);
  const batch = {
    x: table(job.x),
    y: job.y && table(job.y),
    weights: job.weights && table(job.weights),
    blocks: job.blocks && table(job.blocks),
    extras: job.extras && table(job.extras),
    abscissa: job.abscissa && table(job.abscissa),
  };
  const selected = job.selected ? batch : design.select(batch);
  const result =
    "offsets" in order
      ? encodeFits(fitGroups(design, strategyOf(order), selected, order.offsets))
      : scoped(() => runPass(decodeRequest(order, passes), new Reader(design, selected)));
  return { result, buffer: job.buffer };
}

export function serve(port: Port): void {
  createBirpc<object, WorkerCalls>({ start: adoptModules, work }, channel(port));
}
