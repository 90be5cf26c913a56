// Batches on this thread, as a source that can be read again.

import { count } from "../../core/errors.js";
import { scoped } from "../../core/workspace.js";
import { type Batch, checkNotEmpty, withOffset } from "../../data/batch.js";
import { labelling, Labels } from "../../data/clusters.js";
import type { Table } from "../../data/table.js";
import { type Design, layoutOf } from "../../design/design.js";
import { isNumbering, Merger, type Request, type Result, runPass } from "../../passes/pass.js";
import { Reader, type Span, within } from "../../passes/tiles/reader.js";
import type { Take } from "./batches.js";
import { RowBuffer } from "./buffer.js";
import { type Excerpt, excerptOf } from "./excerpt.js";
import type { Findings, Setting, Source } from "./source.js";
import {
  type AccumulatorState,
  addBatch,
  designFor,
  designOf,
  emptyState,
  readBatch,
  shapeOf,
  widenDesign,
} from "./state.js";

export class Rereading implements Source {
  /**
   * @param read Reads the batches from their start, and returns how many rows they had.
   * @param rows How many they had before, if they have been explored elsewhere.
   * @param labels The codes of the clusters, which grow as they are met.
   */
  constructor(
    private readonly read: (take: Take) => Promise<number>,
    private readonly setting: Setting,
    private rows = 0,
    readonly labels = setting.clusters.map(() => new Labels()),
  ) {}

  async explore(): Promise<Findings | null> {
    const { specification, method, outputs } = this.setting;
    let design: Design | undefined;
    let state: AccumulatorState | undefined;
    const visit = (batch: Batch): void => {
      design ??= designFor(specification, layoutOf(checkNotEmpty(batch), specification), outputs);
      if (method && !design.inputs.some(({ unstreamable }) => unstreamable))
        state = addBatch(state ?? emptyState(design, method), batch);
      design = state ? designOf(state) : widenDesign(design, batch);
    };
    this.rows = await this.each(() => design, visit);
    return design ? { rows: this.rows, design, state } : null;
  }

  async answer(design: Design, request: Request): Promise<Result> {
    const merger = new Merger(request);
    let before = isNumbering(request.args) ? (request.args.before as number) : 0;
    await this.again(design, request.reading.spans, (batch, spans) => {
      const args = isNumbering(request.args) ? { ...request.args, before } : request.args;
      const own = { ...request, args, reading: { ...request.reading, spans } };
      const result = scoped(() => runPass(own, new Reader(design, batch)));
      before += result.counts.observations;
      merger.add(result);
    });
    return merger.total();
  }

  async excerpt(design: Design, spans: readonly Span[]): Promise<Excerpt> {
    const pieces: Excerpt[number][] = [];
    await this.again(design, spans, (batch, own) => pieces.push(excerptOf(batch, own as Span[])));
    return pieces;
  }

  /** Visits the selected columns of each batch that meets the spans, with those that lie in it. */
  private async again(
    design: Design,
    spans: readonly Span[] | undefined,
    visit: (batch: Batch, spans: Span[] | undefined) => void,
  ): Promise<void> {
    let start = 0;
    const found = await this.each(
      () => design,
      (batch) => {
        const own = spans && within(spans, start, batch.x.rows);
        start += batch.x.rows;
        if (own?.length !== 0) visit(design.select(batch), own);
      },
    );
    if (found === this.rows) return;
    throw new RangeError(
      `the source must give the same rows each time it is read, but gave ${count(this.rows, "row")} and then ${found}`,
    );
  }

  /** A batch costs a sparse design some work for every term, so small ones are joined. */
  private async each(
    current: () => Design | undefined,
    visit: (batch: Batch) => void,
  ): Promise<number> {
    const label = labelling(this.setting.clusters, this.labels);
    let buffer = new RowBuffer();
    const flush = (): void => {
      const design = current();
      const joined = design && buffer.toBatch(design);
      if (joined) visit(joined);
      buffer = new RowBuffer();
    };
    const rows = await this.read((x, y, weighting, data) => {
      const design = current();
      const given = readBatch(design && shapeOf(design), x, y, weighting);
      if (given.x.rows === 0) return 0;
      const batch = withOffset(label(given, x, data), (weighting as { offset?: Table }).offset);
      const held = design?.storage === "sparse" && !batch.extras && buffer.accept(design, batch);
      if (!held || buffer.isFull(design as Design)) flush();
      if (!held) visit(batch);
      return batch.x.rows;
    });
    flush();
    return rows;
  }
}
