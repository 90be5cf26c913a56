export { gramUpdate, squaresUpdate } from "./gram";
export { householderUpdate } from "./householder";
export { cholesky } from "./cholesky";
export { solveUpper, solveUpperTransposed } from "./triangular";
export { spectralNorm } from "./norm";
export { orthogonaliseRows } from "./jacobi";
export { leaveOut } from "./deletion";
