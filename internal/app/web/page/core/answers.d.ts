// What the page reads of the API's answers. openapi.json describes them in full.

export interface Word { term: string; word: string }
export interface Keyword extends Word { count: number; df: number; score: number }
export interface ExplainedKeyword extends Keyword { tf: number; idf: number; norm: number }
/** A term that stands out, with the documents that hold it in its group and in the whole. */
export interface Standout extends Word { documents: number; corpus: number }

export interface Header { id: string; title: string; type: string; language: string; time?: string; metadata: Record<string, unknown> }
export interface Hit extends Header {
  score: number;
  keywords: Keyword[];
  snippets?: { text: string; match?: boolean }[][];
  page?: number;
  offset?: number;
  first_match?: number;
}
export interface Field { field: string; values: { value: string; count: number }[] }
export interface Period { since: string; until: string; documents: number }
export interface Place { start: number; end: number }
export interface Stage { name: string; done: number; lag: number; unaccounted: number; instances: number }
export interface Failure { id: string; stage: string; reason: string; count?: number }

export interface Results {
  total: number;
  hits: Hit[];
  facets?: (Word & { count: number })[];
  fields?: Field[];
  suggestion?: string;
  search_id?: string;
  notes?: string[];
}

export interface Piece extends Header {
  revision?: string;
  size: number;
  pages: number;
  page?: number;
  from: number;
  to: number;
  text: string;
  page_starts: { page: number; start: number }[];
  matches: Place[];
  matches_before: number;
  total_matches: number;
  previous?: Place;
  next?: Place;
}

export interface Explanation {
  title?: string;
  language: string;
  formula: { tf: string; idf: string; norm: string };
  working: string;
  phrase_working?: string;
  n: number;
  terms: number;
  keywords: ExplainedKeyword[];
  phrases?: ExplainedKeyword[];
}

export interface Term extends Word {
  df: number;
  n: number;
  idf: number;
  formula: { idf_text: string };
  total: number;
  hits: Hit[];
  note?: string;
}

export interface Timeline { step: string; undated: number; buckets: Period[] }

export interface Group { group?: string; since?: string; until?: string; documents: number; terms: Standout[] }
export interface Contrast { corpus: number; groups: Group[]; notes?: string[] }

export interface Trending {
  from: string;
  to: string;
  documents: number;
  corpus: number;
  terms: Standout[];
  note?: string;
  series?: { from: string; to: string; documents: number; counts: number[] }[];
}

export interface Theme { theme: number; size: number; words: string[]; filter: string; examples: { id: string; title: string }[] }
export interface Themes { documents: number; sample: number; themes: Theme[]; notes: string[] }

export interface Copies { ids: string[]; similarity: number; size: number; title: string }
export interface Duplicates { threshold: number; documents: number; copies: number; total: number; groups: Copies[]; notes?: string[] }

export interface Next { query: string; searches: number; clicked: number }
export interface Asked extends Next { empty: number; mean_rank?: number; next: Next[] }
export interface Searches {
  searches: number;
  clicked: number;
  empty: number;
  mean_rank?: number;
  sessions: number;
  queries: number;
  late: number;
  dropped: number;
  waiting: number;
  commonest: Asked[];
  empty_queries: Asked[];
  unopened: Asked[];
}

export interface Status {
  revision: string;
  time: string;
  pipeline: string;
  partitions: number;
  epoch: number;
  rebuilding: number;
  analysis: string[];
  sources: string[];
  documents: number;
  bytes: number;
  offloaded: number;
  offloaded_bytes: number;
  vocabulary: number;
  skipped: number;
  failed: number;
  objects: { done: number; total: number };
  stages: Stage[];
  scans: { source: string; time: string; complete: boolean; listed: number; changed: number; deleted: number }[];
  problems: { kind: string; stage?: string; problem: string; cause: string; fix: string }[];
  settled: boolean;
  idle: boolean;
  search_log: boolean;
  trouble?: string;
}

export interface State { state: string; stage?: string; reason?: string }

/** Each route's answer. */
export interface Answers {
  search: Results;
  opening: object;
  searches: Searches;
  text: Piece;
  keywords: Explanation;
  similar: { hits: (Hit & { shared: Keyword[] })[] };
  term: Term;
  timeline: Timeline;
  distinctive: Contrast;
  spikes: Contrast;
  trending: Trending;
  themes: Themes;
  duplicates: Duplicates;
  languages: { languages: string[] };
  status: Status;
  state: State;
  skipped: { total: number; skipped: { id: string; reason: string; count: number }[] };
  failures: { total: number; failures: Failure[] };
}
