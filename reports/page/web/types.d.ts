// The data that reports/page/data.c puts in the page, as far as the scripts use it. Only `tsc` reads this.

type Unit = "nanoseconds" | "bytes" | "collections" | "objects";
type Origin = "program" | "library" | "collector" | "marker";

interface StackData {
    options: {
        first_measure: string;
        native: boolean;
        collapse: boolean;
        at_peak: boolean;
        selects_time: boolean;
        selects_samples: boolean;
        summary_rows: number;
        panel_rows: number;
    };
    tick_ns: number;
    snapshots: number;
    after: ProfileData;
    before?: ProfileData;
}

/** Functions, files and types are numbered from 1. */
interface ProfileData {
    spans: {from: number; to: number}[];
    measures: Record<string, TableData>;
    tables: Record<string, TableData>;
    functions: [name: string, file: number, line: number, origin: Origin, full?: string, parameters?: string][];
    files: [path: string, shown: string][];
    types: string[];
    threads: {name: string; tid: number; process: number}[];
    pids: number[];
    runs: [process: number, first: number][];
    sources?: {path: string; is_newer: boolean; lines: [number, string][]}[];
}

interface TableData {
    names: string;
    columns: [least: number, bytes: number][];
    rows: number;
    data: string;
}

/** Columns by name. rows.c, series.c and collections.c name them. */
type Table = Record<string, Float64Array | Int32Array>;

interface NamedFunction {
    name: string;
    file: string | null;
    line: number;
}

interface SummaryData {
    command: string;
    complete: boolean;
    filtered: boolean;
    growing: boolean;
    exit_status: number | null;
    wall_seconds: number;
    gc_allocated_bytes: number;
    collections: number;
    paused_share: number;
    resident: null | {
        seconds: number;
        bytes: number;
        live_bytes: number;
        heap_rest_bytes: number;
        malloc_bytes: number;
        other_bytes: number;
    };
    warnings: string[];
    sites: Record<string, (NamedFunction & {self: number; growing: boolean; caller?: NamedFunction})[]>;
}

interface Change {
    before: number;
    after: number;
    change: number;
}

interface MeasureChange {
    total: Change;
    exact: boolean;
    standard_error: number;
    sites: (NamedFunction & {self: Change; standard_error: number})[];
}

interface DifferenceData {
    base_command: string;
    difference: Record<string, MeasureChange>;
}

interface Site extends NamedFunction {
    caller: string | null;
}

interface CollectorData {
    collections: number;
    median_pause_seconds: number;
    percentile_99_pause_seconds: number;
}

interface LiveHistory {
    seconds: number[];
    live_bytes: number[];
    sites: (Site & {live_bytes: number[]})[];
}

interface LiveSite extends Site {
    samples: number;
    live_bytes: number;
    live_objects: number;
    allocated_bytes: number;
    growing: boolean;
    growth_bytes_per_second: number;
}

interface LiveData {
    malloc_peak_bytes?: number;
    total: number;
    live_objects: number;
    growing: boolean;
    described: {pid: number; live_bytes: number; history: LiveHistory}[];
    sites: LiveSite[];
}

interface Hop {
    text: string;
    site: string | null;
    interior_pointers: number;
    stack_word: boolean;
}

interface RetentionPath {
    root: {text: string} | null;
    hops: Hop[];
    typical_path?: string;
}

interface Retainer extends RetentionPath {
    text: string;
    retained_bytes: number;
    retained_objects: number;
    shared: boolean;
    types: {name: string; bytes: number}[];
    sites: {site: string; file: string | null; line: number | null; bytes: number}[];
}

interface RootChange extends Partial<RetentionPath> {
    text: string;
    change_bytes: number;
    change_objects: number;
    live_bytes: number;
    type: string | null;
    site: string | null;
}

interface Snapshot {
    pid: number;
    seconds: number;
    objects: number;
    marked_bytes: number;
    reached_share: number;
}

interface RetentionData {
    snapshot: Snapshot | null;
    base_snapshot?: Snapshot;
    growth?: RootChange[];
    holders?: Retainer[];
    dominators?: Retainer[];
    paths?: (RetentionPath & {site: string; bytes: number})[];
}

interface TypeRow {
    name: string;
    named_by: "runtime" | "guess" | "size" | "collector";
    live_objects: number;
    live_bytes: number;
    retained_bytes: number | null;
    allocated_bytes: number;
    change_objects?: number;
    change_bytes?: number;
    site: string | null;
}

interface TypesData {
    exact: boolean;
    snapshot: Snapshot | null;
    base_snapshot?: Snapshot;
    types: TypeRow[];
}
