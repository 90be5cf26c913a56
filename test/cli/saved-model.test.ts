import { expect, test } from "vitest";
import { modelText } from "../../bindings/cli/model.js";

test("a model whose JSON is too long for a string is refused by name", () => {
  // A real one would take seconds, and half a gigabyte.
  const sparse = { toJSON: () => "x".repeat(2 ** 29) };
  const huge = { toJSON: () => ({ sparse }) };
  expect(() => modelText(huge, {}, new Map())).toThrow("the model is too large to save");
});
