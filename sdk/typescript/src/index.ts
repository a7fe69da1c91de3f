export { Surety, type Run, type SuretyOptions } from "./surety.js";
export { SuretyError, UnissuedError, all, unwrap } from "./results.js";
export { verifyReceipt, verifyWebhook } from "./verify.js";
export type * from "./types.js";
