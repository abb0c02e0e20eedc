// What the package exports on every host, besides `open`.
export { MemorandumError } from "./error.js";

/** @typedef {import("./store.js").Store} Store */
/** @typedef {import("./error.js").ErrorCode} ErrorCode */
/** @typedef {import("./shapes.js").Memory} Memory */
/** @typedef {import("./shapes.js").Hit} Hit */
/** @typedef {import("./shapes.js").Status} Status */
/** @typedef {import("./shapes.js").StoreArguments} StoreArguments */
/** @typedef {import("./shapes.js").StoreResult} StoreResult */
/** @typedef {import("./shapes.js").RecallArguments} RecallArguments */
/** @typedef {import("./shapes.js").RecallResult} RecallResult */
/** @typedef {import("./shapes.js").CorrectArguments} CorrectArguments */
/** @typedef {import("./shapes.js").CorrectResult} CorrectResult */
/** @typedef {import("./shapes.js").GetArguments} GetArguments */
/** @typedef {import("./shapes.js").GetResult} GetResult */
/** @typedef {import("./shapes.js").RecentArguments} RecentArguments */
/** @typedef {import("./shapes.js").RecentResult} RecentResult */
/** @typedef {import("./shapes.js").ForgetArguments} ForgetArguments */
/** @typedef {import("./shapes.js").ForgetResult} ForgetResult */
/** @typedef {import("./shapes.js").ContextArguments} ContextArguments */
/** @typedef {import("./shapes.js").ContextResult} ContextResult */
/** @typedef {import("./shapes.js").Overview} Overview */
/** @typedef {import("./shapes.js").Health} Health */
/** @typedef {import("./shapes.js").ImportResult} ImportResult */
/** @typedef {import("./shapes.js").Progress} Progress */
/** @typedef {import("./shapes.js").ImportOptions} ImportOptions */
/** @typedef {import("./shapes.js").ExportOptions} ExportOptions */
/** @typedef {import("./shapes.js").MaintainArguments} MaintainArguments */
/** @typedef {import("./shapes.js").MaintainResult} MaintainResult */
/** @typedef {import("./shapes.js").Verdict} Verdict */
/** @typedef {import("./shapes.js").Group} Group */
/** @typedef {import("./shapes.js").Instant} Instant */
