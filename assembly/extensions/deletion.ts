// Residuals with an observation left out.

export { leaveOut } from "../linalg/deletion";
