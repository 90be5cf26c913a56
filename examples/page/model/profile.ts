/** What a column turned out to hold. */
export interface Profile {
  readonly name: string;
  readonly kind: "number" | "date" | "words";
  readonly low: number;
  readonly high: number;
  /** The cells that are not missing. */
  readonly values: number;
  /** Numbers are counted only as far as a spline could use them. */
  readonly distinct: number;
  /** What stands beside each number, such as "€". */
  readonly unit?: string;
  /** Those of a category. Until it has been fitted, they are known only if there are two. */
  readonly levels?: readonly unknown[];
}

export const DAY = 864e5;

export const profileOf = (name: string, profiles: readonly Profile[]): Profile =>
  profiles.find((own) => own.name === name) as Profile;
