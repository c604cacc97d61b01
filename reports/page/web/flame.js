// Draws frames as boxes, root on top, and moves among them by pointer and by keyboard.
"use strict";

const ROW_PIXELS = 20;
const NARROWEST_PIXELS = 3;
const NARROWEST_LABEL_PIXELS = 26;
// What does not fit these limits is hatched, and appears on zooming in.
const MOST_BOXES = 4000;
const MOST_LEVELS = 200;
const MOST_ANCESTORS = 6;
// A run of start-up and library frames that passes on nearly all of its cost is one box, until it is zoomed.
const SHORTEST_FOLD = 4;
const FOLD_KEEPS = 0.98;

/** @param {string} name */
function tintOf(name) {
    let hash = 0;
    for (let i = 0; i < Math.min(name.length, 64); i++)
        hash = (hash + name.charCodeAt(i)) * 389 % 1009;
    return hash / 1009;
}

/** @param {Procedure} procedure */
function isOwnCode({origin, line}) {
    return origin === "program" && line > 0;
}

/** @param {Frame[]} frames */
function sizeOf(frames) {
    return frames.reduce((sum, frame) => sum + frame.size, 0);
}

class FlameGraph {
    /** @param {Frame} root */
    constructor(root) {
        this.area = byId("flame");
        this.root = this.zoomed = this.current = root;
        /** Of the zoomed frame's children, how many of the largest are passed over. */
        this.skipped = 0;
        this.pixels = 0;
        /** @type {(id: number) => boolean} */
        this.isMatch = () => false;
        /** @type {Map<Frame, HTMLElement>} */
        this.boxes = new Map();
        this.area.addEventListener("keydown", event => this.onKey(event));
        this.area.addEventListener("mouseleave", () => this.describe(this.current));
        window.addEventListener("resize", () => this.draw());
    }

    /**
     * Takes effect at the next `draw`.
     * @param {Frame} root
     */
    reset(root) {
        this.root = this.zoomed = this.current = root;
        this.skipped = 0;
    }

    /**
     * @param {Frame} frame
     * @param {number} skipped
     */
    zoom(frame, skipped = 0) {
        this.zoomed = this.current = frame;
        this.skipped = skipped;
        this.draw();
        byId("flame-window").scrollTop = 0;
    }

    draw() {
        this.pixels = this.area.clientWidth;
        /** @type {Frame[]} */
        const ancestors = [];
        for (let at = this.zoomed.parent; at; at = at.parent)
            if (ancestors.length < MOST_ANCESTORS || !at.parent)
                ancestors.push(at);
        this.boxes.clear();
        this.area.replaceChildren();
        ancestors.reverse().forEach((frame, level) =>
            this.addFrame(frame, level, 0, this.pixels).classList.add("above"));
        this.addFrame(this.zoomed, ancestors.length, 0, this.pixels);
        const levels = this.drawDescendants(ancestors.length + 1);
        this.area.style.height = `${levels * ROW_PIXELS}px`;
        this.select(this.boxes.has(this.current) ? this.current : this.zoomed);
    }

    /**
     * Returns the number of levels in use.
     * @param {number} level
     */
    drawDescendants(level) {
        const scale = this.pixels /
            (this.skipped ? sizeOf(this.zoomed.children().slice(this.skipped)) : this.zoomed.size);
        for (let row = [{frame: this.zoomed, left: 0}]; ; level++) {
            const boxesBefore = this.area.childElementCount;
            row = row.flatMap(({frame, left}) => this.addChildren(frame, level, left, scale));
            if (this.area.childElementCount === boxesBefore)
                return level;
        }
    }

    /**
     * Returns the frames whose children go on the next level.
     * @param {Frame} parent
     * @param {number} level
     * @param {number} left
     * @param {number} scale in pixels per unit
     */
    addChildren(parent, level, left, scale) {
        const children = parent.children();
        const first = parent === this.zoomed ? this.skipped : 0;
        const hasRoom = level < MOST_LEVELS && this.boxes.size < MOST_BOXES;
        const placed = [];
        for (let at = first; hasRoom && at < children.length; at++) {
            // The zoomed frame's first child is always drawn, so that every frame can be reached.
            if (children[at].size * scale < NARROWEST_PIXELS && (at > first || parent !== this.zoomed))
                break;
            const width = Math.max(children[at].size * scale, NARROWEST_PIXELS);
            const box = this.addFrame(children[at], level, left, width);
            const isTrunk = children[at].size > this.root.size / 2;
            placed.push({frame: isTrunk ? this.fold(children[at], box) : children[at], left});
            left += width;
        }
        const restWidth = sizeOf(children.slice(first + placed.length)) * scale;
        if (restWidth >= NARROWEST_PIXELS)
            this.addRest(parent, first + placed.length, level, left, restWidth);
        return placed;
    }

