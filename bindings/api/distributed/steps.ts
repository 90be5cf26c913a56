// The five things that a fit asks of data in parts. Each reduces a part to plain data that merge.

import { show } from "../../core/errors.js";
import { JsonReader } from "../../core/json.js";
import { Labels } from "../../data/clusters.js";
import type { Level } from "../../data/types.js";
import type { Frame, Recipe } from "../../design/formula/frame.js";
import { mergeTallies, type Tallies } from "../../design/formula/learn.js";
import * as passes from "../../passes/generated/all.js";
import { mergeResults, type Result } from "../../passes/pass.js";
import { type Span, within } from "../../passes/tiles/reader.js";
import { restoreFrame } from "../../runtime/storage/formula.js";
import type { Excerpt } from "../../runtime/streams/excerpt.js";
import {
  decodeFindings,
  decodeSetting,
  encodeFindings,
  type PortableFindings,
  type PortableSetting,
} from "../../runtime/streams/portable.js";
import type { Rereading } from "../../runtime/streams/reread.js";
import { mergeFindings } from "../../runtime/streams/source.js";
import { decodeModel, decodeRequest, type Order } from "../../runtime/workers/order.js";
import type { Batches } from "../batches.js";
import type { Kinds } from "../rereadable.js";

export interface Step<Args, Value> {
  /** Null if none of the part's rows are concerned. */
  reduce(data: Batches, args: Args, part: number): Promise<Value | null>;
  /** The first comes just before the second. */
  merge(first: Value, second: Value, args: Args): Value;
}

/** A number for each part that has one. */
export type ByPart = Readonly<Record<number, number>>;

export interface Exploring {
  readonly setting: PortableSetting;
  readonly naming: Record<string, unknown>;
}

export interface Explored {
  readonly findings: PortableFindings;
  readonly rows: ByPart;
  /** For each clustering, its labels. All parts must give a label the same code. */
  readonly labels: readonly (readonly Level[])[];
}

/** What a part needs to read its rows again. */
export interface Known extends Exploring, Omit<Explored, "findings"> {}

const kinds: Step<{ formula: string }, Kinds> = {
  reduce: (data, { formula }) => data.kinds(formula),
  merge(first, second) {
    const all = new Map(first);
    for (const [name, kind] of second) {
      const earlier = all.get(name);
      if (kind && earlier && kind !== earlier)
        throw new TypeError(
          `column ${show(name)} holds ${earlier}s in one part, and ${kind}s in another`,
        );
      all.set(name, earlier ?? kind);
    }
    return [...all];
  },
};

const learn: Step<{ recipe: Recipe }, Tallies> = {
  reduce: (data, { recipe }) => data.learn(restoreFrame(new JsonReader("job", recipe)) as Frame),
  merge: mergeTallies,
};

const explore: Step<Exploring, Explored> = {
  async reduce(data, { setting, naming }, part) {
    const source = data.under(decodeSetting(setting), naming);
    const found = await source.explore();
    const labels = source.labels.map(({ levels }) => levels);
    return found && { findings: encodeFindings(found), rows: { [part]: found.rows }, labels };
  },
  merge(first, second, args) {
    const setting = decodeSetting(args.setting);
    const [a, b] = [first, second].map(({ findings }) => decodeFindings(findings, setting));
    return {
      findings: encodeFindings(mergeFindings(a, b)),
      rows: { ...first.rows, ...second.rows },
      labels: first.labels.map((own, k) => new Labels([...own, ...second.labels[k]]).levels),
    };
  },
};

/** The sum over the parts before one. */
function before(counts: ByPart, part: number): number {
  return Object.entries(counts).reduce((sum, [k, own]) => (Number(k) < part ? sum + own : sum), 0);
}

/** Those of some spans that lie in a part. Without any, it is all its rows. */
function spansIn({ rows }: Known, part: number, spans: readonly Span[] = [[0, Infinity]]): Span[] {
  return within(spans, before(rows, part), rows[part] ?? 0);
}

function reopen(data: Batches, { setting, naming, rows, labels }: Known, part: number): Rereading {
  const codes = labels.map((known) => new Labels(known));
  return data.under(decodeSetting(setting), naming, rows[part], codes);
}

export interface Passing extends Known {
  readonly order: Order;
  /** If the pass numbers the observations, how many each part has. */
  readonly observations?: ByPart;
}

const pass: Step<Passing, { result: Result; observations: ByPart }> = {
  async reduce(data, args, part) {
    const { order, observations } = args;
    const spans = spansIn(args, part, order.reading.spans);
    if (spans.length === 0) return null;
    const own = {
      ...order,
      args: observations ? { ...order.args, before: before(observations, part) } : order.args,
      reading: { ...order.reading, spans: order.reading.spans && spans },
    };
    const { design } = decodeModel(order.stored);
    const result = await reopen(data, args, part).answer(design, decodeRequest(own, passes));
    return { result, observations: { [part]: result.counts.observations } };
  },
  merge: (first, second, { order }) => ({
    result: mergeResults(decodeRequest(order, passes), first.result, second.result),
    observations: { ...first.observations, ...second.observations },
  }),
};

const excerpt: Step<Known & { stored: string; spans: readonly Span[] }, Excerpt> = {
  async reduce(data, args, part) {
    const spans = spansIn(args, part, args.spans);
    if (spans.length === 0) return null;
    return reopen(data, args, part).excerpt(decodeModel(args.stored).design, spans);
  },
  merge: (first, second) => [...first, ...second],
};

export const STEPS = { kinds, learn, explore, pass, excerpt };
