// Where the memories are kept, and how that is going.
import { question } from "./dialog.js";
import { button, definitions, element, fill, find, quiet, saveAs } from "./dom.js";
import { plainly } from "./errors.js";
import { day, fieldDay, moment } from "./time.js";
import { toast, toastFailure } from "./toast.js";
import { memories, STATUS } from "./wording.js";

/** @import { BrowserStore, Desk, Peer } from "./contract.js" */
/** @import { Status as Standing } from "../src/shapes.js" */

const KEPT = "This browser has agreed to keep your memories. Clearing the site's data still deletes them.";
const NOT_KEPT =
  "This browser has not agreed to keep your memories. " +
  "It may delete them when the disk is nearly full, and Safari does after seven days without a visit.";

export class Status {
  #desk;

  /** @param {Desk} desk */
  constructor(desk) {
    this.#desk = desk;
    if (desk.backend.browser) this.#offerCare(desk.backend.browser);
  }

  show() {
    this.refresh();
    return this.#desk.refresh();
  }

  hide() {}

  refresh() {
    const desk = this.#desk;
    fill(find("#status-facts"), storeTile(desk), countsTile(desk), searchTile(desk), ...(desk.health.sync ?? []).map(syncTile));
    desk.backend.browser?.isKept().then((isKept) => {
      find("#kept").textContent = isKept ? KEPT : NOT_KEPT;
      find("#keep").hidden = isKept;
    });
  }

  /** @param {BrowserStore} browser */
  #offerCare(browser) {
    find("#care").hidden = false;
    browser.opensOffline().then((opens) => {
      find("#offline").textContent = opens ? "This page opens and works without a network." : "This page needs the network to open.";
    });
    find("#keep").onclick = async () => {
      const agreed = await browser.askToKeep();
      toast(agreed ? "The browser agreed" : "The browser said no. Some agree once the page is bookmarked.");
      await this.#desk.refresh();
    };
    find("#afresh").onclick = () => this.#startAfresh(browser);
  }

  /** @param {BrowserStore} browser */
  #startAfresh(browser) {
    const { counts } = this.#desk.health;
    const total = counts && Object.values(counts).reduce((sum, count) => sum + count, 0);
    const doomed = total === undefined ? "all that is in this browser's store" : memories(total);
    const note = `That erases ${doomed}, for good. You can then import an export.`;
    const dialog = question("Start afresh?", note, "Erase everything", "danger");
    const rescue = () => browser.file().then((file) => saveAs(file, `memorandum-${fieldDay(Date.now())}.store`), toastFailure);
    if (!counts) dialog.part(".error").before(quiet(button("link", rescue, "Save a copy of the damaged file first")));
    return dialog.run(async () => {
      await browser.erase();
      history.replaceState(null, "", location.pathname);
      location.reload();
    });
  }
}

/** @type {(title: string, rows: Parameters<typeof definitions>[0]) => HTMLElement} */
const tile = (title, rows) => element("section", { className: "panel" }, element("h3", {}, title), definitions(rows));

/** @param {Desk} desk */
const storeTile = ({ backend, own, health: { store, version } }) =>
  tile("Store", {
    Whose: backend.whose,
    Access: backend.mayWrite ? "Read and write" : "Read only",
    "Only project": own,
    Place: !backend.browser && store?.location,
    Size: store?.bytes !== undefined && `${(store.bytes / 1e6).toLocaleString(undefined, { maximumFractionDigits: 2 })} MB`,
    Encrypted: store && (store.encrypted ? "Yes" : "No"),
    Release: version,
  });

/** @param {Desk} desk */
function countsTile({ health: { counts, turns, dead_letter, oldest } }) {
  if (!counts) return undefined;
  const statuses = /** @type {Standing[]} */ (Object.keys(STATUS));
  return tile("Memories", {
    ...Object.fromEntries(statuses.map((status) => [STATUS[status], counts[status].toLocaleString()])),
    "From conversations": turns?.toLocaleString(),
    Damaged: Boolean(dead_letter) && dead_letter?.toLocaleString(),
    Since: oldest && day(oldest),
  });
}

/** @param {Desk} desk */
function searchTile({ backend, health: { model, models, suggested_model: suggested, reranker, queued } }) {
  if (!model) return undefined;
  const remedy = backend.browser ? "This site does not have it." : `“memorandum model add ${suggested}” installs it.`;
  return tile("Search", {
    // The model's identity has a revision and settings after the `@`.
    Model: model.split("@")[0],
    "Further models": models?.join(", "),
    Suggested: suggested && `The model “${suggested}” would find more. ${remedy}`,
    Reranker: reranker ? "Yes, for an assistant's thorough searches" : "None",
    Waiting: queued ? `${memories(queued)}, which a search by meaning may miss` : "Nothing: every memory has been read",
  });
}

/** @param {Peer} status */
const syncTile = ({ peer, scope, last_synced, error }) =>
  tile("Sync", {
    With: peer,
    "Only project": scope,
    "Last synced": last_synced ? moment(last_synced) : "Never",
    "Last try": error && `It failed. ${plainly(error)}`,
  });
