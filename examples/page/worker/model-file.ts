import type { Study } from "./fitting.js";

/** As the command saves it, so that `gramfit predict` reads other files as this one was read. */
export function writeModel({ fit, profiles, source, conventions }: Study): Blob {
  const used = [...conventions].filter(([name]) => profiles.some((own) => own.name === name));
  const reading = { flags: source.reading, conventions: used };
  const json = { ...fit.toJSON(), reading };
  return new Blob([JSON.stringify(json), "\n"], { type: "application/json" });
}
