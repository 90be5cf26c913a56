// Which columns a fit reads, and how they become the arguments of the library's calls.

import {
  affine,
  asNamed,
  type Basis,
  categorical,
  type Column,
  concat,
  type FormulaColumn,
  formulaColumns,
  on,
} from "../index.js";
import { loosely } from "./names.js";
import type { FileModelOptions, Names } from "./options.js";
import type { ColumnRequest } from "./table.js";

type Options = Record<string, unknown>;

/** The columns of a file whose header is known. Each function takes an array for each request. */
export interface Chosen {
  readonly requests: readonly ColumnRequest[];
  /** The columns by name. */
  data(columns: readonly Column[]): Record<string, Column>;
  /** The arguments of a call on rows in memory. */
  call(columns: readonly Column[]): [first: unknown, second: unknown, options: Options];
  /** A batch for `fitStream`, and the options for that. */
  batch(columns: readonly Column[]): unknown;
  readonly streaming: Options;
}

export interface Selection {
  /** The names that help to find the header. */
  readonly expect: readonly string[];
  readonly absorbs: boolean;
  among(header: readonly string[]): Chosen;
}

const listed = (names?: Names): string[] => [...new Set([names ?? []].flat())];

const requestsFor = (names: readonly string[], kind: ColumnRequest["kind"]): ColumnRequest[] =>
  names.map((name) => ({ name, kind }));

/** Some of a batch's columns by name. */
export function named<T>(names: readonly string[], columns: readonly T[]): Record<string, T> {
  return Object.fromEntries(names.map((name, k) => [name, columns[k]]));
}

/** A basis for some numbers, and an offset for each level of some factors. */
export function withFactors(numbers: Basis<"scalar">, factors: readonly string[]): Basis {
  return concat(numbers, ...factors.map((name) => on(name, categorical())));
}

/** The columns that the option `standardErrors` names. The engine refuses clusters in any other form. */
function clustersIn({ standardErrors }: FileModelOptions): string[] {
  const names: unknown[] = [Object(standardErrors).cluster].flat();
  return names.every((name) => typeof name === "string") ? names : [];
}

export function select(options: FileModelOptions): Selection {
  const { formula, ...others } = { ...options, missing: options.missing ?? "omit" };
  return formula === undefined ? byNames(others) : byFormula(formula, others);
}

function byFormula(formula: string, { x, y, factors, ...options }: FileModelOptions): Selection {
  if ((x ?? y) !== undefined) throw new TypeError("give either a formula or y and x, not both");
  const { weights, time, by, absorb } = options;
  const start = options.model ? undefined : options.start;
  const labels = [...listed(by), ...listed(absorb), ...clustersIn(options)];
  const stated = new Map(
    [
      ...requestsFor(listed(factors), "level"),
      ...requestsFor(listed(time), "number"),
      ...requestsFor(listed(weights), "weight"),
    ].map(({ name, kind }) => [name, kind]),
  );
  const written = formulaColumns(formula, { start });
  const names = [...new Set([...written.map(({ name }) => name), ...labels, ...stated.keys()])];

  function among(header: readonly string[]): Chosen {
    // A column goes by the name that it was asked for by, so that `.` does not take it a second time.
    const columns = header
      .map((own) => (names.includes(own) ? own : (unlisted(own, names, header) ?? own)))
      .filter((name) => name !== "");
    const keys = [...listed(by), ...listed(absorb)];
    const found = formulaColumns(formula, {
      columns: columns.filter((name) => start || !keys.includes(name)),
      start,
    });
    const roles = new Map<string, FormulaColumn["role"]>(found.map((own) => [own.name, own.role]));
    const unknown = listed(factors).find((name) => !roles.has(name));
    if (unknown !== undefined)
      throw new RangeError(`the formula does not use the factor ${JSON.stringify(unknown)}`);
    const positions = new Map(columns.map((name, k) => [name, k]));
    const place = (name: string): number => positions.get(name) ?? columns.length;
    const all = [...new Set([...roles.keys(), ...names])].sort((a, b) => place(a) - place(b));
    // One that the header lacks is asked for, so that the reader refuses it.
    const isRead = (name: string): boolean =>
      roles.get(name) !== "removed" ||
      !positions.has(name) ||
      labels.includes(name) ||
      stated.has(name);
    const read = all.filter(isRead);

    const data = (values: readonly Column[]): Record<string, Column> => {
      const own = named(read, values);
      const blank = read.length < all.length ? new Uint8Array(lengthOf(values)) : [];
      return named(
        all,
        all.map((name) => (Object.hasOwn(own, name) ? own[name] : blank)),
      );
    };
    return {
      requests: read.map((name) => ({
        name,
        kind: stated.get(name) ?? (roles.get(name) === "value" ? "auto" : "level"),
      })),
      data,
      call: (values) => [formula, data(values), options],
      batch: data,
      streaming: { ...options, formula },
    };
  }
  const absorbs = absorb !== undefined || written.some(({ role }) => role === "absorbed");
  return { expect: names, absorbs, among };
}

