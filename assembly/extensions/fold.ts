// The folds of cross-validation.

export { assignFolds, partitionRows } from "../tile/partition";
