// Ranges, and their ticks as numbers or dates.

import { ticks } from "d3-array";
import { utcTicks } from "d3-time";

export type Range = readonly [low: number, high: number];

export interface Ticks {
  readonly values: number[];
  readonly labels: string[];
  /** What the labels leave out, for the title of the axis. */
  readonly note: string;
}

/** Of the finite values. */
export function rangeOf(...columns: ArrayLike<number>[]): Range {
  let [low, high] = [Infinity, -Infinity];
  for (const column of columns) {
    for (let i = 0; i < column.length; i++) {
      const value = column[i];
      if (value < low && value > -Infinity) low = value;
      if (value > high && value < Infinity) high = value;
    }
  }
  return [low, high];
}

/** With room for a mark at either end, and wide enough for ticks to differ. */
export function padded([low, high]: Range): Range {
  const size = Math.max(-low, high);
  const margin = low < high ? Math.max(0.04 * high - 0.04 * low, 1e-14 * size) : 1e-3 * size || 1;
  return [Math.max(low - margin, -Number.MAX_VALUE), Math.min(high + margin, Number.MAX_VALUE)];
}

/** Takes a range to [from, to]. Halves do not overflow. */
export function scale([low, high]: Range, from: number, to: number): (value: number) => number {
  const half = high / 2 - low / 2;
  return (value) => from + (to - from) * ((value / 2 - low / 2) / half);
}

const MAX_DATE = 8.64e15;

/** About so many, and at least three. */
export function ticksOf(range: Range, count: number, dates: boolean): Ticks {
  const [low, high] = range;
  const make =
    dates && Math.max(-low, high) <= MAX_DATE && high - low >= 20 ? dateTicks : numberTicks;
  const own = make(range, count);
  return own.values.length < 3 && count < 20 ? ticksOf(range, count + 1, dates) : own;
}

const decadeOf = (value: number): number => Number(value.toExponential(3).split("e")[1]);

/** Where labels would share more digits than this, those go to the title. */
const MAX_DIGITS = 7;

function numberTicks([low, high]: Range, count: number): Ticks {
  const values = ticks(low / 10, high / 10, count).map((tenth) => 10 * tenth);
  const last = decadeOf(values.length > 1 ? values[1] - values[0] : high - low);
  const first = decadeOf(Math.max(...values.map(Math.abs), 0));
  const write = (value: number, lead: number): string =>
    (lead < 7 && last > -6
      ? value.toFixed(Math.max(0, -last))
      : value === 0
        ? "0"
        : Number(value.toPrecision(Math.min(17, Math.max(1, lead - last + 1))))
            .toExponential()
            .replace("+", "")
    ).replace(/-/g, "−");
  if (values.length < 2 || first - last < MAX_DIGITS)
    return { values, labels: values.map((value) => write(value, first)), note: "" };
  const step = Number((values[1] - values[0]).toPrecision(1));
  return {
    values,
    labels: values.map((_, k) => write(k * step, decadeOf(step * (values.length - 1)))),
    note: `from ${write(values[0], first)}`,
  };
}

/** ISO 8601, cut to the fields that differ. */
function dateTicks([low, high]: Range, count: number): Ticks {
  const values = utcTicks(new Date(low), new Date(high), count).map(Number);
  const stamps = values.map((value) => new Date(value).toISOString().slice(0, -1).split("T"));
  const cut = (texts: string[], ...endings: string[]): string[] => {
    const ending = endings.find((own) => texts.every((text) => text.endsWith(own)));
    return ending ? texts.map((text) => text.slice(0, -ending.length)) : texts;
  };
  const days = stamps.map(([day]) => day);
  const times = cut(
    stamps.map(([, time]) => time),
    ":00.000",
    ".000",
  );
  if (times.every((time) => time === "00:00"))
    return { values, labels: cut(days, "-01-01", "-01"), note: "" };
  const labels = times.map((time, k) => (time === "00:00" ? days[k].slice(-5) : time));
  return { values, labels, note: `UTC, from ${days[0]}` };
}
