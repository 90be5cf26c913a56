/** Hoare's selection: the value that sorting would put at k. It leaves none greater before it, and none less after. */
export function select(values: Float64Array, k: number): number {
  for (let low = 0, high = values.length - 1; low < high;) {
    const pivot = values[k];
    let [i, j] = [low, high];
    while (i <= j) {
      while (values[i] < pivot) i++;
      while (values[j] > pivot) j--;
      if (i > j) break;
      const value = values[i];
      values[i++] = values[j];
      values[j--] = value;
    }
    if (j < k) low = i;
    if (k < i) high = j;
  }
  return values[k];
}
