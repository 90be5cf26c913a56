// Any number of files as one table.

import { ColumnReaders, type TextRows } from "./cells/columns.js";
import { hasValue, Kinds } from "./cells/kinds.js";
import { type Convention, datesIn } from "./cells/numbers.js";
import { ConventionPool } from "./cells/pool.js";
import { rowsAfter } from "./formats/typed.js";
import type { Sequence } from "./sequence.js";
import type { Cells, ColumnRequest, FileOptions, ReadOptions, Table } from "./table.js";

interface Leveled extends TextRows {
  readonly cells: Cells;
}

const holdsWords = (column: Cells[number]): boolean =>
  Array.isArray(column) && column.some((value) => typeof value === "string");

/** Reads each file's levels once more, as one column, so that slips and the limit are judged across the files. */
class SharedLevels {
  private readonly columns: readonly number[];
  private readonly readers: ColumnReaders<Leveled>;

  constructor(requests: readonly ColumnRequest[], options: FileOptions) {
    this.columns = requests.flatMap(({ kind, levels }, k) =>
      (kind === "level" || kind === "auto") && !levels ? k : [],
    );
    this.readers = new ColumnReaders(
      this.columns.map((k, position) => ({ ...requests[k], kind: "level", position })),
      options,
      { names: this.columns.map((k) => requests[k].name), sample: [] },
    );
  }

  take(cells: Cells, before: number): Cells[] {
    if (!this.columns.some((k) => holdsWords(cells[k]))) return [cells];
    const word = (value: unknown): string => (typeof value === "string" ? value : "");
    const rows = Array.from(cells[0], (_, i) => this.columns.map((k) => word(cells[k][i])));
    return this.readers.take({ rows, cells, place: rowsAfter(before) }).map(this.join);
  }

  finish(): Cells[] {
    return this.readers.finish().map(this.join);
  }

  private readonly join = ([{ cells }, levels]: [Leveled, Cells]): Cells =>
    cells.map((column, k) => (holdsWords(column) && levels[this.columns.indexOf(k)]) || column);
}

/** Its names are those of the first file. */
export class JoinedTable implements Table {
  readonly names: readonly string[];
  readonly conventions = new Map<string, Convention>();
  /** Each column that has had a value. */
  private readonly pools = new Map<string, ConventionPool>();
  private current?: Table;
  private used = false;

  constructor(
    private readonly files: Sequence,
    private readonly first: Table,
    private readonly options: FileOptions,
  ) {
    this.names = first.names;
  }

  get numeric(): readonly string[] {
    return this.first.numeric;
  }

  get nested(): readonly string[] {
    return this.first.nested;
  }

  get dates(): string[] {
    return [...new Set([...datesIn(this.conventions), ...(this.current?.dates ?? [])])];
  }

  async *read(
    requests: readonly ColumnRequest[],
    options?: ReadOptions,
  ): AsyncGenerator<Cells, void> {
    if (this.used) throw new Error("a table can be read only once. Open it again.");
    this.used = true;
    const { files } = this;
    const later = { expect: requests.map(({ name }) => name), ...this.options };
    try {
      const levels = new SharedLevels(files.length > 1 ? requests : [], this.options);
      const kinds = new Kinds(this.options);
      for (let table: Table | undefined = this.first; table; table = await files.next(later)) {
        this.current = table;
        const filled = new Set<string>();
        let rows = 0;
        kinds.file = files.name;
        const batches = table.read(requests.map(this.withConvention), { ...options, kinds });
        for await (const cells of batches) {
          for (const [k, { name }] of requests.entries())
            if (!filled.has(name) && hasValue(cells[k])) filled.add(name);
          yield* levels.take(cells, rows);
          rows += cells[0]?.length ?? 0;
        }
        this.current = undefined;
        this.learn(table, filled);
        await files.finishFile();
      }
      ConventionPool.finish([...this.pools.values()]);
      yield* levels.finish();
    } catch (error) {
      throw files.explain(error);
    } finally {
      await files.close();
    }
  }

  close(): Promise<void> {
    this.used = true;
    return this.files.close();
  }

  private readonly withConvention = (request: ColumnRequest): ColumnRequest => {
    const proof = this.pools.get(request.name)?.proof;
    return proof
      ? { ...request, convention: { ...request.convention, ...proof } as Convention }
      : request;
  };

  /** A column without a value says nothing about how it is written. */
  private learn({ conventions }: Table, filled: ReadonlySet<string>): void {
    const file = this.files.name;
    for (const [name, convention] of conventions) {
      let pool = this.pools.get(name);
      if (filled.has(name)) {
        this.pools.set(name, (pool ??= new ConventionPool(name, file, convention.dates)));
        pool.add(file, convention);
      }
      this.conventions.set(name, pool?.convention ?? convention);
    }
  }
}
