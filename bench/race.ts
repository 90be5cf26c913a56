// Runs one job in a process of its own, so that none disturbs the next and a slow one can be stopped.
// It sends what it knows before each turn and at the end, and is then stopped.

import { CASES } from "./table.js";
import { COMMANDS } from "./commands.js";
import { type Answer, type Job, localRunner, prepare, type Runner, type Size } from "./contest.js";
import { nativeRunner } from "./native.js";

export type Settings = { rounds: number; chromium: boolean };
export interface Standing {
  name: string;
  /** Of one call, from each turn. */
  seconds: number[];
  absent: boolean;
  baseline?: boolean;
  megabytes?: number;
  /** How far a peer's answer agrees with ours, and whether that is too little. */
  digits?: number;
  disagrees?: boolean;
}
/** Ours is the first. `running` is the position of the one whose turn has begun. */
export type Progress = { standings: Standing[]; running?: number };

const TURN_SECONDS = 0.05;
/** A call this long needs neither warming up nor repeating. */
const SLOW_SECONDS = 1.5;

/** V8 takes about 5,000 calls to optimise a small fit. A large one has hot loops of its own. */
async function warmUp(runner: Runner, [n, m = 1]: Size): Promise<number> {
  for (let [turns, calls] = [1, 0]; ; turns++) {
    const seconds = await runner.turn(0.2);
    calls += 0.2 / seconds;
    if (n * m > 1e5 || calls > 6000 || turns >= (seconds < 0.002 ? 25 : 5)) return seconds;
  }
}

/** Relative to the largest entry, up to 15. NaN if the lengths differ or an entry is NaN. */
function agreement(ours: Answer, theirs: ArrayLike<number>): number {
  if (ours?.length !== theirs.length) return NaN;
  let [difference, size] = [0, 0];
  for (let k = 0; k < theirs.length; k++) {
    difference = Math.max(difference, Math.abs(ours[k] - theirs[k]));
    size = Math.max(size, Math.abs(theirs[k]));
  }
  return Math.min(15, -Math.log10(difference / size));
}

const send = (progress: Progress): Promise<unknown> =>
  new Promise((sent) => process.send?.(progress, sent));

const [job, { rounds, chromium }]: [Job, Settings] = JSON.parse(process.argv[2]);
process.on("disconnect", () => process.exit());
const [work, ...peers] = await prepare([...CASES, ...COMMANDS], job);
const inPage = chromium ? await (await import("./chromium.js")).openPage(job) : undefined;
const contenders = [{ name: "gramfit", work }, ...peers];
const runners = contenders.map((each, k) =>
  "work" in each ? (inPage?.(k) ?? localRunner(each.work)) : nativeRunner(each),
);
const standings: Standing[] = contenders.map(({ name }, k) => ({
  name,
  baseline: peers[k - 1]?.baseline,
  seconds: [],
  absent: !runners[k],
}));

for (let round = 0; round <= rounds; round++) {
  // Ours goes last, so that the peers have a time even if it is stopped.
  for (const [k, runner] of [...runners.entries()].reverse()) {
    const [standing, contender] = [standings[k], contenders[k]];
    if (!runner || standing.seconds[0] > SLOW_SECONDS) continue;
    await send({ standings, running: k });
    const warming = round === 0 && "work" in contender;
    const seconds = await (warming ? warmUp(runner, job.size) : runner.turn(TURN_SECONDS));
    // The first round warms up, so the second replaces it.
    standing.seconds[Math.max(0, round - 1)] = seconds;
    if ("work" in contender) standing.megabytes = contender.work.megabytes;
  }
}
const ours = await runners[0]?.answer();
for (const [k, { digits: least = 8 }] of peers.entries()) {
  const theirs = await runners[k + 1]?.answer();
  if (!theirs) continue;
  const digits = agreement(ours, theirs);
  Object.assign(standings[k + 1], { digits, disagrees: !(digits >= least) });
}
await send({ standings });
