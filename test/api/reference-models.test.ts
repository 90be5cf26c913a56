// Agreement with R on whole models, read from the folder that GRAMFIT_REFERENCE names.

import * as gramfit from "gramfit";
import { anova, Fit, fit, summary } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectEach } from "../support/expect.js";
import { readReference } from "../support/reference.js";

const folder = process.env.GRAMFIT_REFERENCE;
const TOPICS = ["formula", "errors", "absorb", "family", "loss", "constraint", "penalty"];

/** An option `{ call, args }` stands for that function's result. */
const evaluate = (option) => (option.call ? gramfit[option.call](...option.args) : option);

describe.skipIf(!folder)("reference models (skipped unless GRAMFIT_REFERENCE is set)", () => {
  const cases = (folder ? readReference(folder, "models") : []).filter(({ topic }) =>
    TOPICS.includes(topic),
  );

  test("are all there", () => {
    expect(cases).toHaveLength(28);
  });

  test.for(cases)(
    "$topic $name",
    ({ formula, data, options: given = {}, newData, tolerance, expected }, { skip }) => {
      if (given.loss && !gramfit[given.loss.call]) skip();
      const options = Object.fromEntries(
        Object.entries(given).map(([key, own]) => [key, evaluate(own)]),
      );
      const { rTerms, anova: table = {}, ...fields } = expected;
      const fitted = fit(formula, data, options);
      for (const model of [fitted, Fit.fromJSON(JSON.stringify(fitted))]) {
        const found = {
          ...model,
          pValues: summary(model).pValues,
          predictions: newData && model.predict(newData),
        };
        for (const [field, values] of Object.entries(fields))
          expectEach(found[field], values, tolerance);
        for (const [field, values] of Object.entries(table))
          expectEach(anova(model)[field], values, tolerance);
        if (rTerms) expect(model.terms).toHaveLength(rTerms.length);
      }
    },
  );
});
