// What follows from the data and the state. Each step is worked out again only when its inputs
// change, and gives the same object until then, so a view can tell that it need not be redrawn.
"use strict";

/**
 * @typedef {object} Search
 * @property {string} text
 * @property {boolean} isValid
 * @property {Set<number>} ids of the functions that match; none without a text
 */

/**
 * A substring in any case, or a regular expression after "re:"; null when that is not valid.
 * @param {string} text
 * @returns {((name: string) => boolean) | null}
 */
function compilePattern(text) {
    const lower = text.toLowerCase();
    if (!text.startsWith("re:"))
        return name => name.toLowerCase().includes(lower);
    try {
        const expression = new RegExp(text.slice(3));
        return name => expression.test(name);
    } catch (error) {
        return null;
    }
}

/**
 * A word that is meant for a function must not match through the name of some parent folder.
 * @param {Procedure[]} procedures
 * @param {string} text
 * @returns {Search}
 */
function searchFor(procedures, text) {
    const matches = compilePattern(text);
    const ids = new Set();
    for (let id = 1; text && matches && id < procedures.length; id++) {
        const {name, file} = procedures[id];
        if (matches(name) || (file && (matches(formatPosition(procedures[id])) ||
            matches(text.includes("/") ? file : formatPosition({name, file, line: 0})))))
            ids.add(id);
    }
    return {text, isValid: matches !== null, ids};
}

class Query {
    /**
     * @param {StackData} data
     * @param {Names} names
     * @param {Recording[]} recordings the newer first
     */
    constructor(data, names, recordings) {
        const spans = recordings.flatMap(recording => recording.data.spans);
        this.options = data.options;
        this.tickNs = data.tick_ns;
        /** In the files, whether the filters choose them or not. */
        this.snapshots = data.snapshots;
        this.names = names;
        this.recordings = recordings;
        this.newer = recordings[0];
        this.isDifference = recordings.length > 1;
        this.measures = Object.keys(this.newer.measures);
        this.startNs = spans.reduce((least, span) => Math.min(least, span.from), Infinity);
        this.endNs = spans.reduce((most, span) => Math.max(most, span.to), this.startNs + this.tickNs);
        this.state = BLANK_STATE;
        /** @type {Tree[]} */
        this.trees = [];
        /** @type {Map<string, {inputs: unknown[], result: any}>} */
        this.steps = new Map();
    }

    /**
     * @template Result
     * @param {string} name
     * @param {unknown[]} inputs all that `compute` depends on
     * @param {() => Result} compute
     * @returns {Result}
     */
    step(name, inputs, compute) {
        const last = this.steps.get(name);
        if (last && last.inputs.every((input, at) => input === inputs[at]))
            return last.result;
        const result = compute();
        this.steps.set(name, {inputs, result});
        return result;
    }

    get measure() {
        return [this.state.view, this.options.first_measure, ...this.measures]
            .find(measure => this.measures.includes(measure)) || "cpu";
    }

    get isInverted() {
        return isOn(this.state.invert);
    }

    /** The state's key for the zoom of the graph as it is drawn. */
    get zoomKey() {
        return this.isInverted ? "zoom_inverted" : "zoom";
    }

    /**
     * Null when the texts are no range.
     * @param {string} fromText
     * @param {string} toText
     * @returns {TickRange | null}
     */
    parseRange(fromText, toText) {
        const from = fromText ? Math.round(parseMoment(fromText) / this.tickNs) : -Infinity;
        const to = toText ? Math.round(parseMoment(toText) / this.tickNs) : Infinity;
        if (!(from < to) || to * this.tickNs <= this.startNs || from * this.tickNs > this.endNs)
            return null;
        return from * this.tickNs <= this.startNs && to * this.tickNs > this.endNs ? ALL_TIME : {from, to};
    }

    get range() {
        return this.step("range", [this.state.from, this.state.to],
            () => this.parseRange(this.state.from, this.state.to) || ALL_TIME);
    }

    parseAxis() {
        const [from, to = ""] = this.state.axis.split(",");
        return this.parseRange(from, to);
    }

    /** The part of the run that the timeline shows. */
    get axis() {
        return this.step("axis", [this.state.axis], () => this.parseAxis() || ALL_TIME);
    }

    /**
     * Its ends in nanoseconds, within the run.
     * @param {TickRange} range
     */
    bounds({from, to}) {
        return [Math.max(from * this.tickNs, this.startNs), Math.min(to * this.tickNs, this.endNs)];
    }

    /** @param {boolean} mergesRecursion */
    tree(mergesRecursion) {
        const merges = mergesRecursion && this.recordings.some(({tables}) => "mergedNodes" in tables);
        return this.trees[Number(merges)] = this.trees[Number(merges)] || new Tree(this.recordings, merges);
    }

    /** For each profile. */
    get wall() {
        return this.step("wall", [this.range], () => this.recordings.map(recording =>
            wallThreads(recording, recording.values("wall", this.range).values)));
    }

    get pauses() {
        return this.step("pauses", [this.range], () => pauseTotals(this.newer, this.range));
    }

