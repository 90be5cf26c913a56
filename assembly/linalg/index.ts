export { gramUpdate, squaresUpdate } from "./gram";
export { householderUpdate } from "./householder";
export { cholesky } from "./cholesky";
export { solveUpper, solveUpperTransposed } from "./triangular";
export { columnSquares, spectralNorm } from "./norm";
export { transformSymmetric, transformUpper } from "./transform";
export { orthogonaliseRows } from "./jacobi";
export { leaveOut } from "./deletion";
