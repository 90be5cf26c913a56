/**
 * Visits cells in an order in which few bring more than one new level, until a visit returns false. A cell may come
 * more than once.
 *
 * @param levels So many for each cell, each below `size`.
 */
export function peel(
  levels: Int32Array,
  width: number,
  size: number,
  visit: (cell: number) => boolean,
): void {
  // Each level's places in `levels`, as a linked list. It is emptied when the level is met.
  const heads = new Int32Array(size).fill(-1);
  const links = new Int32Array(levels.length);
  for (let at = 0; at < levels.length; at++) {
    links[at] = heads[levels[at]];
    heads[levels[at]] = at;
  }
  const met = new Int32Array(levels.length / width);
  const lists: number[] = [];
  const take = (cell: number): boolean => {
    for (let at = cell * width; at < (cell + 1) * width; at++) {
      if (heads[levels[at]] >= 0) lists.push(heads[levels[at]]);
      heads[levels[at]] = -1;
    }
    return visit(cell);
  };
  // Where no cell has just one new level, one with two is the next best.
  const near: number[] = [];
  for (let next = 0; next < met.length; lists.length = 0) {
    const start = near.pop() ?? next++;
    if (met[start] < width && !take(start)) return;
    for (const head of lists) {
      for (let at = head; at >= 0; at = links[at]) {
        const cell = (at / width) | 0;
        const left = width - ++met[cell];
        if (left === 2) near.push(cell);
        if (left === 1 && !take(cell)) return;
      }
    }
  }
}
