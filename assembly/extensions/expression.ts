// Arithmetic on columns.

export * from "../expression/elementwise";
