// One profile's tables, and what its rows weigh in a range. reports/page/rows.h says what a row is.
"use strict";

/**
 * @typedef {NamedFunction & {origin: Origin, fullName: string}} Procedure
 * @typedef {{from: number, to: number}} TickRange the ticks from `from` and before `to`
 * @typedef {{values: Float64Array, samples: number}} RowValues
 */

/** @type {TickRange} */
const ALL_TIME = {from: -Infinity, to: Infinity};

/** Numbers the functions. Those of two profiles are matched by name. */
class Names {
    constructor() {
        /** @type {Procedure[]} */
        this.procedures = [{name: "all", fullName: "all", file: null, line: 0, origin: "marker"}];
        /** @type {Map<string, number>} */
        this.ids = new Map();
    }

    /** @param {Procedure} procedure */
    add(procedure) {
        const id = this.ids.get(procedure.name) || this.procedures.push(procedure) - 1;
        this.ids.set(procedure.name, id);
        return id;
    }
}

class Recording {
    /**
     * @param {ProfileData} data
     * @param {Names} names
     * @param {StackData} page
     * @param {Record<string, Table>} tables
     * @param {Record<string, Table>} measures
     */
    constructor(data, names, page, tables, measures) {
        this.data = data;
        this.procedures = names.procedures;
        this.options = page.options;
        this.tickNs = page.tick_ns;
        this.tables = tables;
        this.measures = measures;
        this.rows = tables.rows;
        this.files = [null, ...data.files.map(([path]) => path)];
        /** By this profile's own number for a function. */
        this.ids = [0, ...data.functions.map(([name, file, line, origin, full = name, parameters = ""]) =>
            names.add({name, file: this.files[file], line, origin, fullName: full + parameters}))];
        this.types = ["", ...data.types];
        /** The entry that stands for each process through all rotated files. */
        this.runs = new Map(data.runs);
        /** @type {Map<string, RowValues & {range: TickRange}>} Each measure in the latest range. */
        this.latest = new Map();
        /** For every measure that it lacks, since fresh memory is slow to touch. */
        this.nothing = {values: new Float64Array(this.rows.node.length), samples: 0};
        for (const [path, shown] of data.files)
            shortFiles.set(path, shown);
    }

    /**
     * @param {ProfileData} data
     * @param {Names} names
     * @param {StackData} page
     */
    static async read(data, names, page) {
        const [tables, measures] = await Promise.all([readTables(data.tables), readTables(data.measures)]);
        return new Recording(data, names, page, tables, measures);
    }

    /**
     * @param {string} measure
     * @param {TickRange} range
     * @returns {RowValues}
     */
    values(measure, range) {
        let latest = this.latest.get(measure);
        if (!latest || latest.range !== range)
            this.latest.set(measure, latest = {...this.weigh(measure, range), range});
        return latest;
    }

    /**
     * @param {string} measure
     * @param {TickRange} range
     * @returns {RowValues}
     */
    weigh(measure, range) {
        if (range !== ALL_TIME && isLiveMeasure(measure))
            return liveValues(this, measure, range);
        if (!this.measures[measure])
            return this.nothing;
        const {tick, row, value, samples} = this.measures[measure];
        const {from, to} = range;
        const values = new Float64Array(this.rows.node.length);
        let count = 0;
        for (let i = 0; i < tick.length; i++)
            if (tick[i] >= from && tick[i] < to) {
                values[row[i]] += value[i];
                count += samples[i];
            }
        return {values, samples: count};
    }

    /**
     * How much of the range was recorded.
     * @param {TickRange} range
     */
    recordedNs({from, to}) {
        return sum(this.data.spans.map(span =>
            Math.max(0, Math.min(span.to, to * this.tickNs) - Math.max(span.from, from * this.tickNs))));
    }

    /**
     * The indexes of the range's collections.
     * @param {TickRange} range
     */
    collectionsIn({from, to}) {
        const {tick} = this.tables.collections;
        const found = [];
        for (let i = 0; i < tick.length; i++)
            if (tick[i] >= from && tick[i] < to)
                found.push(i);
        return found;
    }

    /** @param {number} process */
    runOf(process) {
        return this.runs.get(process) || process;
    }

    /** @param {number} row */
    processOf(row) {
        return this.data.threads[this.rows.thread[row]].process;
    }

    /**
     * @param {number} frame
     * @returns {NamedFunction}
     */
    position(frame) {
        const {frames} = this.tables;
        return {name: this.nameOf(frames.function[frame]), file: this.files[frames.file[frame]],
            line: frames.line[frame]};
    }

    /** @param {number} number this profile's own, or 0 for none */
    nameOf(number) {
        return number ? this.procedures[this.ids[number]].name : "";
    }
}
