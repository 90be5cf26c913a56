/** Some threads that run one program. */
export interface Team<Job, Result> {
  readonly size: number;
  /** Never rejects. A job that a thread has failed at gives null. */
  run(job: Job, transfer?: readonly ArrayBuffer[]): Promise<Result | null>;
  close(): Promise<void>;
}
