// What is live in a range, by the rules of analysis/memory/live.h: the objects allocated in it that
// survived its last collection, or with --at peak the one that left most. For malloc, the blocks
// that were still held at its end, or at its peak.
"use strict";

const SCALE_UNIT = 1e-12;

/** @typedef {{ordinal: number, scale: number, bytes: number}} LiveMoment */

/** @param {string} measure */
function isLiveMeasure(measure) {
    return measure === "live" || measure === "malloc_live";
}

/**
 * Lifetimes are in microseconds.
 * @param {Recording} recording
 * @param {TickRange} range
 */
function inMicroseconds({tickNs}, {from, to}) {
    return {from: from * (tickNs / 1000), to: to * (tickNs / 1000)};
}

/**
 * For each process, how its live bytes change at each of its collections.
 * @param {Recording} recording
 * @param {TickRange} range
 */
function liveSteps(recording, range) {
    const {from, to} = inMicroseconds(recording, range);
    const {born, row, birth, survived, bytes} = recording.tables.lifetimes;
    /** @type {Map<number, Map<number, number>>} */
    const byProcess = new Map();
    for (let i = 0; i < born.length; i++) {
        if (born[i] < from || born[i] >= to)
            continue;
        const process = recording.processOf(row[i]);
        const steps = byProcess.get(process) || new Map();
        const first = birth[i] + 1, end = first + survived[i];
        steps.set(first, (steps.get(first) || 0) + bytes[i]).set(end, (steps.get(end) || 0) - bytes[i]);
        byProcess.set(process, steps);
    }
    return byProcess;
}

/**
 * The collections that could describe each process, in order. Ordinal 0 stands for the last one
 * of an earlier file, whose survivors were carried over.
 * @param {Recording} recording
 * @param {TickRange} range
 */
function candidateMoments(recording, range) {
    const {collections, lifetimes: {born, birth, row}} = recording.tables;
    const {from, to} = inMicroseconds(recording, range);
    /** @type {LiveMoment[][]} */
    const byProcess = recording.data.pids.map(() => []);
    for (let i = 0; i < born.length; i++)
        if (birth[i] < 0 && born[i] >= from && born[i] < to)
            byProcess[recording.processOf(row[i])][0] = {ordinal: 0, scale: 1, bytes: 0};
    for (const i of recording.collectionsIn(range))
        byProcess[collections.process[i]].push(
            {ordinal: collections.ordinal[i], scale: collections.scale[i] * SCALE_UNIT, bytes: 0});
    return byProcess;
}

/**
 * Fills in the moments' bytes.
 * @param {LiveMoment[]} moments
 * @param {Map<number, number>} steps
 */
function weighMoments(moments, steps = new Map()) {
    const ordered = [...steps].sort((a, b) => a[0] - b[0]);
    let bytes = 0, next = 0;
    for (const moment of moments) {
        for (; next < ordered.length && ordered[next][0] <= moment.ordinal; next++)
            bytes += ordered[next][1];
        moment.bytes = bytes * moment.scale;
    }
}

/**
 * By process. One that rotation spread over several files is described in only one of them.
 * @param {Recording} recording
 * @param {TickRange} range
 */
function liveMoments(recording, range) {
    const steps = recording.options.at_peak ? liveSteps(recording, range) : null;
    /** @type {Map<number, [number, LiveMoment]>} */
    const byRun = new Map();
    candidateMoments(recording, range).forEach((moments, process) => {
        if (steps)
            weighMoments(moments, steps.get(process));
        for (const moment of steps ? moments : moments.slice(-1)) {
            const best = byRun.get(recording.runOf(process));
            if (!steps || !best || moment.bytes > best[1].bytes + 0.5)
                byRun.set(recording.runOf(process), [process, moment]);
        }
    });
    return new Map(byRun.values());
}

/**
 * When these blocks of one process were most, and how much that was.
 * @param {Table} blocks
 * @param {number[]} chosen in order of birth
 */
function mallocPeak({born, life, bytes}, chosen) {
    const freed = chosen.filter(i => life[i] >= 0).sort((a, b) => born[a] + life[a] - born[b] - life[b]);
    let held = 0, next = 0, peak = {time: 0, bytes: 0};
    for (const i of chosen) {
        for (; next < freed.length && born[freed[next]] + life[freed[next]] < born[i]; next++)
            held -= bytes[freed[next]];
        held += bytes[i];
        if (held > peak.bytes)
            peak = {time: born[i], bytes: held};
    }
    return peak;
}

/**
 * By process, the last microsecond that counts.
 * @param {Recording} recording
 * @param {TickRange} range
 */
function mallocMoments(recording, range) {
    const {blocks} = recording.tables, {from, to} = inMicroseconds(recording, range);
    /** @type {number[][]} */
    const byProcess = recording.data.pids.map(() => []);
    blocks.born.forEach((born, i) =>
        born >= from && born < to && byProcess[recording.processOf(blocks.row[i])].push(i));
    /** @type {Map<number, {process: number, time: number, bytes: number}>} */
    const byRun = new Map();
    byProcess.forEach((chosen, process) => {
        const moment = recording.options.at_peak ? mallocPeak(blocks, chosen) : {time: to - 1, bytes: 0};
        const best = byRun.get(recording.runOf(process));
        if (chosen.length && (!best || !recording.options.at_peak || moment.bytes > best.bytes))
            byRun.set(recording.runOf(process), {...moment, process});
    });
    return new Map([...byRun.values()].map(({process, time}) => [process, time]));
}

/**
 * Gives the factor by which an entry of the measure's lifetimes counts, which is 0 unless it is live.
 * @param {Recording} recording
 * @param {string} measure
 * @param {TickRange} range
 * @returns {(entry: number, process: number) => number}
 */
function livenessIn(recording, measure, range) {
    if (measure === "malloc_live") {
        const {born, life} = recording.tables.blocks, times = mallocMoments(recording, range);
        const margin = recording.options.at_peak ? 1 : 0;
        return (i, process) => {
            const time = Number(times.get(process));
            return Number(born[i] <= time && (life[i] < 0 || born[i] + life[i] + margin > time));
        };
    }
    const {born, life, birth, survived} = recording.tables.lifetimes;
    const moments = liveMoments(recording, range), {to} = inMicroseconds(recording, range);
    return (i, process) => {
        const moment = moments.get(process);
        return moment && moment.ordinal > birth[i] && moment.ordinal <= birth[i] + survived[i] &&
            (life[i] < 0 || born[i] + life[i] >= to) ? moment.scale : 0;
    };
}

/**
 * @param {Recording} recording
 * @param {string} measure
 * @param {TickRange} range
 * @returns {RowValues & {objects: Float64Array}}
 */
function liveValues(recording, measure, range) {
    const {born, row, bytes, size} = recording.tables[measure === "live" ? "lifetimes" : "blocks"];
    const {from, to} = inMicroseconds(recording, range), liveness = livenessIn(recording, measure, range);
    const values = new Float64Array(recording.rows.node.length), objects = values.slice();
    let samples = 0;
    for (let i = 0; i < born.length; i++) {
        const factor = born[i] >= from && born[i] < to ? liveness(i, recording.processOf(row[i])) : 0;
        values[row[i]] += factor * bytes[i];
        objects[row[i]] += factor * (size[i] ? bytes[i] / size[i] : 1);
        samples += Number(factor > 0);
    }
    return {values, objects, samples};
}
