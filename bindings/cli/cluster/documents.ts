// The files that pass between the machines of a distributed fit. They last for one fit, and are no stored format.

import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { deserialize, serialize } from "node:v8";
import type { Job, PartState } from "../../distributed.js";
import { fileError } from "../../files/paths.js";
import { version } from "../generated/version.js";
import type { Sighting, Spellings } from "./agreement.js";

export interface Plan {
  /** Tells it from another with the same arguments. */
  readonly id: string;
  readonly formula: string;
  /** All the arguments of `gramfit plan`, since some flags stand for code. */
  readonly args: readonly string[];
  readonly header: readonly string[];
  /** If the parts are typed, a value like those of each column that is read. */
  readonly example?: readonly unknown[];
}

export interface State {
  /** The `digest` of the job that it answers. */
  readonly job: string;
  readonly state: PartState;
  readonly sightings: readonly Sighting[];
  readonly spellings: Spellings;
}

interface Documents {
  plan: Plan;
  job: { readonly plan: Plan; readonly job: Job; readonly digest: string };
  state: State;
}

const markOf = (kind: keyof Documents): Buffer => Buffer.from(`gramfit ${version} ${kind}\n`);

export function encode<Kind extends keyof Documents>(kind: Kind, value: Documents[Kind]): Buffer {
  return Buffer.concat([markOf(kind), serialize(value)]);
}

export async function read<Kind extends keyof Documents>(
  kind: Kind,
  path: string,
): Promise<Documents[Kind]> {
  const bytes = await readFile(path).catch((error) =>
    Promise.reject(fileError("read", path, error)),
  );
  const mark = markOf(kind);
  if (!mark.equals(bytes.subarray(0, mark.length)))
    throw new Error(`${path} is not a ${kind} from gramfit ${version}`);
  try {
    return deserialize(bytes.subarray(mark.length));
  } catch (cause) {
    throw new Error(`${path} is cut off, or was written by a later version of Node`, { cause });
  }
}

/** V8 may serialise one value in several ways, so this goes by the values. */
export function digest({ id }: Plan, job: Job): string {
  const hash = createHash("sha256").update(id);
  const text = JSON.stringify(job, (_, value) =>
    ArrayBuffer.isView(value) ? void hash.update(value as Uint8Array) : value,
  );
  return hash.update(text).digest("hex");
}
