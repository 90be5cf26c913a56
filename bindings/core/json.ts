import { show } from "./errors.js";

/** JSON has no words for these, so they are stored as text. */
const SPECIAL = ["NaN", "Infinity", "-Infinity", "-0"];

/** A copy of plain data that JSON can carry without loss. Typed arrays become arrays. */
export function toStorable(value: unknown): unknown {
  if (typeof value === "number") {
    return Object.is(value, -0) ? "-0" : Number.isFinite(value) ? value : String(value);
  }
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value) || ArrayBuffer.isView(value))
    return Array.from(value as unknown[], toStorable);
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, entry]) =>
      entry === undefined ? [] : [[key, toStorable(entry)]],
    ),
  );
}

/** A value within stored data, read with no trust in what it is. */
export class JsonReader {
  constructor(
    /** What the whole is, for messages. */
    private readonly subject: string,
    readonly value: unknown,
    private readonly path = "",
  ) {}

  get(key: string): JsonReader {
    const { value, path } = this;
    if (typeof value !== "object" || value === null) throw this.damaged("an object");
    const entry = (value as Record<string, unknown>)[key];
    return new JsonReader(this.subject, entry, path ? `${path}.${key}` : key);
  }

  list(length?: number): JsonReader[] {
    return Array.from(this.array(length), (_, k) => this.entry(k));
  }

  /** Null if the value is null or absent. */
  optional<T>(read: (field: JsonReader) => T): T | null {
    return this.value === null || this.value === undefined ? null : read(this);
  }

  number(): number {
    if (typeof this.value === "number" || SPECIAL.includes(this.value as string))
      return Number(this.value);
    throw this.damaged("a number");
  }

  finite(): number {
    if (Number.isFinite(this.number())) return this.number();
    throw this.damaged("a finite number");
  }

  integer(least = 0, most = Number.MAX_SAFE_INTEGER): number {
    const value = this.number() + 0;
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw this.damaged(`an integer from ${least} to ${most}`);
  }

  /** Finite numbers. */
  numbers(length?: number): Float64Array {
    return this.doubles(length, (entry) => entry.finite());
  }

  /** Numbers that may also be NaN or infinite. */
  statistics(length?: number): Float64Array {
    return this.doubles(length, (entry) => entry.number());
  }

  text(): string {
    if (typeof this.value === "string") return this.value;
    throw this.damaged("a string");
  }

  texts(length?: number): string[] {
    return this.list(length).map((entry) => entry.text());
  }

  choice<const T>(choices: readonly T[]): T {
    if (choices.includes(this.value as T)) return this.value as T;
    throw this.damaged(`one of ${choices.map(show).join(", ")}`);
  }

  boolean(): boolean {
    return this.choice([true, false]);
  }

  private array(length?: number): unknown[] {
    const { value } = this;
    if (Array.isArray(value) && value.length === (length ?? value.length)) return value;
    throw this.damaged(length === undefined ? "an array" : `an array of length ${length}`);
  }

  private entry(k: number): JsonReader {
    return new JsonReader(this.subject, (this.value as unknown[])[k], `${this.path}[${k}]`);
  }

  /** There may be millions, so only an entry that is no finite number gets a reader. */
  private doubles(length: number | undefined, read: (entry: JsonReader) => number): Float64Array {
    const entries = this.array(length);
    const values = new Float64Array(entries.length);
    for (let k = 0; k < values.length; k++)
      values[k] = Number.isFinite(entries[k]) ? (entries[k] as number) : read(this.entry(k));
    return values;
  }

  private damaged(expected: string): RangeError {
    return new RangeError(
      `the ${this.subject} is damaged: ${this.path || "it"} must be ${expected}, got ${show(this.value)}`,
    );
  }
}
