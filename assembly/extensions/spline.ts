// B-splines and natural splines.

export * from "../basis/bspline";
export { differenceSplines } from "../basis/bspline-derivative";
export { naturalSplines, naturalSplinesDD } from "../basis/natural";
