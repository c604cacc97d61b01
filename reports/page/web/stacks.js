// Trees of stacks, and the frames and costs that follow from weighing them. A tree may have millions
// of nodes and be thousands deep: it lives in typed arrays, nothing recurses, and the flame graph's
// frames are grouped only when they are about to be drawn.
"use strict";

/**
 * @typedef {{before: number, after: number, waiting: number}} Cost `waiting` is a part of their sum
 * @typedef {{procedure: Procedure, self: Cost, total: Cost}} FunctionCost
 */

/** @returns {Cost} */
function noCost() {
    return {before: 0, after: 0, waiting: 0};
}

/**
 * Both runs of a difference count, so that what has disappeared can be seen too.
 * @param {Cost} cost
 */
function sizeOf(cost) {
    return cost.before + cost.after;
}

/** @param {Cost} cost */
function changeOf(cost) {
    return cost.after - cost.before;
}

/** Nodes are in depth-first order under node 0; a difference has both profiles' trees there. */
class Tree {
    /**
     * Unless recursion is merged, the calls from different lines of a function are different nodes.
     * @param {Recording[]} recordings the newer first
     * @param {boolean} mergesRecursion
     */
    constructor(recordings, mergesRecursion) {
        const merges = recordings.map(({tables}) => mergesRecursion && "mergedNodes" in tables);
        const shapes = recordings.map(({tables}, side) => merges[side] ? tables.mergedNodes : tables.nodes);
        const count = 1 + sum(shapes.map(shape => shape.parent.length - 1));
        this.recordings = recordings;
        /** Where the older profile's nodes start. */
        this.firstBefore = shapes[0].parent.length;
        this.functions = new Uint32Array(count);
        /** Entries of the table of frames; 0 where recursion is merged. */
        this.frames = new Uint32Array(count);
        this.parents = new Uint32Array(count);
        /** The node after each one's descendants. */
        this.ends = new Uint32Array(count).fill(count);
        /** For each profile, the node at which each row ends. */
        this.rowNodes = recordings.map(({tables, ids}, side) => {
            const places = this.place(shapes[side].parent, side ? this.firstBefore : 1);
            shapes[side].label.forEach((label, node) => {
                this.frames[places[node]] = merges[side] ? 0 : label;
                this.functions[places[node]] = ids[merges[side] ? label : tables.frames.function[label]];
            });
            const {node} = merges[side] ? tables.mergedRows : tables.rows;
            return new Uint32Array(node).map(each => places[each]);
        });
    }

    /**
     * Links nodes that come after their parents, and returns their places in depth-first order.
     * @param {ArrayLike<number>} parents
     * @param {number} first
     */
    place(parents, first) {
        const sizes = new Uint32Array(parents.length).fill(1);
        const places = new Uint32Array(parents.length), nextChild = places.slice();
        for (let node = parents.length - 1; node > 0; node--)
            sizes[parents[node]] += sizes[node];
        nextChild[0] = first;
        for (let node = 1; node < parents.length; node++) {
            const place = places[node] = nextChild[parents[node]];
            this.ends[place] = nextChild[parents[node]] += sizes[node];
            this.parents[place] = places[parents[node]];
            nextChild[node] = place + 1;
        }
        return places;
    }

    /** @param {number} id of a function */
    nodesOf(id) {
        const nodes = [];
        for (let node = 0; (node = this.functions.indexOf(id, node + 1)) > 0;)
            nodes.push(node);
        return new Uint32Array(nodes);
    }

    /**
     * In depth-first order.
     * @param {Uint32Array} nodes
     */
    childrenOf(nodes) {
        const children = [];
        for (const node of nodes)
            for (let at = node + 1; at < this.ends[node]; at = this.ends[at])
                children.push(at);
        return new Uint32Array(children).sort();
    }

    /**
     * Each node's own value.
     * @param {Float64Array[]} values for each profile, by row
     */
    spread(values) {
        const selves = new Float64Array(this.ends.length);
        for (const [side, nodes] of this.rowNodes.entries())
            for (let row = 0, byRow = values[side]; row < nodes.length; row++)
                selves[nodes[row]] += byRow[row];
        return selves;
    }

    /** @param {Float64Array} selves by node */
    accumulate(selves) {
        const {parents} = this, totals = selves.slice();
        for (let node = totals.length - 1; node > 0; node--)
            totals[parents[node]] += totals[node];
        return totals;
    }

    /**
     * For each row of the newer profile, whether its stack has a chosen function.
     * @param {(id: number) => boolean} isChosen
     */
    rowsThrough(isChosen) {
        const marks = new Uint8Array(this.ends.length);
        for (let node = 1; node < marks.length; node++)
            if (!marks[node] && isChosen(this.functions[node]))
                marks.fill(1, node, this.ends[node]);
        return new Uint8Array(this.rowNodes[0].map(node => marks[node]));
    }
}

/** A tree, weighed by some of the samples. */
class Stacks {
    /**
     * @param {Tree} tree
     * @param {Float64Array[]} values for each profile, by row
     * @param {string} measure
     */
    constructor(tree, values, measure) {
        this.tree = tree;
        this.values = values;
        this.measure = measure;
        this.unit = MEASURES[measure].unit;
        this.procedures = tree.recordings[0].procedures;
        this.isDifference = values.length > 1;
        this.selves = tree.spread(values);
        this.selfWaits = measure !== "wall" ? null : tree.spread(values.map((byRow, side) =>
            byRow.map((value, row) => tree.recordings[side].rows.isWaiting[row] * value)));
        this.totals = tree.accumulate(this.selves);
        this.totalWaits = this.selfWaits && tree.accumulate(this.selfWaits);
        this.cost = {after: sum(values[0]), before: sum(values[1] || []),
            waiting: this.totalWaits ? this.totalWaits[0] : 0};
    }

