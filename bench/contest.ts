// What an entry of the benchmark is, and how work in JavaScript is timed, in Node or in a page.

import { Random } from "../test/support/random.js";

export type Answer = ArrayLike<number> | undefined;
export type Matrix = { data: Float64Array; rows: number; cols: number };
export type Arrays = Record<string, Float64Array | Matrix>;
/** Work that starts a process also records that process's peak memory. */
export type Work = (() => Answer | Promise<Answer>) & { megabytes?: number };
/** The last line of the code is the expression that is timed. Any before it prepare for that. */
export type Native = { language: "python" | "R"; arrays: Arrays; code: string };
/** `digits` is how far its answer must agree with ours, where that is not the usual 8. A `baseline` is a simpler call of ours. */
export type Peer = { name: string; digits?: number; baseline?: boolean } & (
  { work: Work } | Native
);
export type Contest = [ours: Work, ...peers: Peer[]];
/** The goal is our speed over that of the first peer. */
export type Size = [n: number, m?: number, goal?: number];
export type Draw = { n: number; m: number; random: Random };

export interface Case {
  name: string;
  sizes: Size[];
  /** Of n, where that is not a number of rows. */
  unit?: string;
  /** A goal that is not a ratio. */
  aim?: string;
  /** Nothing that this does is timed, only the work that it returns. */
  prepare(draw: Draw): Contest | Promise<Contest>;
}

/** One entry at one size. */
export type Job = { name: string; size: Size; seed: number };

export interface Runner {
  /** Repeats the work for at least this long, and gives the seconds of one call. */
  turn(seconds: number): Promise<number>;
  answer(): Promise<Answer>;
}

/** Sizes are written as in "100 1e6x16>3", where 3 is a goal. */
export function entry(name: string, sizes: string, prepare: Case["prepare"]): Case {
  const parse = (text: string): Size => {
    const [[n, m], goal] = text.split(">").map((part) => part.split("x").map(Number));
    return [n, m, goal?.[0]];
  };
  return { name, sizes: sizes.split(" ").map(parse), prepare };
}

export const js = (name: string, work: Work): Peer => ({ name, work });
export const baseline = (peer: Peer): Peer => ({ ...peer, baseline: true });

export function python(name: string, arrays: Arrays, code: string): Peer {
  return { name, language: "python", arrays, code: code.replace(/^ +/gm, "") };
}
export function R(name: string, arrays: Arrays, code: string): Peer {
  return { name, language: "R", arrays, code };
}

/** A peer that does other work than ours. Our answer is compared with the known one, if there is one. */
export function yardstick(name: string, work: Work, known?: Answer): Peer {
  const timed: Work = () => (work(), (timed.megabytes = work.megabytes), known);
  return js(name, timed);
}

export async function prepare(cases: Case[], { name, size, seed }: Job): Promise<Contest> {
  const [entry] = cases.filter((entry) => entry.name === name);
  return entry.prepare({ n: size[0], m: size[1] ?? 1, random: new Random(seed) });
}

export function localRunner(work: Work): Runner {
  let answer: Answer;
  return {
    answer: async () => answer,
    async turn(seconds) {
      const start = performance.now();
      // Batches grow, so that reading the clock adds nothing to a call of a microsecond.
      for (let calls = 0; ;) {
        for (const end = calls + 1 + (calls >> 2); calls < end; calls++) {
          const result = work();
          answer = result instanceof Promise ? await result : result;
        }
        const elapsed = (performance.now() - start) / 1000;
        if (elapsed >= seconds) return elapsed / calls;
      }
    },
  };
}
