// The side of a distributed fit that has the solver.

import { checkFunction } from "../../core/checks.js";
import { show } from "../../core/errors.js";
import type { DataFrame } from "../../data/types.js";
import type { Design } from "../../design/design.js";
import type { Frame } from "../../design/formula/frame.js";
import type { Tallies } from "../../design/formula/learn.js";
import { Model } from "../../design/curves/ready-made.js";
import { isNumbering, type Request } from "../../passes/pass.js";
import { statisticsPass } from "../../passes/statistics.js";
import type { Excerpt } from "../../runtime/streams/excerpt.js";
import { decodeFindings, encodeSetting } from "../../runtime/streams/portable.js";
import type { Setting, Source } from "../../runtime/streams/source.js";
import { encodeModel, encodeRequest } from "../../runtime/workers/order.js";
import { Batches } from "../batches.js";
import type { StreamOptions } from "../fit-stream.js";
import { checkFitOptions } from "../options.js";
import { fitRereadable, type Kinds, type Rereadable, rereadingOptions } from "../rereadable.js";
import { Fit } from "../result.js";
import {
  CallersError,
  checkParts,
  FAULTS,
  type Job,
  mergeParts,
  missing,
  type PartState,
} from "./part.js";
import type { ByPart, Known, Step, STEPS } from "./steps.js";

export interface DistributedOptions extends Omit<
  StreamOptions,
  "basis" | "halfLife" | "time" | "jacobian" | "signal" | "onProgress"
> {
  readonly formula: string;
  readonly model?: Model;
  /** Data with a value of the right kind in each column. They are not fitted, but spare the first job. */
  readonly example?: DataFrame;
}

/** Does a job on every part, and gives states that cover them all. */
export type Runner = (job: Job) => PromiseLike<readonly PartState[]> | readonly PartState[];

type Steps = typeof STEPS;
type ArgsOf<S> = S extends Step<infer Args, unknown> ? Args : never;
type ValueOf<S> = S extends Step<never, infer Value> ? Value : never;

class Parts implements Rereadable {
  private round = 0;
  private parts?: number;

  constructor(
    private readonly run: Runner,
    private readonly example: unknown,
  ) {}

  kinds(formula: string): Promise<Kinds | null> {
    const { example } = this;
    return example === undefined
      ? this.ask("kinds", { formula })
      : new Batches(() => [example]).kinds(formula);
  }

  async learn({ recipe }: Frame): Promise<Tallies> {
    return (await this.ask("learn", { recipe })) as Tallies;
  }

  under(setting: Setting, naming: Record<string, unknown>): Source {
    const exploring = { setting: encodeSetting(setting), naming };
    let known: Known;
    /** For each set of spans, how many observations each part has in them. */
    const counted = new Map<string, ByPart>();
    const pass = async (design: Design, request: Request): Promise<ValueOf<Steps["pass"]>> => {
      const { spans } = request.reading;
      const key = String(spans);
      const numbering = isNumbering(request.args);
      if (numbering && !counted.has(key))
        await pass(design, { pass: statisticsPass, args: null, reading: { spans } });
      const order = encodeRequest(request, design);
      const observations = numbering ? counted.get(key) : undefined;
      const value = await this.ask("pass", { ...known, order, observations });
      // A tentative pass may give up early.
      if (value && !request.reading.tentative) counted.set(key, value.observations);
      return value as ValueOf<Steps["pass"]>;
    };
    return {
      explore: async () => {
        const explored = await this.ask("explore", exploring);
        if (!explored) return null;
        known = { ...exploring, rows: explored.rows, labels: explored.labels };
        return decodeFindings(explored.findings, setting);
      },
      answer: async (design, request) => (await pass(design, request)).result,
      excerpt: async (design, spans) =>
        (await this.ask("excerpt", { ...known, stored: encodeModel(design), spans })) as Excerpt,
    };
  }

  private async ask<Name extends keyof Steps>(
    step: Name,
    args: ArgsOf<Steps[Name]>,
  ): Promise<ValueOf<Steps[Name]> | null> {
    const job = { round: this.round++, step, args };
    const { value, fault } = await this.total(job).catch((cause: unknown) =>
      Promise.reject(new CallersError("", { cause })),
    );
    if (fault) throw new FAULTS[fault.name](fault.message);
    return value as ValueOf<Steps[Name]> | null;
  }

  private async total(job: Job): Promise<PartState> {
    const state = mergeParts(job, await this.run(job));
    checkParts(state.of, (this.parts ??= state.of));
    if (state.first > 1) throw missing(1);
    if (state.last < state.of) throw missing(state.last + 1);
    return state;
  }
}

/**
 * Fits a formula to rows that lie in parts, on any number of machines, with the accuracy and the models of `fitStream`.
 * It calls `run` once for each reading. The jobs depend only on the options and on the states so far.
 *
 * @example
 * const reduce = (job, k) => reducePart(job, { part: k + 1, of: 2 }, () => [halves[k]]);
 * await fitDistributed((job) => Promise.all([reduce(job, 0), reduce(job, 1)]), { formula: "y ~ x" });
 */
export async function fitDistributed(run: Runner, options: DistributedOptions): Promise<Fit> {
  checkFunction("run", run);
  const known = rereadingOptions(options).filter((key) => !["halfLife", "time"].includes(key));
  const { example, ...given } = checkFitOptions(options, [...known, "example"]);
  if (given.formula === undefined) throw new TypeError("a distributed fit needs a formula");
  if (given.model !== undefined && !(given.model instanceof Model))
    throw new TypeError(
      `model must be a ready-made one, since code cannot be sent to the parts, got ${show(given.model)}`,
    );
  try {
    return Fit.of(await fitRereadable(new Parts(run, example), given));
  } catch (error) {
    throw error instanceof CallersError ? error.cause : error;
  }
}
