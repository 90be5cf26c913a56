import type { LevelTable } from "../../core/level-ops.js";
import { scatteredSign, tabulate } from "../../core/numbers.js";
import { allocate, scoped, view } from "../../core/workspace.js";
import { Cells, type Coded, offsetsOf } from "./cells.js";
import { connectedParts, type Parts } from "./parts.js";
import { Projection } from "./projection.js";
import { exactRank } from "./rank.js";

/** The random effects of a null vector add up to less than this on the rows that were fitted. */
const VANISHING = 1e-7;

/** In so many rounds, random effects must shrink to this on every row. */
const [ROUNDS, RESOLVED] = [3, 1e-9];

/** Tables of zero sums, and of random effects in the first column for so many levels. */
function randomEffects({ totals }: Projection, levels: number): LevelTable[] {
  const [b, x] = tabulate(2, () => allocate(4 * totals.length));
  const table = view(x, 4 * levels);
  for (let level = 0; level < levels; level++) table[4 * level] = scatteredSign(level);
  return [b, x];
}

/** How the observations link the levels of some factors. None of it depends on the weights. */
export class Links {
  readonly cells: Cells;
  /** Those that each factor after the first forms with it. */
  private readonly parts: Parts[];
  private random?: Float64Array;

  constructor(readonly factors: readonly Coded[]) {
    this.cells = new Cells(factors);
    const [first, ...others] = factors;
    this.parts = others.map((own) => connectedParts(first, own));
  }

  /**
   * The rank of the indicators, or an upper bound if it is not `exact`. Each factor loses one for every part that it
   * forms with a larger factor, and three or more may have further dependences.
   */
  count(): { rank: number; exact: boolean } {
    const { factors, cells } = this;
    const [first] = factors;
    const partsOf = (a: Coded, b: Coded): number =>
      (
        this.parts[factors.indexOf(a === first ? b : b === first ? a : first) - 1] ??
        connectedParts(a, b)
      ).count;
    const bySize = [...factors].sort((a, b) => b.size - a.size);
    let most = 0;
    for (const [f, own] of bySize.entries())
      most += own.size - Math.max(0, ...bySize.slice(0, f).map((larger) => partsOf(larger, own)));
    const rank =
      factors.length > 2 ? exactRank(cells, this.unseen().subarray(0, cells.size), most) : most;
    return { rank: rank || most, exact: rank > 0 };
  }

  /** Moves effects, which have a table for each factor, so that each part's leader has none. Their sums stay as they are. */
  normalise([first, ...others]: readonly Float64Array[], width: number): void {
    this.parts.forEach(({ leaders: [ofFirst, ofOther] }, f) => {
      const before = others[f].slice();
      const move = (table: Float64Array, leaders: Int32Array, sign: number): void => {
        for (let level = 0; level < leaders.length; level++)
          for (let k = 0; k < width; k++)
            table[level * width + k] += sign * before[leaders[level] * width + k];
      };
      move(first, ofFirst, 1);
      move(others[f], ofOther, -1);
    });
  }

  /**
   * For each factor, effects whose sum is at most 1 in size on any combination of levels that the data determine,
   * and far more on any other. They tell the parts apart exactly. Further dependences show in what
   * the data cannot see of random effects.
   */
  nullVector(): Float64Array[] {
    const { factors, cells } = this;
    const sizes = factors.map(({ size }) => size);
    const effects = offsetsOf(sizes).map((offset, f) =>
      factors.length > 2
        ? this.unseen()
            .subarray(offset, offset + sizes[f])
            .map((own) => own / VANISHING)
        : new Float64Array(sizes[f]),
    );
    this.parts.forEach(({ count, leaders }, f) => {
      if (count === 1) return;
      const unit = 1024 * scatteredSign(cells.size + f);
      leaders[0].forEach((leader, level) => (effects[0][level] += leader * unit));
      leaders[1].forEach((leader, level) => (effects[f + 1][level] -= leader * unit));
    });
    return effects;
  }

  /**
   * Whether a projection under some weights finds all the effects that any row can tell. Three factors may depend on each
   * other over the heavy rows, and then no preconditioner that takes them one by one sees what the light rows add.
   * So it is given random effects to remove.
   */
  areResolved(weights: Float64Array, scale: number): boolean {
    const { cells, factors } = this;
    const offsets = offsetsOf(factors.map(({ size }) => size));
    return scoped(() => {
      const projection = new Projection(cells, 4, weights, scale);
      const [b, x] = randomEffects(projection, cells.size);
      for (let round = 0, size = Math.sqrt(projection.weight); round < ROUNDS; round++) {
        projection.solve(b, x, [projection.gain * size, 1, 1, 1]);
        const table = view(x, 4 * projection.totals.length);
        let [largest, squares] = [0, 0];
        weights.forEach((weight, i) => {
          const left = factors.reduce(
            (sum, { codes }, f) => sum + table[4 * (offsets[f] + codes[i])],
            0,
          );
          largest = Math.max(largest, Math.abs(left));
          squares += weight * (scale * left) ** 2;
        });
        if (largest <= RESOLVED) return true;
        size = Math.sqrt(squares);
      }
      return false;
    });
  }

  /** What the data cannot see of random effects, as one table of all the levels. */
  private unseen(): Float64Array {
    const { cells } = this;
    return (this.random ??= scoped(() => {
      const projection = new Projection(cells, 4);
      const [b, x] = randomEffects(projection, cells.size);
      projection.solve(b, x, [1e-13 * Math.sqrt(this.factors[0].codes.length), 1, 1, 1]);
      const solved = view(x, 4 * projection.totals.length);
      return projection.totals.map((_, level) => solved[4 * level]);
    }));
  }
}
