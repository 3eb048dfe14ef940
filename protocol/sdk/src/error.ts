/** Why a call failed. The daemon sends all but the last three. */
export const Code = {
  Failed: -32000,
  NotFound: -32001,
  /** The caller is a process that one of Lens's own tools started. */
  Forbidden: -32002,
  /** Nothing says which model to use. */
  NoProvider: -32003,
  /** The call is sound, but the session is in another state. */
  Conflict: -32004,
  /** The daemon is on its way out. */
  Stopping: -32005,
  Invalid: -32602,
  /** The connection broke. Whether the call took effect is unknown. */
  Disconnected: 1,
  /** No connection can be made, or this one has been closed. */
  Unavailable: 2,
  /** A stream was not read, and has been ended. */
  Lagged: 3,
} as const;

/** The message is a sentence that names the cause and what to do. */
export class LensError extends Error {
  override readonly name = "LensError";

  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is LensError {
  return error instanceof LensError && codes.includes(error.code);
}

/** Whether the daemon went away, so that a new connection may succeed. */
export function isGone(error: unknown): boolean {
  return hasCode(error, Code.Disconnected, Code.Stopping);
}
