/** The input was valid, but the arithmetic cannot give what was asked for. */
export class NumericalError extends Error {
  override readonly name = "NumericalError";

  /** The zero-based column at fault, where there is one. */
  readonly column: number | undefined;

  /** Where a nonlinear fit had got to. */
  declare readonly parameters?: Record<string, number>;

  constructor(message: string, column?: number) {
    super(message);
    this.column = column;
  }
}

/** @internal Too few rows carry weight. To the caller it is a `RangeError` like any other. */
export class NoObservations extends RangeError {}

/** @internal Whether an error says only that these rows have no fit, so that other rows may still be tried. */
export function meansNoFit(error: unknown): error is NumericalError | NoObservations {
  return error instanceof NumericalError || error instanceof NoObservations;
}

/** A worker's failure, as opposed to a fault in the data that it was given. */
export class WorkerError extends Error {
  override readonly name = "WorkerError";
}

/** A short description of whatever arrived, for the "got …" of an error message. */
export function show(value: unknown): string {
  if (typeof value === "string") {
    return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  }
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind === "Date" && Number.isNaN(Number(value))) return "an invalid Date";
  const noun = kind === "Object" || kind === "Array" ? kind.toLowerCase() : kind;
  const length = "length" in value ? ` of length ${String(value.length)}` : "";
  return `${/^[aeio]/i.test(noun) ? "an" : "a"} ${noun}${length}`;
}

/** "1 row", "4,096 rows". */
export function count(n: number, noun: string): string {
  return `${String(n).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${n === 1 ? "" : "s"}`;
}

/** The first few of some names, quoted. */
export function list(names: readonly unknown[]): string {
  return names.slice(0, 12).map(show).join(", ") + (names.length > 12 ? ", …" : "");
}
