// `gramfit plan` and `gramfit merge`. A solver cannot be stored, but it is deterministic. So the folder
// keeps the answers to its jobs, and each command runs it from its start, until it asks something new.

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import {
  type DistributedOptions,
  fitDistributed,
  type Job,
  type PartState,
} from "../../distributed.js";
import { findColumn } from "../../files/names.js";
import { fileError } from "../../files/paths.js";
import type { Column } from "../../index.js";
import type { Command } from "../libraries.js";
import { modelText } from "../model.js";
import { print, saveText } from "../output.js";
import { agreedConventions, checkSpellings, distinct, type Sighting } from "./agreement.js";
import { digest, encode, type Plan, read } from "./documents.js";
import { fileHeader, typedHeader } from "./inputs.js";
import { combined, readStates } from "./part.js";
import { interpret, type PlanFlags, selectionOf } from "./plan.js";

/** Ends a run of the solver. */
class Unanswered extends Error {
  constructor(readonly job: Job) {
    super();
  }
}

/** Takes in the states of the open job, and gives the next job, or the model as text. */
async function advance(folder: string, plan: Plan, paths: string[]): Promise<Job | string> {
  const { flags, chosen } = interpret(plan);
  const answerTo = ({ round }: Job): string => join(folder, `answer-${round}`);
  let fresh: [path: string, answer: Buffer] | undefined;
  let sightings: Sighting[] = [];

  async function run(job: Job): Promise<PartState[]> {
    const isNew = !existsSync(answerTo(job));
    if (isNew && (fresh || paths.length === 0)) throw new Unanswered(job);
    const answer = isNew
      ? combined(job, await readStates(paths, digest(plan, job)))
      : await read("state", answerTo(job));
    if (answer.job !== digest(plan, job))
      throw new Error(`${folder} was begun with other arithmetic. Run every merge on one machine.`);
    if (isNew) {
      checkSpellings(answer.spellings);
      fresh = [answerTo(job), encode("state", { ...answer, spellings: new Map() })];
    }
    agreedConventions((sightings = distinct([...sightings, ...answer.sightings])));
    return [answer.state];
  }

  const example = plan.example && chosen.data(plan.example.map((value) => [value] as Column));
  const options = { ...chosen.streaming, example } as DistributedOptions;
  const next = await fitDistributed(run, options).then(
    (fit) => modelText(fit, flags, agreedConventions(sightings)),
    (error: unknown) => (error instanceof Unanswered ? error.job : Promise.reject(error)),
  );
  // Only now is it known to cover all the parts.
  if (fresh) await saveText(...fresh);
  return next;
}

const saveJob = (folder: string, plan: Plan, job: Job): Promise<void> =>
  saveText(join(folder, "job"), encode("job", { plan, job, digest: digest(plan, job) }));

export async function planCommand(
  folder: string,
  path: string,
  formula: string,
  flags: PlanFlags,
  command: Command,
): Promise<void> {
  if (existsSync(folder) && (await readdir(folder).catch(() => [folder])).length > 0)
    throw new Error(`${folder} is there already. Name a new folder.`);
  const selection = selectionOf(formula, flags);
  const { header, exampleOf } = flags.typed
    ? await typedHeader(path)
    : await fileHeader(path, { ...flags, expect: selection.expect });
  const { requests } = selection.among(header);
  const columns = requests.map(({ name }) => header[findColumn(header, name)]);

  const args = (command.parent as Command).args.slice(1);
  const plan = {
    id: randomUUID(),
    formula,
    args,
    header,
    example: exampleOf && columns.map(exampleOf),
  };
  const first = (await advance(folder, plan, [])) as Job;
  await mkdir(folder, { recursive: true }).catch((error) =>
    Promise.reject(fileError("write", folder, error)),
  );
  await saveText(join(folder, "plan"), encode("plan", plan));
  await saveJob(folder, plan, first);
  await print(`${JSON.stringify([...new Set(columns)])}\n`);
}

export async function mergeCommand(folder: string, paths: string[]): Promise<void> {
  const plan = await read("plan", join(folder, "plan"));
  const next = await advance(folder, plan, paths);
  if (typeof next !== "string") return saveJob(folder, plan, next);
  await rm(join(folder, "job"), { force: true });
  await print(next);
}
