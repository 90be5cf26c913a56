import { Panel } from "../core/panel.js";
import { type Bracket, type Bracketed, bracketPass } from "./bracket.js";
import type { Pass } from "./pass.js";

/** Several brackets in one reading. */
export const bracketsPass: Pass<{ readonly brackets: readonly Bracket[] }, Bracketed[]> = {
  name: "brackets",

  start(reader, { brackets }) {
    const { y, height } = reader.tile;
    const visitors = brackets.map((bracket) => bracketPass.start(reader, bracket));
    const saved = Panel.allocate(1, height);
    return {
      visit(rows) {
        saved.copy(0, y, 0);
        for (const visitor of visitors) {
          visitor.visit(rows);
          y.copy(0, saved, 0);
        }
      },
      finish: () => visitors.map((visitor) => visitor.finish()),
    };
  },

  merge: (first, second, { brackets }) =>
    brackets.map((bracket, k) => bracketPass.merge(first[k], second[k], bracket)),
};