    /**
     * The summary's rows, for each profile.
     * @param {string} measure
     */
    blamed(measure) {
        return this.step(`blamed ${measure}`, [this.range], () => this.recordings.map((recording, side) => {
            const {values} = recording.values(measure, this.range);
            return this.isDifference ? owningSites(recording, values)
                : blamedSites(recording, measure === "wall" ? this.wall[side].working : values);
        }));
    }

    /** Whether the graph leaves out idle threads, if there are any. */
    get hidesIdle() {
        return this.measure === "wall" && !this.isDifference && !this.state.thread && !isOn(this.state.idle);
    }

    /**
     * Whether each site of a profile passes `site` and `blame`.
     * @param {number} side
     */
    chosenSites(side) {
        const recording = this.recordings[side];
        const {site, blame} = this.state;
        const row = blame ? this.blamed(this.measure)[side].find(cost => cost.name === blame) : null;
        const members = new Set(row ? row.members : []);
        return Array.from(recording.tables.sites.leaf, (_, id) =>
            (!site || nameOfSite(recording, id, false) === site) &&
            (!blame || (row ? members.has(id) : nameOfSite(recording, id, true) === blame)));
    }

    /** @param {number} side */
    filteredValues(side) {
        const recording = this.recordings[side];
        const {rows} = recording, {thread, state, type, site, blame} = this.state;
        const {values} = recording.values(this.measure, this.range);
        if (!(thread || state || type || site || blame || this.hidesIdle))
            return values;
        const threads = recording.data.threads.map(({name, tid}, id) => thread
            ? thread === (name || "unnamed") || thread === String(tid)
            : !this.hidesIdle || !this.wall[side].isIdle[id]);
        const states = [state !== "waiting", state !== "running"];
        const types = recording.types.map(name => !type || (name || "[none]") === type);
        const sites = this.chosenSites(side);
        return values.map((value, row) =>
            threads[rows.thread[row]] && states[rows.isWaiting[row]] && types[rows.type[row]] &&
            sites[rows.site[row]] ? value : 0);
    }

    /** The samples in the range that pass the filters. */
    get stacks() {
        const {thread, idle, state, type, site, blame, merge} = this.state;
        return this.step("stacks", [this.measure, this.range, thread, idle, state, type, site, blame, merge],
            () => new Stacks(this.tree(this.options.collapse || isOn(this.state.merge, true)),
                this.recordings.map((_, side) => this.filteredValues(side)), this.measure));
    }

    /** The zoom that was made with the graph the other way up. It keeps its samples. */
    get carried() {
        const path = this.isInverted ? this.state.zoom : this.state.zoom_inverted;
        return this.step("carried", [this.stacks, this.isInverted, path],
            () => new Frame(this.stacks, !this.isInverted).follow(path));
    }

    get root() {
        return this.step("root", [this.carried], () => new Frame(this.carried.ownStacks(), this.isInverted));
    }

    get zoomed() {
        return this.step("zoomed", [this.root, this.state[this.zoomKey]],
            () => this.root.follow(this.state[this.zoomKey]));
    }

    /** The samples that the table describes: those of the zoomed frame. */
    get shown() {
        return this.step("shown", [this.zoomed], () => this.zoomed.ownStacks());
    }

    /** The same, with every line and every turn of a recursion. */
    get shownByLine() {
        return this.step("shownByLine", [this.shown], () => this.shown.tree === this.tree(false) ? this.shown
            : new Stacks(this.tree(false), this.shown.values, this.measure));
    }

    get costs() {
        return this.step("costs", [this.shown], () => this.shown.functionCosts());
    }

    get search() {
        const text = this.state.search.trim();
        return this.step("search", [text], () => searchFor(this.names.procedures, text));
    }

    /** The id of the function that was chosen, or 0. */
    get chosen() {
        return this.names.ids.get(this.state.function) || 0;
    }

    /** What a link asks for in vain. */
    problems() {
        const {view, from, to, axis, state, change, function: name} = this.state;
        const keys = Object.keys(BLANK_STATE);
        const problems = Object.keys(this.state).filter(key => !keys.includes(key))
            .map(key => `A link has no key "${key}"; it has ${keys.join(", ")}.`);
        if (!["", "running", "waiting"].includes(state))
            problems.push(`There is no state "${state}"; give running or waiting.`);
        if (!["", "grew", "shrank"].includes(change))
            problems.push(`There is no change "${change}"; give grew or shrank.`);
        if (name && !this.chosen)
            problems.push(`This page has no function "${name}"; search for a part of its name.`);
        if (!this.parseAxis())
            problems.push(`The axis "${axis}" is no range of this run; give two times, as in 0.5,1.`);
        if (view && view !== this.measure)
            problems.push(`This page has no view "${view}"; it has ${this.measures.join(", ")}.`);
        if (!this.parseRange(from, to))
            problems.push(`From "${from}" to "${to}" is no range of this run, so all of it is shown. Give ` +
                `times from ${formatMoment(this.startNs)} s to ${formatMoment(this.endNs)} s, in order.`);
        return problems;
    }
}
