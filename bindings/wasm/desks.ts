import { separateWorkspace } from "./workspace.js";

/** Runs work in a workspace whose contents last from call to call. */
export type Desk = ReturnType<typeof separateWorkspace>;

/** Enough fits to keep the workers busy. A browser allows only about a hundred Wasm memories in all. */
const DESKS = 4;

const free: Desk[] = [];
const waiting: ((desk: Desk) => void)[] = [];
let made = 0;

/** The solver keeps its work in memory while it waits, so each fit in flight needs a desk. The others queue. */
export async function withDesk<T>(work: (desk: Desk) => Promise<T>): Promise<T> {
  if (free.length === 0 && made < DESKS) made += free.push(separateWorkspace());
  const desk = free.pop() ?? (await new Promise<Desk>((resolve) => waiting.push(resolve)));
  try {
    return await work(desk);
  } finally {
    const next = waiting.shift();
    if (next) next(desk);
    else free.push(desk);
  }
}
