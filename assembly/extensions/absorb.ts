// Absorbed effects.

export * from "../absorb/levels";
export * from "../absorb/schur";
