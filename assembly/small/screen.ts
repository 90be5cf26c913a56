import { allFinite, allPositive } from "../tile/pack";
import { Entry, Field } from "./state";

/**
 * Closes up the rows that count, and moves the offsets with them. Rows of weight zero go, and under `omit`
 * so do those with a NaN, which the records count. A group with any other fault loses all its rows.
 *
 * Layout  As for `fitSmall`.
 */
export function screenGroups(
  groups: usize,
  offsets: usize,
  m: usize,
  inputs: usize,
  data: usize,
  stride: usize,
  weighted: bool,
  omit: bool,
  records: usize,
): void {
  const columns = inputs + (weighted ? 2 : 1);
  const last = data + (columns - 1) * stride;
  let kept: usize = 0;
  for (let g: usize = 0, row: usize = 0; g < groups; g++, records += Field.bytes(m)) {
    const end = Entry.index(offsets, g + 1);
    const first = kept;
    let faulty = false;
    if (
      allFinite(end - row, columns, data + row * 8, stride) &&
      (!weighted || allPositive(end - row, last + row * 8))
    ) {
      for (let x = data; kept < row && x <= last; x += stride)
        memory.copy(x + kept * 8, x + row * 8, (end - row) * 8);
      kept += end - row;
      row = end;
    }
    for (; row < end; row++) {
      const weight = weighted ? Entry.get(last, row) : 1;
      let probe: f64 = 0;
      for (let x = data; x <= last; x += stride) {
        const value = Entry.get(x, row);
        Entry.set(x, kept, value);
        probe += value - value;
      }
      if (weight == 0) continue;
      if (probe == 0 && weight > 0) {
        kept++;
        continue;
      }
      if (!omit || weight < 0) faulty = true;
      for (let x = data; x <= last; x += stride)
        if (abs(Entry.get(x, row)) == Infinity) faulty = true;
      Entry.add(records, Field.Omitted, 1);
    }
    if (faulty) kept = first;
    Entry.set(offsets, g + 1, <f64>kept);
  }
}
