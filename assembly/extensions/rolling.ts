// Rolling windows.

export * from "../rolling/windows";
