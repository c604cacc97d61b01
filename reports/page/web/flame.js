// Draws frames as boxes, root on top. pointer.js moves among them.
"use strict";

const TINTS = 5;
const NARROWEST_PIXELS = 3;
const NARROWEST_LABEL_PIXELS = 26;
// Past this many boxes, only those with room for a label are drawn. The rest are hatched.
const MANY_BOXES = 500;
const MOST_LEVELS = 200;
const MOST_ANCESTORS = 4;
// A run of start-up and library frames that passes on nearly all of its cost is one box, until it is zoomed.
const SHORTEST_FOLD = 4;
const FOLD_KEEPS = 0.98;

/**
 * What a box stands for. A hatched one stands for the children of its frame from `skip` on.
 * @typedef {{frame: Frame, skip: number, note: string}} Target
 */

/** @param {string} name */
function tintOf(name) {
    let hash = 0;
    for (let i = 0; i < Math.min(name.length, 64); i++)
        hash = (hash + name.charCodeAt(i)) * 389 % 1009;
    return hash % TINTS;
}

/** @param {Frame[]} frames */
function widthOf(frames) {
    return frames.reduce((width, frame) => width + frame.size, 0);
}

class FlameGraph {
    /** @param {Query} query */
    constructor(query) {
        this.query = query;
        this.area = byId("flame");
        this.pixels = 0;
        /** @type {Map<Frame, HTMLElement>} */
        this.boxes = new Map();
        /** @type {Map<EventTarget | null, Target>} */
        this.targets = new Map();
        /** Of the zoomed frame's children, how many of the largest are passed over. */
        this.skipped = 0;
        /** @type {HTMLElement[]} A browser need not lay out those that are scrolled out of sight. */
        this.levels = [];
        new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(byId("stacks"));
    }

    draw() {
        const {query} = this, {zoomed, state} = query;
        const skip = Math.floor(Number(state.skip));
        this.skipped = skip > 0 && skip < zoomed.children().length ? skip : 0;
        this.pixels = byId("stacks").clientWidth;
        query.step("scroll", [zoomed.path(), this.skipped], () => byId("flame-window").scrollTop = 0);
        query.step("flame", [zoomed, this.skipped, this.pixels, query.search, query.chosen, state.change],
            () => this.drawBoxes());
    }

    drawBoxes() {
        const {zoomed, search, state, isDifference} = this.query;
        this.boxes.clear();
        this.targets.clear();
        this.levels = [];
        const level = this.addAncestors();
        this.addFrame(zoomed, level, 0, this.pixels);
        this.addDescendants(level + 1);
        this.area.className = isDifference ? `difference ${search.text ? "searched" : ""}` : "";
        this.area.dataset.change = state.change;
        this.area.replaceChildren(...this.levels);
    }

    /** Returns the number of levels that they take. */
    addAncestors() {
        const {zoomed, root} = this.query;
        const ancestors = zoomed.parent ? [root, ...zoomed.ancestry().slice(0, -1)] : [];
        const hidden = ancestors.length > MOST_ANCESTORS + 2
            ? ancestors.splice(1, ancestors.length - MOST_ANCESTORS - 1) : [];
        ancestors.forEach((frame, at) =>
            this.addFrame(frame, at && hidden.length ? at + 1 : at, 0, this.pixels).classList.add("above"));
        if (!hidden.length)
            return ancestors.length;
        const note = formatCount(hidden.length, "more frame");
        this.addBox(`… ${note} …`, 1, 0, this.pixels, {frame: hidden[hidden.length - 1], skip: 0, note})
            .classList.add("rest", "above");
        return ancestors.length + 1;
    }

    /** @param {number} level */
    addDescendants(level) {
        const {zoomed} = this.query;
        const scale = this.pixels /
            (this.skipped ? widthOf(zoomed.children().slice(this.skipped)) : zoomed.size);
        for (let row = [{frame: zoomed, left: 0}]; row.length; level++)
            row = row.flatMap(({frame, left}) => this.addChildren(frame, level, left, scale));
    }

