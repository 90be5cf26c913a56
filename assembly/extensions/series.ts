// Chebyshev polynomials and harmonics.

export { chebyshev, chebyshevDD } from "../basis/chebyshev";
export { fourier, fourierDD } from "../basis/fourier";