/** The name, if any, that the header has only in this other spelling. */
const unlisted = (
  own: string,
  names: readonly string[],
  header: readonly string[],
): string | undefined =>
  names.find((name) => loosely(name) === loosely(own) && !header.includes(name));

const lengthOf = ([first]: readonly Column[]): number => (first as ArrayLike<unknown>).length;

function byNames(given: FileModelOptions): Selection {
  const { y: outputs, x: numbers, factors: categories, weights, time, by, ...others } = given;
  const [y, factors, absorbed] = [outputs, categories, given.absorb].map(listed);
  const x = listed(numbers).filter((name) => !factors.includes(name));
  if (y.length === 0 || x.length + factors.length === 0)
    throw new TypeError(
      "give a formula, or name the columns to fit in the options y, and x or factors",
    );
  const clusters = clustersIn(given);
  // The engine takes a column of labels out of x, so one that is also a predictor goes in twice.
  const labels = clusters.map((name) => ([...x, ...factors].includes(name) ? `(${name})` : name));
  const options = {
    ...others,
    ...(labels.length > 0 && {
      standardErrors: { ...(given.standardErrors as object), cluster: labels },
    }),
    ...(!given.model && { basis: given.basis ?? withFactors(on(x, affine()), factors) }),
  };

  const requests: ColumnRequest[] = [];
  /** Adds requests, and gives the way to their columns. */
  const ask = (names: string[], kind: ColumnRequest["kind"]): (<T>(all: readonly T[]) => T[]) => {
    const end = requests.push(...requestsFor(names, kind));
    return (all) => all.slice(end - names.length, end);
  };
  const [ys, xs, levels, groups, times, weighting] = [
    ask(y, "number"),
    ask(x, "number"),
    ask([...factors, ...absorbed, ...clusters], "level"),
    ask(listed(by), "level"),
    ask(listed(time), "number"),
    ask(listed(weights), "weight"),
  ];
  const batch = (all: readonly Column[]): Options => ({
    x: named([...x, ...factors, ...absorbed, ...labels], [...xs(all), ...levels(all)]),
    y: y.length === 1 ? asNamed(y[0], ys(all)[0]) : named(y, ys(all)),
    weights: weighting(all)[0],
  });
  const chosen: Chosen = {
    requests,
    data: (all) => Object.fromEntries(requests.map(({ name }, k) => [name, all[k]]).reverse()),
    call(all) {
      const { x, y, weights } = batch(all);
      const keys = by !== undefined && {
        by: typeof by === "string" ? groups(all)[0] : groups(all),
      };
      return [x, y, { ...options, weights, ...keys, ...(time && { time: times(all)[0] }) }];
    },
    batch,
    streaming: options,
  };
  return {
    expect: requests.map(({ name }) => name),
    absorbs: absorbed.length > 0,
    among: () => chosen,
  };
}
