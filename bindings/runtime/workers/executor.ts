import { WorkerError } from "../../core/errors.js";
import { scoped } from "../../core/workspace.js";
import { type Batch, isRounded } from "../../data/batch.js";
import type { Design } from "../../design/design.js";
import { findObserved } from "../../passes/observed.js";
import { isNumbering, Merger, type Request, type Result, runPass } from "../../passes/pass.js";
import { statisticsPass } from "../../passes/statistics.js";
import { Reader, type Span } from "../../passes/tiles/reader.js";
import { unlessAborted } from "../waiting.js";
import { columnsIn } from "./chunk.js";
import { encodeRequest, type Order } from "./order.js";
import type { WorkerPool } from "./pool.js";
import { patience, type Schedule, Sender, share } from "./schedule.js";

/** A part has up to this many numbers, 8 MB: quick to copy, and long enough to be worth a message. */
const PART_NUMBERS = 2 ** 20;

/**
 * Answers the solver's requests with a pool of workers. The rows are cut into parts whose size
 * depends only on the problem, and answers are combined in the order of the parts. So the result is
 * the same whatever the timing and the number of threads.
 */
export class WorkerExecutor {
  private readonly spans: Span[] = [];

  private readonly sender: Sender;
  private pass = 0;
  private preceding?: number[];

  constructor(
    private readonly pool: WorkerPool,
    private readonly design: Design,
    private readonly batch: Batch,
    private readonly schedule: Schedule,
  ) {
    this.sender = new Sender(batch);
    const columns = Math.max(columnsIn(batch), design.nonzeros + design.outputs);
    const most = PART_NUMBERS / columns;
    // Every part costs a factor, which its rows must outweigh.
    const least = (design.storage === "sparse" ? 16 : 2) * design.unknowns;
    // The last parts shrink, so that the workers finish together.
    for (let start = 0, { rows } = batch.x; start < rows;) {
      const size = Math.max(Math.min(most, (rows - start) / 4), most / 8, least);
      this.spans.push([start, (start = Math.min(rows, start + Math.ceil(size / 128) * 128))]);
    }
  }

  answer(request: Request): Promise<Result> {
    return unlessAborted(this.schedule.signal, async () => {
      // A request for certain rows is for a small sample, which is not worth sending anywhere.
      if (request.reading.spans) return this.answerHere(request);
      const result = await this.share(request);
      // Workers are sent doubles, so only this thread knows what rounding any bigints cost.
      return isRounded(this.batch) ? { ...result, counts: this.statistics().counts } : result;
    });
  }

  private answerHere(request: Request): Result {
    return scoped(() => runPass(request, new Reader(this.design, this.batch)));
  }

  private statistics(): Result {
    return this.answerHere({ pass: statisticsPass, args: null, reading: {} });
  }

  /** How many observations come before each part. */
  private countPreceding(): number[] {
    const { design, batch, spans } = this;
    const allCount = !batch.weights && !batch.blocks && design.specification.missing !== "omit";
    const observed = allCount ? null : findObserved(design, batch);
    let [row, before] = [0, 0];
    return spans.map(([start]) => {
      for (; row < start; row++) before += observed?.[row] ?? 1;
      return before;
    });
  }

  private async share(request: Request): Promise<Result> {
    const order = encodeRequest(request, this.design);
    const merger = new Merger(request);
    const { spans, schedule } = this;
    const pass = ++this.pass;
    const preceding = isNumbering(request.args) && (this.preceding ??= this.countPreceding());
    const orderFor = (part: number): Order =>
      preceding ? { ...order, args: { ...order.args, before: preceding[part] } } : order;
    await share<Result>(this.pool, schedule, {
      count: spans.length,
      work: (thread, part) =>
        this.sender.send(thread, orderFor(part), spans[part], patience(this.design, spans[0][1])),
      take(result, part) {
        merger.add(result);
        schedule.report(spans[part][1], pass);
      },
      explain: (error, part) => this.explain(error, request, part),
    });
    return merger.total();
  }

  /**
   * A worker knows neither the caller's names nor where its rows came from. Reading them again here
   * meets the same fault, and describes it properly.
   */
  private explain(error: unknown, request: Request, part: number): never {
    if (!(error instanceof WorkerError))
      this.answerHere({ ...request, reading: { spans: [this.spans[part]] } });
    throw error;
  }
}
