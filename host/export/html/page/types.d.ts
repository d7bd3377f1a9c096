// SPDX-License-Identifier: MIT
// The page's data, which docs/profile.md describes, and the types that its modules share.

/** A whole number. One that a double would round is a string of digits, or a bigint. */
type Count = number | string | bigint;

interface ProfileFunction {
    name: string; address: Count; flags: string[]; file?: string; line?: number; untimed?: boolean;
    calls?: Count; self_cycles?: Count; total_cycles?: Count; self_ns?: Count; total_ns?: Count;
    has_extremes?: boolean; min_cycles?: Count; max_cycles?: Count; self_instructions?: Count;
    samples?: Count; margin_cycles?: Count;
    events?: ({self: Count, lower_bound: boolean} | null)[];
}
interface ProfileEvent { name: string; available: boolean }
interface TreeNode {
    parent: number | null; function: number; context: number; calls: Count; self_cycles: Count;
}
interface Arc {
    caller: string; callee: string; caller_address: Count; callee_address: Count; calls: Count;
    flags: string[];
}
interface Context {
    name: string; kind: string; cycles: Count; has_peak_stack?: boolean; peak_stack_bytes?: Count;
    worst_latency_cycles?: Count;
}
interface Turn { context: number; start: Count; end: Count }
interface Slice extends Turn {
    function: number | null; label?: string; depth: number; self_cycles: Count; is_mark?: boolean;
}
/** What one chart of the timeline shows. */
interface Stretch {
    title: string; cycles: Count; turns: Turn[]; slices: Slice[];
    rules: {time: number, label: string}[];
    /** What is left out, if anything is. */
    caveat?: string;
}
interface Cause {
    context: number; function: number | null; label?: string; before_start: boolean;
    cycles: Count; calls: Count; typical_cycles: Count; typical_calls: Count;
}
interface Loop {
    budget_cycles: Count; causes: Cause[];
    iterations: {number: Count, cycles: Count, late_cycles: Count, slices: Slice[],
        turns?: Turn[]}[];
}
interface Counter {
    name: string; kind: string; events: Count; samples: Count; flags: string[];
    hz?: Count; total?: Count; min?: Count; max?: Count; mean_ns?: Count; deviation_ns?: Count;
    budget_us?: Count; overruns?: Count; p50_ns?: Count; p99_ns?: Count; p999_ns?: Count;
    histogram_hz?: Count; histogram?: {from: Count, to: Count, count: Count}[];
}
interface Operator {
    profiler: string; tag: string; position: number | null; runs: Count; unended: Count;
    total_cycles: Count; min_cycles?: Count; max_cycles?: Count; flags: string[];
    events: {name: string, samples: Count, count?: Count, lower_bound: boolean}[];
}
interface Snapshot {
    name: string; spans: Count; cycles: Count; min_cycles: Count; max_cycles: Count;
    flags: string[]; events: {name: string, available: boolean, count?: Count, flags: string[]}[];
}
/** Each further key is a kind of stall. */
interface Address {
    address: Count; function: number; location: number | null; cycles: Count; samples?: Count;
    executions?: Count;
}
interface Profile {
    source: string; firmware: string | null; build: string | null; cpu: string | null;
    clock: string | null; clock_hz: Count; time: string; untimed?: boolean;
    total: {cycles?: Count, instructions?: Count, ns?: Count};
    end: string; end_reason: string | null; backtrace: string[]; notes: string[];
    losses: Record<string, Count>; statistics: Record<string, Count>;
    stacks?: {context: string, was_running: boolean, calls: string[]}[];
    last_events?: {cycles_before: Count, context: string, kind: string, name: string}[];
    events: ProfileEvent[]; contexts: Context[]; functions: ProfileFunction[]; nodes: TreeNode[];
    arcs?: Arc[]; loop?: Loop; counters?: Counter[];
    latency?: Record<string, Count>; snapshots?: Snapshot[];
    operators?: Operator[]; operator_tags?: Operator[];
    files?: string[]; addresses?: Address[];
    locations?: {file: number | null, line: number, inlined_at: number | null}[];
}

/** A row has a slice's context, start, end, function, depth and self cycles. */
type RunRow = [number, Count, Count, number, number, Count];
interface Run {
    cycles: Count; whole_until: Count; left_out: Count; longest_left_out: Count;
    turns: RunRow[]; slices: RunRow[];
}
interface Quote { file: string; read_from: string; is_doubtful: boolean; lines: [number, string][] }
/** Its name, why it changed, its verdict, whether to list it; then old, new, growth and change. */
type DiffRow = [string, string, string, boolean, string, string, string, number, string];
interface Diff {
    headline: string; conclusion: string | null; has_failed: boolean; has_limit: boolean;
    rows: DiffRow[]; row_of: number[]; notes: string[];
    doubts: {cause: string, text: string, is_accepted: boolean}[];
    checks: {subject: string, key: string, limit: string, found: string, remark: string | null,
        verdict: string}[];
}
/** What html.c adds to the profile. */
interface Extras {
    version: string; source: string; end: string; loop: string; sources: Quote[]; diff?: Diff;
    flags: Record<string, string>; losses: Record<string, string>; labels: Record<number, string>;
}

/** Anything else than a node or a string is left out, so that `condition && child` can be one. */
type Child = Node | string | false | null | undefined | Child[];
type Matcher = (name: string) => boolean;
type Pen = CanvasRenderingContext2D;
/** Gives the colour that the style sheet has under a name. */
type Ink = (name: string) => string;

/** A column sorts by `text` if it has that, and otherwise by `value`. */
interface Column<Row> {
    title: string;
    isGauge?: boolean;
    cell: (row: Row) => Child;
    text?: (row: Row) => string;
    value?: (row: Row) => Count | undefined;
}

/** A box is an index into `start`, `end` and `row`. */
interface ChartModel {
    label: string; length: number;
    start: ArrayLike<number>; end: ArrayLike<number>; row: ArrayLike<number>;
    /** Each row's boxes, from left to right. */
    rows: number[][];
    /** The names of lanes, by their first rows. */
    lanes?: Map<number, string>;
    /** For a row that is pale except under the boxes of another, that other row. */
    activity?: Map<number, number>;
    hasAxis?: boolean; rules?: {time: number, label: string}[];
    name(box: number): string;
    colour(box: number): string;
    describe(box: number): string[];
    onSelect(box: number): void;
}

interface View {
    content: Child;
    chart?: import("./chart.js").Chart;
    /** Narrows the view, or with null restores it, and says what was found. */
    search?(matches: Matcher | null): string;
    reveal?(row: number): void;
}
interface Tab { id: string; title: string; make(): View; has: unknown }