    /**
     * Returns the frames whose children go on the next level.
     * @param {Frame} parent
     * @param {number} level
     * @param {number} left
     * @param {number} scale in pixels per unit
     */
    addChildren(parent, level, left, scale) {
        const {zoomed, root} = this.query;
        const children = parent.children();
        const first = parent === zoomed ? this.skipped : 0;
        const narrowest = this.targets.size < MANY_BOXES ? NARROWEST_PIXELS : NARROWEST_LABEL_PIXELS;
        const placed = [];
        for (let at = first; level < MOST_LEVELS && at < children.length; at++) {
            // The zoomed frame's first child is always drawn, so that every frame can be reached.
            if (children[at].size * scale < narrowest && (at > first || parent !== zoomed))
                break;
            const width = Math.max(children[at].size * scale, NARROWEST_PIXELS);
            const box = this.addFrame(children[at], level, left, width);
            const isTrunk = !zoomed.parent && !root.isInverted && children[at].size > root.size / 2;
            placed.push({frame: isTrunk ? this.fold(children[at], box) : children[at], left});
            left += width;
        }
        const skip = first + placed.length, restWidth = widthOf(children.slice(skip)) * scale;
        if (restWidth >= NARROWEST_PIXELS)
            this.addBox(`${children.length - skip} more`, level, left, restWidth,
                {frame: parent, skip, note: formatCount(children.length - skip, "more frame")})
                .classList.add("rest");
        return placed;
    }

    /**
     * Lets the box of `first` stand for the run that it starts, if any. Returns the run's last frame.
     * @param {Frame} first
     * @param {HTMLElement} box
     */
    fold(first, box) {
        const {search, chosen} = this.query;
        const run = [];
        for (let at = first; at && at.size >= FOLD_KEEPS * first.size && !search.ids.has(at.id) &&
            at.id !== chosen && at.procedure.origin === "library"; at = at.children()[0])
            run.push(at);
        if (run.length < SHORTEST_FOLD)
            return first;
        const last = run[run.length - 1];
        box.textContent = `${first.procedure.name}  … ${run.length - 2} frames …  ${last.procedure.name}`;
        box.classList.add("folded");
        run.forEach(frame => this.boxes.set(frame, box));
        return last;
    }

    /**
     * @param {string} label
     * @param {number} level
     * @param {number} left
     * @param {number} width
     * @param {Target} target
     */
    addBox(label, level, left, width, target) {
        const box = element("div", "frame", width >= NARROWEST_LABEL_PIXELS ? label : "");
        // In percentages, because a scroll bar may yet appear and take some of the width.
        box.style.cssText = `left:${100 * left / this.pixels}%;width:${100 * width / this.pixels}%`;
        box.setAttribute("role", "treeitem");
        box.setAttribute("aria-level", String(level + 1));
        box.setAttribute("aria-label", label);
        this.targets.set(box, target);
        this.levels[level] = this.levels[level] || element("div", "level");
        return this.levels[level].appendChild(box);
    }

    /**
     * @param {Frame} frame
     * @param {number} level
     * @param {number} left
     * @param {number} width
     */
    addFrame(frame, level, left, width) {
        const {cost, procedure: {name, origin}} = frame;
        const box = this.addBox(name, level, left, width, {frame, skip: 0, note: ""});
        if (frame.stacks.isDifference) {
            const strength = Math.abs(changeOf(cost)) / Math.max(cost.after, cost.before, 1);
            box.classList.add(changeOf(cost) > 0 ? "more" : "less");
            box.style.setProperty("--strength", Math.min(2 * strength, 1).toFixed(2));
        } else {
            box.classList.add(origin, `tint-${tintOf(name)}`);
        }
        if (cost.waiting && !frame.stacks.isDifference) {
            box.classList.add("waits");
            box.style.setProperty("--waiting", formatShare(cost.waiting, frame.size));
        }
        if (this.query.search.ids.has(frame.id))
            box.classList.add("match");
        if (frame.parent && name === this.query.state.function)
            box.classList.add("chosen");
        this.boxes.set(frame, box);
        return box;
    }
}
