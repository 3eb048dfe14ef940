import { Connection } from "./connection.js";
import { type Options, Run } from "./run.js";

/** A connection to Lens that can also see a prompt through. */
export class Lens extends Connection {
  /** Sends a prompt at once. Unless it is detached, it is cancelled if this process or its connection ends. */
  prompt(text: string, options: Options = {}): Run {
    return new Run(this, text, options);
  }
}
