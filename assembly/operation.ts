/**
 * An elementary operation, as bindings/core/operation-table.ts lays it out: a target and a source in
 * 32 bits each, and the two halves of a factor. It means target += factor·source, or
 * target *= factor if the two are the same.
 */
export class Operation {
  static readonly BYTES: usize = 24;

  @inline
  static target(at: usize): usize {
    return <usize>load<u32>(at);
  }

  @inline
  static source(at: usize): usize {
    return <usize>load<u32>(at, 4);
  }

  @inline
  static factor(at: usize): f64 {
    return load<f64>(at, 8);
  }

  @inline
  static low(at: usize): f64 {
    return load<f64>(at, 16);
  }

  @inline
  static write(at: usize, target: usize, source: usize, factor: f64): void {
    store<u32>(at, <u32>target);
    store<u32>(at, <u32>source, 4);
    v128.store(at, f64x2(factor, 0), 8);
  }
}
