// A range's figures that are not sums over stacks: its threads' wall time, and its pauses.
"use strict";

// As in analysis/queries/wall_threads.c.
const IDLE_SHARE = 0.01;
const WORKING_SHARE = 0.1;

/**
 * Wall time, with the idle threads set apart.
 * @param {Recording} recording
 * @param {Float64Array} values by row
 */
function wallThreads({rows, data}, values) {
    const all = new Float64Array(data.threads.length), running = all.slice();
    values.forEach((value, row) => {
        all[rows.thread[row]] += value;
        running[rows.thread[row]] += rows.isWaiting[row] ? 0 : value;
    });
    const busiest = running.reduce((most, value) => Math.max(most, value), 0);
    const isIdle = data.threads.map(({tid, process}, id) =>
        running[id] < IDLE_SHARE * all[id] && running[id] <= IDLE_SHARE * busiest &&
        (tid !== data.pids[process] || busiest >= WORKING_SHARE * all[id]));
    const count = all.filter(Boolean).length;
    if (isIdle.filter(Boolean).length === count)
        isIdle.fill(false);
    const working = values.map((value, row) => isIdle[rows.thread[row]] ? 0 : value);
    const waiting = working.map((value, row) => rows.isWaiting[row] * value);
    return {working, waiting, isIdle, count, idleCount: isIdle.filter(Boolean).length,
        runningNs: sum(working) - sum(waiting), waitingNs: sum(waiting), idleNs: sum(values) - sum(working)};
}

/**
 * For each process, the first and last tick at which it is known to have run.
 * @param {Recording} recording
 * @param {TickRange} range
 */
function activeTicks(recording, {from, to}) {
    const first = recording.data.pids.map(() => Infinity), last = first.map(() => -Infinity);
    /** @type {(process: number, start: number, end: number) => void} */
    const note = (process, start, end) => {
        first[process] = Math.min(first[process], Math.max(start, from));
        last[process] = Math.max(last[process], end);
    };
    for (const [measure, {tick, row}] of Object.entries(recording.measures))
        for (let i = 0; !isLiveMeasure(measure) && i < tick.length; i++)
            if (tick[i] >= from && tick[i] < to)
                note(recording.processOf(row[i]), tick[i], tick[i]);
    const {tick, pause, process} = recording.tables.collections;
    for (const i of recording.collectionsIn({from, to}))
        note(process[i], tick[i] - pause[i] / recording.tickNs, tick[i]);
    return {first, last};
}

/**
 * The time that the pauses are a part of: processes that collect side by side each bring their own.
 * @param {Recording} recording
 * @param {TickRange} range
 * @param {Map<number, number>} pauses by process
 */
function collectingNs(recording, range, pauses) {
    const active = pauses.size > 1 ? activeTicks(recording, range) : null;
    return Math.max(1, recording.recordedNs(range), sum([...pauses].map(([process, pauseNs]) =>
        Math.max(pauseNs, active ? (active.last[process] - active.first[process]) * recording.tickNs : 0))));
}

/**
 * The percentiles are null where collections share entries.
 * @param {Recording} recording
 * @param {TickRange} range
 */
function pauseTotals(recording, range) {
    const {count, pause, longest, process} = recording.tables.collections;
    const chosen = recording.collectionsIn(range);
    /** @type {Map<number, number>} */
    const pauses = new Map();
    for (const i of chosen)
        if (pause[i])
            pauses.set(process[i], (pauses.get(process[i]) || 0) + pause[i]);
    const sorted = new Float64Array(chosen.map(i => longest[i])).sort();
    const collections = sum(chosen.map(i => count[i])), pauseNs = sum([...pauses.values()]);
    const percentile = (/** @type {number} */ percent) =>
        sorted[Math.ceil(sorted.length * percent / 100) - 1] || 0;
    return {collections, pauseNs, share: pauseNs / collectingNs(recording, range, pauses),
        longestNs: percentile(100),
        percentiles: collections === chosen.length ? [percentile(50), percentile(99)] : null};
}
