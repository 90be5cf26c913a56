// What a column of text holds, for a request that leaves that open: numbers, words, or TRUE and FALSE.

import type { Dialect } from "../dialect.js";
import { quote, TableError } from "../errors.js";
import { loosely } from "../names.js";
import type { Cells, ColumnRequest } from "../table.js";
import type { TextRows } from "./columns.js";
import { looksLikeDate } from "./dates.js";
import { isMissing, looksLikeNumber, notANumber } from "./numbers.js";
import { tidy } from "./tidy.js";

/** So many of a column's first values decide. */
const SAMPLE = 100;

/** They are looked for in so many cells of the file, which are held meanwhile. */
const MAX_AHEAD = 2 ** 21;

/** A column of words that has shown so many different numbers need not be read to its end. */
const MANY_NUMBERS = 100;

/** Ranks are names, although they read as numbers with a unit. */
const ORDINAL = /^\d+(st|nd|rd|th)$/i;
const TRUTH = /^(true|false)$/i;

const isNumber = (text: string): boolean =>
  /\p{Nd}/u.test(text) &&
  (Number.isFinite(+text) || looksLikeDate(text) || (looksLikeNumber(text) && !ORDINAL.test(text)));

/** Counts the numbers and the words among some values. */
class Tally {
  /** Whether each is a number. */
  readonly texts = new Map<string, boolean>();
  values = 0;
  distinctNumbers = 0;
  private numbers = 0;

  add(text: string): void {
    let number = this.texts.get(text);
    if (number === undefined) {
      this.texts.set(text, (number = isNumber(text)));
      if (number) this.distinctNumbers++;
    }
    this.values++;
    if (number) this.numbers++;
  }

  /** Either majority will do: `n/a` may fill most rows, and `<0.1` and its like may be most of the texts. */
  get isNumeric(): boolean {
    return 2 * this.numbers >= this.values || 2 * this.distinctNumbers >= this.texts.size;
  }
}

/** Some rows, and which of their cells each request reads. */
export interface Preview extends TextRows {
  readonly positions: readonly number[];
}

interface Judged {
  readonly request: Pick<ColumnRequest, "kind" | "levels">;
  /** Of a factor: its first word, and all its values so far. */
  readonly words?: { file?: string; place: string; first: string; tally: Tally };
}

/** Settles the requests of kind `"auto"`, for one file or for several in turn. */
export class Kinds {
  /** The file that is being read, if there are several. */
  file?: string;
  private readonly judged = new Map<string, Judged>();

  constructor(private readonly dialect: Dialect) {}

  /**
   * Looks ahead, and gives the requests with their kinds, and the source from its start. A column that shows
   * no value is read as numbers, and is judged again in the next file.
   *
   * @param preview The text of the source's next item, for some of the requests.
   */
  async settle<T>(
    requests: readonly ColumnRequest[],
    source: AsyncIterable<T>,
    preview: (item: T, open: readonly number[]) => Preview,
  ): Promise<[ColumnRequest[], AsyncIterableIterator<T>]> {
    const open = [...requests.keys()].filter(
      (k) => requests[k].kind === "auto" && !this.judged.has(requests[k].name),
    );
    const samples = open.map((k) => new Sample(requests[k].name, this.dialect));
    const [items, seen] = [source[Symbol.asyncIterator](), [] as T[]];
    for (let cells = 0; cells < MAX_AHEAD && samples.some(({ isShort }) => isShort);) {
      const next = await items.next();
      if (next.done) break;
      seen.push(next.value);
      const text = preview(next.value, open);
      samples.forEach((sample, k) => sample.take(text, text.positions[k]));
      cells += 1 + text.rows.length * (text.rows[0]?.length ?? 0);
    }
    for (const sample of samples) {
      const judged = sample.judge(this.file);
      if (judged) this.judged.set(sample.name, judged);
    }
    async function* replay(): AsyncGenerator<T, void> {
      while (seen.length > 0) yield seen.shift() as T;
      yield* { [Symbol.asyncIterator]: () => items };
    }
    const settled = requests.map((own): ColumnRequest =>
      own.kind === "auto" ? { ...own, kind: "number", ...this.judged.get(own.name)?.request } : own,
    );
    return [settled, replay()];
  }

  /** Records a column that has shown a number, by its type or too late to be judged. */
  holdsNumbers(name: string): void {
    if (!this.judged.has(name)) this.judged.set(name, { request: { kind: "number" } });
  }

  /** Passes on a file's batches. Throws if a column that began with words turns out to be one of numbers. */
  async *watch(
    requests: readonly ColumnRequest[],
    batches: AsyncIterable<Cells>,
  ): AsyncGenerator<Cells, void> {
    const watched = [...requests.keys()].filter((k) => requests[k].kind === "auto");
    for await (const cells of batches) {
      for (const k of watched) {
        const { name } = requests[k];
        const judged = this.judged.get(name);
        if (!judged && hasValue(cells[k])) this.holdsNumbers(name);
        if (!judged?.words) continue;
        const { tally } = judged.words;
        for (const level of cells[k]) if (level !== null) tally.add(level as string);
        if (tally.distinctNumbers > MANY_NUMBERS) this.check(name);
      }
      yield cells;
    }
    for (const k of watched) this.check(requests[k].name);
  }

  private check(name: string): void {
    const { words } = this.judged.get(name) ?? {};
    if (!words?.tally.values || !words.tally.isNumeric) return;
    const place = words.file === this.file ? words.place : `${words.place} of ${words.file}`;
    const { message, remedies } = notANumber(words.first);
    throw new TableError(
      `${place}, column ${quote(name)}: ${quote(words.first)} ${message}`,
      remedies,
    );
  }
}

export const hasValue = (column: Cells[number]): boolean =>
  column.some((value) => value !== null && !Number.isNaN(value));

/** The first values of a column. */
class Sample {
  private readonly tally = new Tally();
  private word?: { place: string; first: string };

  constructor(
    readonly name: string,
    private readonly dialect: Dialect,
  ) {}

  get isShort(): boolean {
    return this.tally.values < SAMPLE;
  }

  take({ rows, place }: TextRows, position: number): void {
    for (let i = 0; i < rows.length && this.isShort; i++) {
      const text = tidy(rows[i][position] ?? "");
      if (isMissing(text, this.dialect)) continue;
      this.tally.add(text);
      if (!this.word && !this.tally.texts.get(text)) this.word = { place: place(i), first: text };
    }
  }

  /** Undefined if it has no value. */
  judge(file: string | undefined): Judged | undefined {
    const { tally, word, name } = this;
    if (tally.values === 0) return undefined;
    if (!word || tally.isNumeric) return { request: { kind: "number" } };
    // Files that were joined repeat their header.
    const texts = [...tally.texts.keys()].filter((text) => loosely(text) !== loosely(name));
    return texts.length > 0 && texts.every((text) => TRUTH.test(text))
      ? { request: { kind: "level", levels: [false, true] } }
      : { request: { kind: "level" }, words: { ...word, file, tally: new Tally() } };
  }
}
