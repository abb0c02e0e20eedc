// The arguments and results of the operations: the same JSON as the MCP tools take and give.

/** RFC 3339, also without seconds, without a zone (UTC) or as a bare date. Results are in UTC. */
export type Instant = string;

export type Status = "current" | "superseded" | "expired" | "not_yet_valid";

/** Empty fields are left out. */
export interface Memory {
  id: string;
  text: string;
  key?: string;
  scope?: string;
  category: string;
  tags?: string[];
  source?: string;
  metadata?: Record<string, unknown>;
  thread?: string;
  recorded_at: Instant;
  event_at?: Instant;
  valid_from?: Instant;
  valid_to?: Instant;
  expires_at?: Instant;
  supersedes?: string[];
  superseded_by?: string[];
  superseded_at?: Instant;
  sensitive?: boolean;
  status: Status;
}

interface Described {
  /** In a scope, at most one current memory holds a key. */
  key?: string;
  /** By default the store's, or that of the memory corrected. The empty string means everywhere. */
  scope?: string;
  thread?: string;
  metadata?: Record<string, unknown>;
  category?: string;
  tags?: string[];
  source?: string;
  event_at?: Instant | Date;
  valid_from?: Instant | Date;
  valid_to?: Instant | Date;
  /** Erases the memory after this long. 0 means never. */
  ttl_seconds?: number;
  /** Takes card, bank account and social security numbers. Credentials are refused regardless. */
  allow_sensitive?: boolean;
}

export interface StoreArguments extends Described {
  text: string;
  supersedes?: string[];
}

export interface CorrectResult {
  memory: Memory;
  /** Whether the store is encrypted. Present if the memory is `sensitive`. */
  encrypted?: boolean;
}

export interface StoreResult extends CorrectResult {
  outcome: "stored" | "duplicate" | "replaced";
  /** Up to three current memories that it may contradict. */
  similar: (Memory & { similarity: number })[];
}

interface Labelled {
  category?: string;
  /** A result has all of them. */
  tags?: string[];
}

interface Filtered extends Labelled {
  /** 1 to 100. */
  limit?: number;
  thread?: string;
  /** This scope alone. The empty string means unscoped memories. */
  only_scope?: string;
  /** Answers as the store would have then. */
  as_of?: Instant | Date;
  current_only?: boolean;
}

export interface RecallArguments extends Filtered {
  query: string;
  mode?: "fast" | "thorough";
  /** Adds `reasons` to each result. */
  explain?: boolean;
}

export interface Hit extends Memory {
  /** Comparable only within one reply. */
  score: number;
  similarity: number;
  reasons?: { signal: string; score: number; detail: string }[];
}

export interface RecallResult {
  results: Hit[];
  /** Present in `thorough` mode. */
  reranked?: boolean;
}

export interface CorrectArguments extends Described {
  id: string;
  /** Without it, key, scope, thread, metadata, category, tags and TTL are edited in place. */
  text?: string;
  /** Corrects a memory that already has a successor. */
  force?: boolean;
}

export type GetArguments = { id: string } | { key: string };

export interface GetResult {
  memory: Memory;
  /** Oldest last. */
  replaced: Memory[];
  /** Newest last. */
  replaced_by: Memory[];
  /** Versions left out to keep a server's reply short. The package leaves none out. */
  omitted?: number;
}

export interface RecentArguments extends Filtered {
  since?: Instant | Date;
  kind?: "all" | "corrections";
  oldest_first?: boolean;
  /** Keeps the memories in which each of these words occurs, in any field. */
  containing?: string;
  cursor?: string;
}

export interface RecentResult {
  results: Memory[];
  /** Present if there are more. */
  cursor?: string;
}

export type ForgetArguments = ({ ids: string[] } | { key: string; top_k?: number }) & { dry_run?: boolean };

export interface ForgetResult {
  deleted_ids: string[];
  deleted: Pick<Memory, "id" | "key" | "text">[];
  /** Other versions and near misses. They were not erased. */
  candidates: Pick<Memory, "id" | "key" | "text">[];
  dry_run?: true;
}

/** When the store cannot be read, only `status`, `cause` and `store` are present. */
export interface Health {
  status: "ok" | "degraded";
  cause?: string;
  store: { location: string; encrypted: boolean; bytes?: number };
  version?: string;
  model?: string;
  reranker?: boolean;
  counts?: Record<Status, number>;
  oldest?: Instant;
  newest?: Instant;
  graph_covers?: number;
  queued?: number;
  dead_letter?: number;
}

export interface Group {
  name: string;
  count: number;
  recent_keys: string[];
}

export interface Overview {
  current: number;
  scopes: Group[];
  categories: Group[];
}

export interface ContextArguments extends Labelled {
  query?: string;
  /** In tokens; 500 by default. */
  budget?: number;
}

export interface ContextResult {
  memories: Memory[];
  tokens: number;
}

export interface Progress {
  done: number;
  total: number;
}

export interface ImportOptions {
  /** Judges the lines and writes nothing. */
  dry_run?: boolean;
  /** Counts lines. */
  onProgress?: (progress: Progress) => void;
}

export type Verdict = "imported" | "duplicate" | "skipped" | "refused";

export interface ImportResult extends Record<Verdict, number> {
  /** At most 1,000 of each verdict. Lines are numbered from 1. */
  notes: { line: number; verdict: Verdict; note: string }[];
  notes_omitted?: number;
}

export interface ExportOptions {
  /** Called if damaged records had to be left out. */
  onDamaged?: (records: number) => void;
}

export interface MaintainArguments {
  /** First checks every stored value, and rebuilds derived data that is wrong. */
  verify?: boolean;
  /** Leaves out the search graph, whose build can take minutes. */
  quick?: boolean;
  /** Verifies, then erases the damaged records. An export can still restore them. */
  discard_damaged?: boolean;
}

export interface MaintainResult {
  erased: number;
  embedded: number;
  graph_rebuilt: boolean;
  verified: number;
  repaired: number;
  discarded: number;
  dead_letter: number;
}
