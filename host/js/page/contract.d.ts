// What the page's parts know of each other.
import type { Health, ImportOptions, ImportResult, Progress, Scope } from "../src/shapes.js";
import type { Store } from "../src/store.js";
import type { OPERATIONS } from "./operations.js";

/** All that the page knows of where its memories are. */
export interface Backend extends Pick<Store, (typeof OPERATIONS)[number] | "health" | "export"> {
  /** With `scope`, it imports as a caller in that project would. */
  import(lines: string, options?: ImportOptions & { scope?: string }): Promise<ImportResult>;
  /** Whose memories these are, in words. */
  whose: string;
  /** The same, in a form that tells any two owners apart. */
  owner: string;
  mayWrite: boolean;
  signOut?: () => void;
  browser?: BrowserStore;
}

/** What only a store in the browser has. */
export interface BrowserStore {
  /** Whether the browser has promised not to delete it. */
  isKept(): Promise<boolean>;
  askToKeep(): Promise<boolean>;
  opensOffline(): Promise<boolean>;
  file(): Promise<Blob>;
  erase(): Promise<void>;
}

/** A store or folder that a local store syncs with. */
export interface Peer {
  peer: string;
  scope?: string;
  last_synced?: string;
  error?: string;
}

export interface Prompts {
  /** Reports the progress of a download, in bytes. */
  onProgress(progress: Progress): void;
  /** Asks until `accept` takes a token, and gives false if the person gives up. */
  askToken(problem: string, accept: (token: string) => Promise<void>): Promise<boolean>;
}

/** What the views share. */
export interface Desk {
  backend: Backend;
  health: Health & { sync?: Peer[] };
  projects: Scope[];
  /** The one project that a server was started for, if it was. */
  own?: string;
  categories: string[];
  /** To be called after a write. It brings this tab and the others up to date. */
  changed(): Promise<void>;
  refresh(): Promise<void>;
}

/** The view and its settings, by their names in the address. What is empty is left out. */
export type Address = Record<string, string | undefined>;

export interface View {
  show(address: Address): unknown;
  hide(): void;
  /** The store may have changed. */
  refresh(): unknown;
}
