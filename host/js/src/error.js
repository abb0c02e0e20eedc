/**
 * @typedef {"invalid_input" | "not_found" | "already_superseded" | "sensitive_content" | "too_large"
 *   | "unavailable" | "internal"} ErrorCode
 */

/** Why an operation failed. The message says what to do next. */
export class MemorandumError extends Error {
  /**
   * @param {ErrorCode} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.name = "MemorandumError";
    /** @readonly */
    this.code = code;
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
