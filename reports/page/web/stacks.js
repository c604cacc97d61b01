// The stacks of one measure, and the frames and function costs that follow from them. A tree may have
// millions of nodes and be thousands deep: it lives in typed arrays, nothing recurses, and the flame
// graph's frames are grouped only when they are about to be drawn.
"use strict";

/**
 * @typedef {NamedFunction & {origin: Origin}} Procedure
 * @typedef {{isInverted: boolean}} Layout
 * @typedef {{before: number, after: number}} Cost
 * @typedef {{procedure: Procedure, self: Cost, total: Cost}} FunctionCost
 */

/** Numbers the functions and threads. Those of two profiles are matched by name. */
class Names {
    /** @param {StackData} data */
    constructor(data) {
        this.isDifference = Boolean(data.before);
        /** @type {Procedure[]} */
        this.procedures = [{name: "all", file: null, line: 0, origin: "marker"}];
        /** @type {Map<string, number>} */
        this.idsByName = new Map();
        this.sides = [data.after, ...data.before ? [data.before] : []].map(profile => ({
            measures: profile.measures,
            ids: profile.functions.map(([name, file, line, origin]) =>
                this.add({name, file, line, origin})),
            threads: profile.threads.map(({name, tid}) =>
                this.isDifference ? name || "unnamed" : `${name} (${tid})`),
        }));
    }

    /** @param {Procedure} procedure */
    add(procedure) {
        const known = this.idsByName.get(procedure.name);
        if (known)
            return known;
        if (this.isDifference)
            this.idsByName.set(procedure.name, this.procedures.length);
        return this.procedures.push(procedure) - 1;
    }
}

/** Nodes are in depth-first order under node 0; a difference has both profiles' trees there. */
class Stacks {
    /**
     * @param {Names} names
     * @param {string} measure
     * @param {boolean} mergesRecursion
     */
    constructor(names, measure, mergesRecursion) {
        this.measure = measure;
        this.procedures = names.procedures;
        this.isDifference = names.isDifference;
        this.unit = MEASURES[measure].unit;
        let count = 1;
        this.sides = names.sides.map(side => {
            const merged = side.measures[measure];
            const data = mergesRecursion ? merged : {...merged, ...merged.unmerged};
            count += data.depths.length;
            return {...side, data, first: count - data.depths.length};
        });
        /** Where the older profile's nodes start. */
        this.firstBefore = this.isDifference ? this.sides[1].first : count;
        this.functions = new Uint32Array(count);
        this.parents = new Uint32Array(count);
        /** The node after each one's descendants. */
        this.ends = new Uint32Array(count);
        this.selves = new Float64Array(count);
        this.totals = new Float64Array(count);
        this.link();
    }

    link() {
        const path = [0];
        for (const {data, ids, first} of this.sides)
            for (let i = 0; i < data.depths.length; i++) {
                this.functions[first + i] = ids[data.functions[i]];
                this.parents[first + i] = path[data.depths[i] - 1];
                path[data.depths[i]] = first + i;
            }
        for (let node = this.ends.length - 1; node >= 0; node--) {
            this.ends[node] = this.ends[node] || node + 1;
            this.ends[this.parents[node]] = this.ends[this.parents[node]] || this.ends[node];
        }
    }

    /** Each thread with its value, the heaviest first. */
    threads() {
        /** @type {Map<string, number>} */
        const values = new Map();
        for (const {data: {rows}, threads} of this.sides)
            for (let i = 0; i < rows.length; i += 3)
                values.set(threads[rows[i + 1]], (values.get(threads[rows[i + 1]]) || 0) + rows[i + 2]);
        return [...values].sort((a, b) => b[1] - a[1]);
    }