    /**
     * @param {Cost} cost
     * @param {number} node
     * @param {boolean} isSelf
     */
    charge(cost, node, isSelf) {
        const value = (isSelf ? this.selves : this.totals)[node];
        if (node < this.tree.firstBefore)
            cost.after += value;
        else
            cost.before += value;
        const waits = isSelf ? this.selfWaits : this.totalWaits;
        if (waits)
            cost.waiting += waits[node];
    }

    /**
     * The cost of the stacks that have a chosen function.
     * @param {(id: number) => boolean} isChosen
     */
    costThrough(isChosen) {
        const {ends, functions} = this.tree;
        const cost = noCost();
        for (let node = 1; node < ends.length;)
            if (isChosen(functions[node])) {
                this.charge(cost, node, false);
                node = ends[node];
            } else {
                node++;
            }
        return cost;
    }

    /**
     * Sums nodes by a key, which counts once per stack.
     * @param {Uint32Array | null} nodes rising; null for all
     * @param {(node: number) => number} keyOf
     */
    costsBy(nodes, keyOf) {
        const {tree: {ends}, selves, totals} = this;
        /** @type {{self: Cost, total: Cost, countedUntil: number}[]} Faster to look in than the map. */
        const byKey = new Array(this.procedures.length);
        /** @type {Map<number, {self: Cost, total: Cost}>} */
        const costs = new Map();
        for (let i = nodes ? 0 : 1; i < (nodes || ends).length; i++) {
            const node = nodes ? nodes[i] : i;
            if (!totals[node])
                continue;
            const key = keyOf(node);
            let cost = byKey[key];
            if (!cost)
                costs.set(key, cost = byKey[key] = {self: noCost(), total: noCost(), countedUntil: 0});
            if (selves[node])
                this.charge(cost.self, node, true);
            if (node >= cost.countedUntil) {
                this.charge(cost.total, node, false);
                cost.countedUntil = ends[node];
            }
        }
        return costs;
    }

    /** @returns {Map<number, FunctionCost>} by id */
    functionCosts() {
        const {functions} = this.tree;
        return new Map([...this.costsBy(null, node => functions[node])].map(([id, {self, total}]) =>
            [id, {procedure: this.procedures[id], self, total}]));
    }
}

/** One box of the flame graph: the nodes of one function that are reached by the same path. */
class Frame {
    /**
     * @param {Stacks} stacks
     * @param {boolean} isInverted
     * @param {Frame | null} parent
     * @param {number} id of the function
     */
    constructor(stacks, isInverted, parent = null, id = 0) {
        this.stacks = stacks;
        this.isInverted = isInverted;
        this.parent = parent;
        this.id = id;
        this.cost = parent ? noCost() : stacks.cost;
        /** @type {number[]} Pairs of a node and the one whose cost it brings: itself, or a leaf. */
        this.members = parent ? [] : [0, 0];
        /** @type {Frame[] | null} */
        this.knownChildren = null;
    }

    get size() {
        return sizeOf(this.cost);
    }

    get procedure() {
        return this.stacks.procedures[this.id];
    }

    /** From the root's child to this frame. */
    ancestry() {
        const frames = [];
        for (let at = /** @type {Frame} */ (this); at.parent; at = at.parent)
            frames.push(at);
        return frames.reverse();
    }

    /** As the state holds it. */
    path() {
        return this.ancestry().map(frame => frame.procedure.name).join("\n");
    }

    /**
     * The frame at the end of a path, or the last one on the way that has samples.
     * @param {string} path
     */
    follow(path) {
        let at = /** @type {Frame} */ (this);
        for (const name of path ? path.split("\n") : []) {
            const next = at.children().find(child => child.procedure.name === name);
            if (!next)
                break;
            at = next;
        }
        return at;
    }

    /** @param {(node: number, source: number) => void} visit */
    visitNext(visit) {
        const {tree: {ends, parents}, selves, totals} = this.stacks;
        if (this.isInverted && !this.parent) {
            selves.forEach((value, node) => value && visit(node, node));
            return;
        }
        for (let i = 0; i < this.members.length; i += 2) {
            const node = this.members[i];
            if (this.isInverted && parents[node])
                visit(parents[node], this.members[i + 1]);
            for (let at = node + 1; !this.isInverted && at < ends[node]; at = ends[at])
                if (totals[at])
                    visit(at, at);
        }
    }

    /** Callees, or callers when inverted; the largest first. */
    children() {
        if (this.knownChildren)
            return this.knownChildren;
        /** @type {Map<number, Frame>} */
        const byFunction = new Map();
        this.visitNext((node, source) => {
            const id = this.stacks.tree.functions[node];
            let child = byFunction.get(id);
            if (!child)
                byFunction.set(id, child = new Frame(this.stacks, this.isInverted, this, id));
            child.members.push(node, source);
            this.stacks.charge(child.cost, source, this.isInverted);
        });
        this.knownChildren = [...byFunction.values()].sort((a, b) => b.size - a.size);
        return this.knownChildren;
    }

    /** Only the samples that are in this frame. */
    ownStacks() {
        const {tree, values, measure} = this.stacks;
        if (!this.parent)
            return this.stacks;
        const isIn = new Uint8Array(tree.ends.length);
        for (let i = 1; i < this.members.length; i += 2)
            isIn.fill(1, this.members[i], this.isInverted ? this.members[i] + 1 : tree.ends[this.members[i]]);
        return new Stacks(tree, values.map((byRow, side) =>
            byRow.map((value, row) => isIn[tree.rowNodes[side][row]] * value)), measure);
    }
}
