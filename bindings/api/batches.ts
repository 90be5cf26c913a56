// A function that gives the same batches each time, as data that can be read again.

import type { Labels } from "../data/clusters.js";
import { type Kind, NamedData } from "../data/named.js";
import { namesIn, parseFormula } from "../design/formula/formula.js";
import type { Frame } from "../design/formula/frame.js";
import { Learner, type Tallies } from "../design/formula/learn.js";
import {
  type BatchSource,
  inBatch,
  readBatches,
  type StreamProgress,
  type Take,
  takeBatch,
} from "../runtime/streams/batches.js";
import { Rereading } from "../runtime/streams/reread.js";
import type { Setting } from "../runtime/streams/source.js";
import type { WaitingOptions } from "../runtime/waiting.js";
import { readWith } from "./formula.js";
import type { Kinds, Rereadable } from "./rereadable.js";

/** @internal */
export class Batches implements Rereadable {
  constructor(
    private readonly open: () => BatchSource<unknown>,
    private readonly waiting: WaitingOptions<StreamProgress> = {},
  ) {}

  /** It reads only until each column that the formula names has shown a value. */
  async kinds(formula: string): Promise<Kinds | null> {
    const named = parseFormula(formula).flatMap(namesIn);
    let kinds: Map<string, Kind | null> | undefined;
    let unknown: string[] = [];
    await this.each((data) => {
      if (!kinds) {
        const names = [...new Set([...data.names(), ...named.filter((name) => data.has(name))])];
        kinds = new Map(names.map((name) => [name, null]));
        unknown = named.includes(".") ? names : names.filter((name) => named.includes(name));
      }
      for (const name of unknown)
        if (data.has(name) && data.findRow(name, true) >= 0)
          kinds.set(name, data.kindOf(name) as Kind);
      unknown = unknown.filter((name) => !kinds?.get(name));
      return unknown.length > 0 ? data.rows() : null;
    });
    return kinds ? [...kinds] : null;
  }

  async learn(frame: Frame): Promise<Tallies> {
    const learner = new Learner(frame);
    await this.each((data) => (learner.add(data.source), data.rows()));
    return learner.tallies;
  }

  under(
    setting: Setting,
    naming: Record<string, unknown>,
    rows?: number,
    labels?: Labels[],
  ): Rereading {
    const { frame } = setting.specification;
    const read = (take: Take): Promise<number> =>
      frame
        ? this.each((data) => take(...readWith(frame, data, naming), data))
        : readBatches(this.open(), (batch, index) => takeBatch(take, batch, index), this.waiting);
    return new Rereading(read, setting, rows, labels);
  }

  /** Reads the data of a formula, for as long as `take` returns a count of rows. */
  private each(take: (data: NamedData) => number | null): Promise<number> {
    const visit = (batch: unknown, index: number): number | null =>
      inBatch(index, () => {
        const data = new NamedData(batch);
        return data.rows() && take(data);
      });
    return readBatches(this.open(), visit, this.waiting);
  }
}
