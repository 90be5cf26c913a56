// The kernels that bench/contest.js times. This is AssemblyScript.

import { Lanes } from "../assembly/lanes";

const SCRATCH = memory.data(16 * 14, 16);

/** Twelve independent chains of multiply-adds that never touch memory: 48 flops a step. */
export function multiplyAdd(steps: i32): void {
  // Loaded, so that the optimiser cannot know them or tell that they are alike.
  const a = v128.load(SCRATCH, 192);
  const b = v128.load(SCRATCH, 208);
  // prettier-ignore
  let s0 = v128.load(SCRATCH), s1 = v128.load(SCRATCH, 16), s2 = v128.load(SCRATCH, 32),
      s3 = v128.load(SCRATCH, 48), s4 = v128.load(SCRATCH, 64), s5 = v128.load(SCRATCH, 80),
      s6 = v128.load(SCRATCH, 96), s7 = v128.load(SCRATCH, 112), s8 = v128.load(SCRATCH, 128),
      s9 = v128.load(SCRATCH, 144), s10 = v128.load(SCRATCH, 160), s11 = v128.load(SCRATCH, 176);
  // prettier-ignore
  for (; steps > 0; steps--) {
    s0 = Lanes.madd(s0, a, b); s1 = Lanes.madd(s1, a, b); s2 = Lanes.madd(s2, a, b);
    s3 = Lanes.madd(s3, a, b); s4 = Lanes.madd(s4, a, b); s5 = Lanes.madd(s5, a, b);
    s6 = Lanes.madd(s6, a, b); s7 = Lanes.madd(s7, a, b); s8 = Lanes.madd(s8, a, b);
    s9 = Lanes.madd(s9, a, b); s10 = Lanes.madd(s10, a, b); s11 = Lanes.madd(s11, a, b);
  }
  const first = f64x2.add(f64x2.add(f64x2.add(s0, s1), f64x2.add(s2, s3)), f64x2.add(s4, s5));
  const second = f64x2.add(f64x2.add(f64x2.add(s6, s7), f64x2.add(s8, s9)), f64x2.add(s10, s11));
  v128.store(SCRATCH, f64x2.add(first, second));
}
