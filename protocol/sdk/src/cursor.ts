import type { SessionEvent } from "./protocol.js";

/** A place in a session's events. A new attachment repeats the deltas of unfinished items, and this drops them. */
export class Cursor {
  /** For each unfinished item and kind of delta, how many bytes have been handed out. */
  readonly #delivered = new Map<string, Map<string, number>>();

  constructor(public after: number) {}

  /** Returns what is new in the event, if anything is. */
  advance(event: SessionEvent): SessionEvent | undefined {
    this.after = event.seq ?? this.after;
    if (["reply", "retry", "turnEnded"].includes(event.type)) this.#delivered.delete("reply");
    if (event.type === "toolFinished") this.#delivered.delete(event.call);
    if (event.type !== "delta") return event;
    const kinds = this.#delivered.get(event.item) ?? new Map<string, number>();
    const bytes = Buffer.from(event.text);
    const repeated = Math.max((kinds.get(event.kind) ?? 0) - event.offset, 0);
    if (repeated >= bytes.length) return undefined;
    this.#delivered.set(event.item, kinds.set(event.kind, event.offset + bytes.length));
    return { ...event, offset: event.offset + repeated, text: bytes.toString("utf8", repeated) };
  }
}
