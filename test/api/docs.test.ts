import { expect, test } from "vitest";
import { runScript } from "../support/script.js";
import { snippets } from "../support/snippets.js";

const numbersIn = (text) => text.match(/(?<![\w.])-?\d+(\.\d+)?(e[-+]\d+)?/g) ?? [];

test.each(snippets)("%s: snippet %i prints what its comments say", (_page, _number, code) => {
  // A line that logs and has a comment makes a claim. Its output is fenced off by a mark.
  const comments = [];
  const marked = code.replace(/^(console\.log.*;) \/\/(.*)/gm, (_, call, comment) => {
    comments.push(comment);
    return `console.log("§"); ${call} console.log("§");`;
  });
  const output = runScript(marked);
  expect(output).toMatch(/\w/);
  expect(output).not.toMatch(/NaN|undefined/);

  for (const [k, comment] of comments.entries()) {
    const own = output.split("§")[2 * k + 1].replace(/Float64Array\(\d+\)/g, "");
    const printed = numbersIn(own).map(Number);
    for (const [name] of comment.matchAll(/(?<=")[^", ][^"]*(?=")/g)) expect(own).toContain(name);
    for (const claimed of numbersIn(comment)) {
      const slack = claimed.includes(".") ? 0.5 * 10 ** -claimed.split(".")[1].length : 1e-9;
      expect(
        printed.some((value) => Math.abs(value - claimed) < slack),
        claimed,
      ).toBe(true);
    }
  }
});
