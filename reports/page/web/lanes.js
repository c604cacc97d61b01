// The timeline's lanes: each series, summed into equal bins of the stretch that is shown.
"use strict";

const MOST_BINS = 400;
const FEWEST_BINS = 25;
// With fewer samples than this in a bin, a steady rate would look like a comb.
const SAMPLES_PER_BIN = 12;

/**
 * @typedef {object} Lane
 * @property {string} title
 * @property {string} name of its class
 * @property {{bins: Float64Array, className: string}[]} layers the first is the one read off
 * @property {(value: number) => string} format
 */

/**
 * The rate of a measure, per nanosecond.
 * @param {Recording} recording
 * @param {string} measure
 * @param {number[]} bounds in nanoseconds
 * @param {number} count of bins
 * @param {Uint8Array | null} marks the rows that count, unless all do
 */
function binRates({measures, tickNs}, measure, [startNs, endNs], count, marks = null) {
    const {tick, row, value} = measures[measure];
    const bins = new Float64Array(count), binNs = (endNs - startNs) / count;
    const scale = tickNs / binNs, offset = (tickNs / 2 - startNs) / binNs;
    for (let i = 0; i < tick.length; i++) {
        const place = tick[i] * scale + offset;
        if (place >= 0 && place < count && (!marks || marks[row[i]]))
            bins[place | 0] += value[i];
    }
    return bins.map(total => total / binNs);
}

/**
 * @param {Query} query
 * @param {string} measure
 * @param {string} title
 * @param {Uint8Array | null} marks the rows to show apart
 * @returns {Lane}
 */
function rateLane(query, measure, title, marks) {
    const {newer, recordings, axis} = query;
    const bounds = query.bounds(axis);
    const layers = query.step(`lane ${measure}`, [axis], () => {
        const {samples} = newer.weigh(measure, axis);
        const count = Math.min(MOST_BINS, Math.ceil((bounds[1] - bounds[0]) / query.tickNs) || 1,
            Math.max(FEWEST_BINS, Math.round(samples / SAMPLES_PER_BIN)));
        return recordings.map((recording, side) =>
            ({bins: binRates(recording, measure, bounds, count), className: side ? "older" : "fill"}));
    });
    const marked = !marks ? []
        : [{bins: binRates(newer, measure, bounds, layers[0].bins.length, marks), className: "marked"}];
    return {title, name: measure, layers: [...layers, ...marked],
        format: rate => MEASURES[measure].unit === "bytes" ? `${formatValue(rate * 1e9, "bytes")}/s`
            : `${Math.round(100 * rate)}%`};
}

/**
 * Each process has a heap of its own. These are those that collect, the busiest first.
 * @param {Recording} recording
 */
function collectingRuns(recording) {
    /** @type {Map<number, number>} */
    const counts = new Map();
    for (const process of recording.tables.collections.process)
        counts.set(recording.runOf(process), (counts.get(recording.runOf(process)) || 0) + 1);
    return [...counts].sort((a, b) => b[1] - a[1]).map(([run]) => run);
}

/**
 * The process whose heap is shown.
 * @param {Query} query
 */
function chartedRun(query) {
    const runs = query.step("runs", [], () => collectingRuns(query.newer));
    return runs.find(run => String(query.newer.data.pids[run]) === query.state.process) || runs[0];
}

/**
 * @param {Query} query
 * @returns {Lane[]}
 */
function collectorLanes(query) {
    const {newer, tickNs} = query;
    const gc = newer.tables.collections;
    const [startNs, endNs] = query.bounds(query.axis);
    const [heap, live, pauses] = [NaN, NaN, 0].map(value => new Float64Array(MOST_BINS).fill(value));
    const run = chartedRun(query);
    gc.tick.forEach((tick, i) => {
        const place = Math.floor((tick * tickNs - startNs) / (endNs - startNs) * MOST_BINS);
        if (tick * tickNs > endNs)
            return;
        const bin = Math.max(0, Math.min(place, MOST_BINS - 1));
        pauses[bin] = Math.max(pauses[bin], place < 0 ? 0 : gc.longest[i]);
        if (newer.runOf(gc.process[i]) === run) {
            heap[bin] = Math.max(gc.heap[i], place > 0 && heap[bin] || 0);
            live[bin] = Math.max(gc.live[i], 0);
        }
    });
    for (const bins of [heap, live])
        bins.forEach((value, bin) => bins[bin] = Number.isNaN(value) ? bins[bin - 1] || 0 : value);
    return !gc.tick.length ? [] : [
        {title: "Heap", name: "heap", format: value => formatValue(value, "bytes"),
            layers: [{bins: heap, className: "fill"}, {bins: live, className: "strong"}]},
        {title: "Pauses", name: "pauses", format: value => formatValue(value, "nanoseconds"),
            layers: [{bins: pauses, className: "strong"}]}];
}

/**
 * What was searched for, or else the chosen function, is shown apart in each rate.
 * @param {Query} query
 */
function timelineLanes(query) {
    const {search, chosen} = query;
    const marks = search.text ? query.tree(false).rowsThrough(id => search.ids.has(id))
        : chosen ? query.tree(false).rowsThrough(id => id === chosen) : null;
    const rates = Object.entries({cpu: "CPU", alloc: "Allocation", malloc: "Malloc"})
        .filter(([measure]) => query.measures.includes(measure));
    if (!query.measures.includes("cpu") && query.measures.includes("wall"))
        rates.unshift(["wall", "Threads"]);
    return [...rates.map(([measure, title]) => rateLane(query, measure, title, marks)),
        ...query.step("collector lanes", [query.axis, query.state.process], () => collectorLanes(query))];
}

/** @param {Lane} lane */
function lanePeak({layers}) {
    return Math.max(...layers.map(({bins}) => Math.max(...bins)));
}

/**
 * It stretches to any width.
 * @param {Lane} lane
 */
function drawLane(lane) {
    const peak = lanePeak(lane) || 1;
    const plot = shape("svg", {class: lane.name, viewBox: `0 0 ${lane.layers[0].bins.length} 100`,
        preserveAspectRatio: "none"});
    for (const {bins, className} of lane.layers) {
        const steps = Array.from(bins, value => `V${(100 - 100 * value / peak).toFixed(1)}h1`);
        plot.append(shape("path", {class: className, d: `M0,100${steps.join("")}V100`}));
    }
    return plot;
}
