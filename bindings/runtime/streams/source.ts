// Fits rows that can be read again, with the accuracy and the models of a fit in memory. They may be
// batches on this thread, or parts on other machines.

import { scoped } from "../../core/workspace.js";
import type { Batch } from "../../data/batch.js";
import { Design, type Specification } from "../../design/design.js";
import type { Method } from "../../linalg/factor.js";
import { type Request, type Result, runAsync, runPass, type Task } from "../../passes/pass.js";
import { Reader, rowsIn, type Span } from "../../passes/tiles/reader.js";
import type { Strategy } from "../../solvers/linear/reduction.js";
import type { Solution } from "../../solvers/linear/solution.js";
import { batchOfExcerpt, type Excerpt } from "./excerpt.js";
import { type AccumulatorState, designOf, mergeStates, solveState, united } from "./state.js";

/** What it takes to read the rows of a model. */
export interface Setting {
  readonly specification: Specification;
  /** How the first reading accumulates, which is all that easy data need. Null if a factor would be of no use. */
  readonly method: Method | null;
  /** How many columns y was said to have. */
  readonly outputs: number | null;
  /** The columns that hold the labels of clusters. */
  readonly clusters: readonly string[];
}

/** What the first reading finds. */
export interface Findings {
  readonly rows: number;
  /** It has all the levels. */
  readonly design: Design;
  /** Absent too if a basis must see all the rows beforehand. */
  readonly state?: AccumulatorState;
}

export function mergeFindings(first: Findings, second: Findings): Findings {
  const state = first.state && second.state && mergeStates(first.state, second.state);
  const design = state ? designOf(state) : united(first.design, second.design);
  return { rows: first.rows + second.rows, design, state };
}

/** Each call reads the rows from their start. */
export interface Source {
  /** Null if there are no rows. */
  explore(): Promise<Findings | null>;
  answer(design: Design, request: Request): Promise<Result>;
  excerpt(design: Design, spans: readonly Span[]): Promise<Excerpt>;
}

export const NO_SOURCE = "a fit needs at least 1 row, but the source has none";

/** Samples are held while they have no more numbers than this between them, 32 MB. */
const HELD_NUMBERS = 2 ** 22;

/** An iterative fit takes most of its steps on a sample, which is therefore read only once. */
class Samples {
  private readonly held = new Map<string, Batch>();
  private room = HELD_NUMBERS;

  constructor(
    private readonly source: Source,
    private readonly design: Design,
  ) {}

  /** Null unless the request is for a sample that can be held. */
  async answer(request: Request): Promise<Result | null> {
    const { spans, ...reading } = request.reading;
    const batch = spans && (await this.rowsOf(spans));
    if (!batch) return null;
    try {
      return scoped(() => runPass({ ...request, reading }, new Reader(this.design, batch)));
    } catch (error) {
      // Only the source knows where the row at fault came from.
      if (error instanceof RangeError || error instanceof TypeError) return null;
      throw error;
    }
  }

  private async rowsOf(spans: readonly Span[]): Promise<Batch | undefined> {
    const { design, held } = this;
    const key = String(spans);
    const size = rowsIn(spans) * (design.sources.length + design.outputs + 1);
    if (held.has(key) || size > HELD_NUMBERS || design.coupling.kind === "stacked")
      return held.get(key);
    if (size > this.room) {
      held.clear();
      this.room = HELD_NUMBERS;
    }
    this.room -= size;
    return held.set(key, batchOfExcerpt(await this.source.excerpt(design, spans))).get(key);
  }
}

/** @param solver What fits the rows if the first reading leaves no factor. */
export async function fitSource(
  source: Source,
  strategy: Strategy,
  solver: (design: Design, rows: number) => Task<Solution>,
): Promise<Solution> {
  const found = await source.explore();
  if (!found) throw new RangeError(NO_SOURCE);
  const { rows, state } = found;
  const { specification, layout } = found.design;
  // With no factor to keep, and all the levels known, the storage is whichever suits the terms.
  const design = state
    ? found.design
    : new Design(specification, { ...layout, storage: undefined, formerReferences: undefined });
  specification.frame?.checkFactors(design, rows);
  const samples = new Samples(source, design);
  return runAsync(
    () => (state ? solveState(state, strategy, true) : solver(design, rows)),
    async (request) => (await samples.answer(request)) ?? source.answer(design, request),
  );
}