    /**
     * Lets the box of `first` stand for the run that it starts, if any. Returns the run's last frame.
     * @param {Frame} first
     * @param {HTMLElement} box
     */
    fold(first, box) {
        const {procedures} = first.stacks;
        const run = [];
        for (let at = first; at && at.size >= FOLD_KEEPS * first.size && !this.isMatch(at.id) &&
            !isOwnCode(procedures[at.id]); at = at.children()[0])
            run.push(at);
        if (this.zoomed.parent || first.layout.isInverted || run.length < SHORTEST_FOLD)
            return first;
        const last = run[run.length - 1];
        box.textContent =
            `${procedures[first.id].name}  … ${run.length - 2} frames …  ${procedures[last.id].name}`;
        box.classList.add("folded");
        run.forEach(frame => this.boxes.set(frame, box));
        return last;
    }

    /**
     * @param {string} label
     * @param {number} level
     * @param {number} left
     * @param {number} width
     */
    addBox(label, level, left, width) {
        const box = element("div", "frame", width >= NARROWEST_LABEL_PIXELS ? label : "");
        // In percentages, because a scroll bar may yet appear and take some of the width.
        box.style.cssText = `top:${level * ROW_PIXELS}px;left:${100 * left / this.pixels}%;` +
            `width:${100 * width / this.pixels}%`;
        box.setAttribute("role", "treeitem");
        box.setAttribute("aria-level", String(level + 1));
        box.setAttribute("aria-label", label);
        return this.area.appendChild(box);
    }

    /**
     * @param {Frame} frame
     * @param {number} level
     * @param {number} left
     * @param {number} width
     */
    addFrame(frame, level, left, width) {
        const {name, origin} = frame.stacks.procedures[frame.id];
        const box = this.addBox(name, level, left, width);
        const change = frame.cost.after - frame.cost.before;
        box.id = `frame-${this.boxes.size}`;
        if (frame.stacks.isDifference) {
            const strength = Math.abs(change) / Math.max(frame.cost.after, frame.cost.before, 1);
            box.classList.add(change > 0 ? "more" : "less");
            box.style.setProperty("--strength", Math.min(2 * strength, 1).toFixed(2));
        } else {
            box.classList.add(origin);
            box.style.setProperty("--tint", tintOf(name).toFixed(2));
        }
        box.classList.toggle("match", this.isMatch(frame.id));
        box.addEventListener("click", () => this.zoom(frame));
        box.addEventListener("mouseenter", () => this.describe(frame));
        this.boxes.set(frame, box);
        return box;
    }

    /**
     * One box for the children of `parent` that are not drawn.
     * @param {Frame} parent
     * @param {number} first
     * @param {number} level
     * @param {number} left
     * @param {number} width
     */
    addRest(parent, first, level, left, width) {
        const rest = parent.children().slice(first);
        const box = this.addBox(`${rest.length.toLocaleString("en")} more`, level, left, width);
        box.classList.add("rest");
        box.title = `${formatCount(rest.length, "more frame")}; click to zoom`;
        box.addEventListener("click", () => this.zoom(parent, first));
    }

    /** @param {Frame} frame */
    describe(frame) {
        const {unit, isDifference, procedures} = frame.stacks;
        const {before, after} = frame.cost;
        const {name, file, line} = procedures[frame.id];
        const figures = isDifference
            ? `${formatChange(after - before, unit)}, from ${formatValue(before, unit)} to ` +
              formatValue(after, unit)
            : `${formatValue(after, unit)}, ${formatShare(after, this.root.size)} of all`;
        byId("detail").replaceChildren(
            element("div", "cut", element("span", "name", name), " ",
                element("span", "muted", (file || "") + (line ? `:${line}` : ""))),
            figures);
    }

    /** @param {Frame} frame */
    select(frame) {
        const box = this.boxes.get(frame);
        if (!box)
            return;
        this.area.querySelectorAll(".current").forEach(old => old.classList.remove("current"));
        this.current = frame;
        box.classList.add("current");
        this.area.setAttribute("aria-activedescendant", box.id);
        this.describe(frame);
    }

    /**
     * Zooms as far as it takes to show the frame.
     * @param {Frame | null | undefined} frame
     */
    moveTo(frame) {
        if (!frame)
            return;
        if (!this.boxes.has(frame) && frame.parent)
            this.zoom(frame.parent, frame.parent.children().indexOf(frame));
        this.select(frame);
        const box = this.boxes.get(frame);
        if (box)
            box.scrollIntoView({block: "nearest"});
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const {current} = this;
        const siblings = current.parent ? current.parent.children() : [];
        /** @type {Record<string, () => void>} */
        const actions = {
            ArrowUp: () => this.moveTo(current.parent),
            ArrowDown: () => this.moveTo(current.children()[current === this.zoomed ? this.skipped : 0]),
            ArrowLeft: () => this.moveTo(siblings[siblings.indexOf(current) - 1]),
            ArrowRight: () => this.moveTo(siblings[siblings.indexOf(current) + 1]),
            Enter: () => this.zoom(current),
            Backspace: () => this.zoom(this.zoomed.parent || this.root),
        };
        if (event.key in actions && !event.altKey && !event.ctrlKey && !event.metaKey) {
            event.preventDefault();
            actions[event.key]();
        }
    }
}
