// Making sparse rows and summing their products. What solves with those sums is in the core.

export { combineStarts, scatter, startsFromCodes } from "../sparse/rows";
export { addToElements, addToElementsDD, assembleElements, findElements } from "../sparse/elements";