    /**
     * Weighs the nodes by one thread's samples, or by all.
     * @param {string} thread
     */
    weigh(thread) {
        this.selves.fill(0);
        for (const {data: {rows}, threads, first} of this.sides)
            for (let i = 0; i < rows.length; i += 3)
                if (!thread || threads[rows[i + 1]] === thread)
                    this.selves[first + rows[i]] += rows[i + 2];
        this.totals.set(this.selves);
        for (let node = this.totals.length - 1; node > 0; node--)
            this.totals[this.parents[node]] += this.totals[node];
    }

    /**
     * @param {Cost} cost
     * @param {number} node
     * @param {number} value
     */
    charge(cost, node, value) {
        if (node < this.firstBefore)
            cost.after += value;
        else
            cost.before += value;
    }

    /**
     * The cost of the stacks that have a chosen function.
     * @param {(id: number) => boolean} isChosen
     */
    costThrough(isChosen) {
        const cost = {before: 0, after: 0};
        for (let node = 1; node < this.ends.length;)
            if (isChosen(this.functions[node])) {
                this.charge(cost, node, this.totals[node]);
                node = this.ends[node];
            } else {
                node++;
            }
        return cost;
    }

    /**
     * By function id. A function counts once per stack.
     * @returns {Map<number, FunctionCost>}
     */
    functionCosts() {
        const costs = new Map();
        const countedUntil = new Uint32Array(this.procedures.length);
        for (let node = 1; node < this.ends.length; node++) {
            const id = this.functions[node];
            if (!this.totals[node])
                continue;
            let cost = costs.get(id);
            if (!cost) {
                cost = {procedure: this.procedures[id], self: {before: 0, after: 0},
                    total: {before: 0, after: 0}};
                costs.set(id, cost);
            }
            this.charge(cost.self, node, this.selves[node]);
            if (node >= countedUntil[id]) {
                this.charge(cost.total, node, this.totals[node]);
                countedUntil[id] = this.ends[node];
            }
        }
        return costs;
    }
}

/** One box of the flame graph: the nodes of one function that are reached by the same path. */
class Frame {
    /**
     * @param {Stacks} stacks
     * @param {Layout} layout
     * @param {Frame | null} parent
     * @param {number} id of the function
     */
    constructor(stacks, layout, parent = null, id = 0) {
        this.stacks = stacks;
        this.layout = layout;
        this.parent = parent;
        this.id = id;
        /** @type {Cost} */
        this.cost = parent ? {before: 0, after: 0} : stacks.costThrough(() => true);
        /** @type {number[]} Pairs of a node and the value that it brings. */
        this.members = parent ? [] : [0, 0];
        /** @type {Frame[] | null} */
        this.knownChildren = null;
    }

    /** Both sides count, so that what has disappeared can be seen too. */
    get size() {
        return this.cost.before + this.cost.after;
    }

    /** @param {(node: number, value: number) => void} visit */
    visitNext(visit) {
        const {ends, parents, selves, totals} = this.stacks;
        if (this.layout.isInverted && !this.parent) {
            selves.forEach((value, node) => visit(node, value));
            return;
        }
        for (let i = 0; i < this.members.length; i += 2) {
            const node = this.members[i];
            if (this.layout.isInverted) {
                visit(parents[node], this.members[i + 1]);
                continue;
            }
            for (let at = node + 1; at < ends[node]; at = ends[at])
                visit(at, totals[at]);
        }
    }

    /** Callees, or callers when inverted; the largest first. */
    children() {
        if (this.knownChildren)
            return this.knownChildren;
        /** @type {Map<number, Frame>} */
        const byFunction = new Map();
        this.visitNext((node, value) => {
            if (!node || !value)
                return;
            const id = this.stacks.functions[node];
            let child = byFunction.get(id);
            if (!child) {
                child = new Frame(this.stacks, this.layout, this, id);
                byFunction.set(id, child);
            }
            child.members.push(node, value);
            this.stacks.charge(child.cost, node, value);
        });
        this.knownChildren = [...byFunction.values()].sort((a, b) => b.size - a.size);
        return this.knownChildren;
    }
}
