// How changes to the npm package are judged.
import { describePackage } from "./surfaces/javascript.js";
import { edited, folderOf, judge } from "./table.js";

const SAMPLE = {
  "package.json": `{"name": "sample", "type": "module", "exports": {".": {"node": "./open.js"}, "./node": "./open.js"}}`,
  "open.js": `
    /** @typedef {{ id: string, status: "current" | "expired" }} Memory */
    /** @typedef {string} Instant */
    export class Failure extends Error {}
    class Store {
      #secret = 1;
      /**
       * @param {{ query: string, since?: string | Date }} request
       * @returns {Promise<Memory[]>}
       */
      async recall(request) { return []; }
      close() {}
    }
    /** @param {string} [folder] */
    export function open(folder) { return new Store(); }
  `,
};

judge((replacements, t) => describePackage(folderOf(t, edited(SAMPLE, replacements))), {
  breaking: [
    ["an entry point goes", [`, "./node": "./open.js"`, ""], "sample/node: gone"],
    ["a condition goes", [`{"node":`, `{"browser":`], "sample node: gone"],
    ["an export goes", ["export function", "function"], "has open: gone"],
    ["a type goes", ["} Instant", "} Moment"], "type Instant: gone"],
    ["a class loses its base", [" extends Error", ""], "extends Error: gone"],
    ["a method goes", ["close() {}", ""], "Store.close: gone"],
    ["a method starts to return a promise", ["close()", "async close()"], "Store.close gives result: gone"],
    ["a parameter becomes required", ["[folder]", "folder"], "open takes argument 1"],
    ["an option becomes required", ["since?", "since"], "argument 1.since"],
    ["an option takes less", ["string | Date", "string"], "argument 1.since"],
    ["a result field becomes optional", ["id:", "id?:"], "promise[].id"],
    ["a result has a new case", [`"expired"`, `"expired" | "lost"`], "promise[].status"],
  ],
  compatible: [
    ["a new export", ["export class", "export const version = 1; export class"], "has version"],
    ["a new method", ["close() {}", "close() {} sync() {}"], "Store.sync"],
    ["a new option", ["query: string,", "query: string, limit?: number,"], "argument 1.limit"],
    ["a new result field", ["id: string,", "id: string, text: string,"], "promise[].text"],
  ],
  unnoticed: [["private members and parameters' names", ["#secret", "#hidden", "[folder]", "[path]", "(folder)", "(path)"]]],
});
