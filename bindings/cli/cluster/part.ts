// `gramfit reduce` and `gramfit combine`, which run where the rows are.

import { type Job, mergeParts, reducePart } from "../../distributed.js";
import { inRowsOfFiles } from "../../files/positions.js";
import type { DataFrame } from "../../index.js";
import { checkOutputs, print } from "../output.js";
import { addSpellings, distinct, inPart, type Sighting, type Spellings } from "./agreement.js";
import { encode, read, type State } from "./documents.js";
import { fileColumns, typedColumns } from "./inputs.js";
import { interpret } from "./plan.js";

export interface Place {
  readonly part: number;
  readonly of: number;
}

export async function reduceCommand(
  jobPath: string,
  paths: string[],
  { part: place }: { part: Place },
): Promise<void> {
  await checkOutputs(paths);
  const { plan, job, digest } = await read("job", jobPath);
  const { flags, chosen } = interpret(plan);
  const sightings: Sighting[] = [];
  const spellings: Spellings = new Map();
  // There may be many, so they are sent only once. The second job is the first to read every row.
  const spells = job.round === 1 && !flags.typed && flags.similarLevels !== "keep";
  let before = 0;
  async function* batches(): AsyncGenerator<DataFrame> {
    const all = flags.typed
      ? typedColumns(paths, chosen.requests)
      : fileColumns(paths, chosen.requests, flags, (own) =>
          sightings.push({ ...own, part: place.part }),
        );
    for await (const columns of all) {
      for (const [k, values] of columns.entries())
        if (spells && Array.isArray(values))
          addSpellings(spellings, chosen.requests[k].name, values);
      yield chosen.data(columns);
      before += (columns[0] as ArrayLike<unknown>).length;
    }
  }
  const state = await reducePart(job, place, batches).catch((error: Error) =>
    Promise.reject(inPart(place.part, error)),
  );
  const fault = state.fault && {
    ...state.fault,
    message: (
      inRowsOfFiles(new Error(state.fault.message.replace(/\bbatch \d+: /, "")), before) as Error
    ).message,
  };
  await print(encode("state", { job: digest, state: { ...state, fault }, sightings, spellings }));
}

/** The states in some files, which must answer one job. */
export async function readStates(paths: readonly string[], digest: string): Promise<State[]> {
  const states: State[] = [];
  for (const path of paths) {
    states.push(await read("state", path));
    if (states.at(-1)?.job !== digest) throw new Error(`${path} is the state of another job`);
  }
  return states;
}

export function combined(job: Job, states: readonly State[]): State {
  const spellings: Spellings = new Map();
  for (const own of states)
    for (const [name, words] of own.spellings) addSpellings(spellings, name, words);
  return {
    job: states[0].job,
    state: mergeParts(
      job,
      states.map(({ state }) => state),
    ),
    sightings: distinct(states.flatMap(({ sightings }) => sightings)),
    spellings,
  };
}

export async function combineCommand(jobPath: string, paths: string[]): Promise<void> {
  await checkOutputs(paths);
  const { job, digest } = await read("job", jobPath);
  await print(encode("state", combined(job, await readStates(paths, digest))));
}
