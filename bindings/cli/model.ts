// A model file: the library's JSON, and how the data that it was fitted to were read.

import { readFile } from "node:fs/promises";
import type { ColumnRequest, Convention } from "../files/node.js";
import { fileError } from "../files/paths.js";
import { Fit } from "../index.js";
import type { FileFlags } from "./input.js";

/** The flags that say what cells mean. Those that leave rows out are not kept, as predictions must line up. */
const MEANING = [
  "encoding",
  "quotes",
  "header",
  "decimal",
  "thousands",
  "dates",
  "na",
  "naLevel",
  "similarLevels",
] as const;

/** The flags that say where the table is. */
const LAYOUT = ["delimiter", "skip", "sheet"] as const;

export interface SavedModel {
  readonly fit: Fit;
  /** How to read each of its predictors. */
  readonly requests: readonly ColumnRequest[];
  /** Whether it takes rows with missing values. */
  readonly omits: boolean;
  readonly meaning: FileFlags;
  readonly layout: FileFlags;
}

function only(flags: FileFlags, keys: readonly (keyof FileFlags)[]): FileFlags {
  return Object.fromEntries(
    keys.flatMap((key) => (flags[key] === undefined ? [] : [[key, flags[key]]])),
  );
}

export function modelText(
  fit: Fit,
  flags: FileFlags,
  conventions: ReadonlyMap<string, Convention>,
): string {
  const reading = { flags: only(flags, [...MEANING, ...LAYOUT]), conventions: [...conventions] };
  const json = { ...fit.toJSON(), reading };
  try {
    return `${JSON.stringify(json)}\n`;
  } catch (cause) {
    throw new Error(
      "the model is too large to save: its JSON would pass the limit of 512 MiB. Use fewer levels or predictors.",
      { cause },
    );
  }
}

/** The fields of a model's JSON that say what its columns held. */
interface Held {
  readonly dates?: readonly string[] | null;
  readonly formula?: { readonly kinds: [name: string, kind: string][] } | null;
}

function requestsOf(
  { predictors }: Fit,
  { dates, formula }: Held,
  conventions: ReadonlyMap<string, Convention>,
): ColumnRequest[] {
  const kinds = new Map(formula?.kinds);
  return predictors.map(({ name, levels }) => {
    const kind = kinds.get(name);
    if (kind === "boolean") return { name, kind: "level", levels: [false, true] };
    if (levels || kind === "string") return { name, kind: "level", levels };
    const isDate = kind ? kind === "date" : dates?.includes(name);
    return { name, kind: "number", dates: isDate, convention: conventions.get(name) };
  });
}

export async function readModel(path: string): Promise<SavedModel> {
  const bytes = await readFile(path).catch((error) =>
    Promise.reject(fileError("read", path, error)),
  );
  try {
    const json = JSON.parse(new TextDecoder().decode(bytes));
    const fit = Fit.fromJSON(json);
    const { flags = {}, conventions } = json.reading ?? {};
    const [meaning, layout] = [only(flags, MEANING), only(flags, LAYOUT)];
    const requests = requestsOf(fit, json, new Map(conventions));
    return { fit, requests, omits: json.model.missing === "omit", meaning, layout };
  } catch (error) {
    const reason = error instanceof SyntaxError ? "it is not JSON" : (error as Error).message;
    throw new Error(`${path} is not a model that --save wrote: ${reason}`, { cause: error });
  }
}
