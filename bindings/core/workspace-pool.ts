import { separateWorkspace } from "./workspace.js";

/** Runs work in a workspace whose contents last from call to call. */
export type Workspace = ReturnType<typeof separateWorkspace>;

/** Enough fits to keep the workers busy. A browser allows only about a hundred Wasm memories in all. */
const WORKSPACES = 4;

const free: Workspace[] = [];
const waiting: ((workspace: Workspace) => void)[] = [];
let made = 0;

/** The solver keeps its work in memory while it waits, so each fit in flight needs a workspace. The others queue. */
export async function withWorkspace<T>(work: (workspace: Workspace) => Promise<T>): Promise<T> {
  if (free.length === 0 && made < WORKSPACES) made += free.push(separateWorkspace());
  const workspace =
    free.pop() ?? (await new Promise<Workspace>((resolve) => waiting.push(resolve)));
  try {
    return await work(workspace);
  } finally {
    const next = waiting.shift();
    if (next) next(workspace);
    else free.push(workspace);
  }
}
