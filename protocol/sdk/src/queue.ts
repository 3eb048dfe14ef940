/** Items that are pushed at one end and awaited, by one reader, at the other. */
export class Queue<T> implements AsyncIterable<T> {
  #items: T[] = [];
  #ending?: { error?: unknown };
  #wake?: () => void;

  get size(): number {
    return this.#items.length;
  }

  push(item: T): void {
    if (this.#ending) return;
    this.#items.push(item);
    this.#wake?.();
  }

  /** The reader gets what is already here, and then the error, if there is one. */
  end(error?: unknown): void {
    this.#ending ??= { error };
    this.#wake?.();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T, void> {
    for (;;) {
      if (this.#items.length > 0) yield* this.#items.splice(0);
      else if (!this.#ending) await new Promise<void>((wake) => (this.#wake = wake));
      else if (this.#ending.error) throw this.#ending.error;
      else return;
    }
  }
}
