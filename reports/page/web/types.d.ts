// The data that reports/page/data.c puts in the page, as far as the scripts use it. Only `tsc` reads this.

type Unit = "nanoseconds" | "bytes" | "collections";
type Origin = "program" | "library" | "collector" | "marker";

interface StackData {
    first_measure: string;
    after: ProfileData;
    before?: ProfileData;
}

interface ProfileData {
    functions: [name: string, file: string, line: number, origin: Origin][];
    short_files: [path: string, shown: string][];
    threads: {name: string; tid: number}[];
    measures: Record<string, MeasureData>;
}

/** A call tree in depth-first order. Its rows are triples of node, thread and value. */
interface TreeData {
    depths: number[];
    functions: number[];
    rows: number[];
}

/** The tree with recursion merged, and where that differs, the one without. */
interface MeasureData extends TreeData {
    samples: number;
    unmerged?: TreeData;
}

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
    cpu_seconds: number;
    cpu_samples: number;
    allocated_bytes: number;
    allocation_samples: number;
    gc_allocated_bytes: number;
    live_bytes: number | null;
    collections: number;
    pause_seconds: number;
    paused_share: number;
    longest_pause_seconds: number;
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

interface Collection {
    pid: number;
    number: number;
    seconds: number;
    pause_seconds: number;
    heap_bytes: number | null;
    live_bytes: number | null;
    resident_bytes: number | null;
    trigger: Site;
}

interface CollectorData {
    collections: number;
    median_pause_seconds: number;
    percentile_99_pause_seconds: number;
    longest_pause_seconds: number;
    blame: (Site & {allocated_bytes: number; pause_seconds: number; triggered: number})[];
    series: Collection[];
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
    at: "peak" | "end";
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
    root: {text: string};
    hops: Hop[];
}

interface Retainer extends RetentionPath {
    text: string;
    retained_bytes: number;
    retained_objects: number;
    shared: boolean;
    sites: {site: string; function: string; bytes: number}[];
}

interface RetentionData {
    snapshot: null | {
        pid: number;
        seconds: number;
        objects: number;
        marked_bytes: number;
        reached_share: number;
    };
    holders?: Retainer[];
    dominators?: Retainer[];
    paths?: (RetentionPath & {site: string; bytes: number})[];
}
