/**
 * Labels the nodes of a directed graph, alike exactly where each can be reached from the other. This is Kosaraju's
 * method: a search of the reversed graph, from the nodes that a first search finished last, stays within a component.
 */
export function strongComponents(nodes: number, tails: Int32Array, heads: Int32Array): Int32Array {
  const all = new Int32Array(nodes).map((_, node) => node);
  const { finished } = search(all, tails, heads);
  return search(finished.reverse(), heads, tails).roots;
}

/** Depth first, from each node in turn. Gives the root from which each was reached, and the order in which they were finished. */
function search(
  order: Int32Array,
  tails: Int32Array,
  heads: Int32Array,
): { roots: Int32Array; finished: Int32Array } {
  // The edges that a node has yet to follow are a linked list.
  const first = new Int32Array(order.length).fill(-1);
  const next = new Int32Array(tails.length);
  tails.forEach((tail, edge) => ([next[edge], first[tail]] = [first[tail], edge]));

  const roots = new Int32Array(order.length).fill(-1);
  const finished = new Int32Array(order.length);
  let count = 0;
  for (const root of order) {
    if (roots[root] >= 0) continue;
    for (const path = [(roots[root] = root)]; path.length > 0;) {
      const node = path[path.length - 1];
      const edge = first[node];
      if (edge < 0) finished[count++] = path.pop() as number;
      else {
        first[node] = next[edge];
        if (roots[heads[edge]] >= 0) continue;
        roots[heads[edge]] = root;
        path.push(heads[edge]);
      }
    }
  }
  return { roots, finished };
}
