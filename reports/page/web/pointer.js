// Moving about the flame graph, by pointer and by keyboard, and the tip that describes a frame.
"use strict";

const TIP_OFFSET_PIXELS = 14;
const LONGEST_TIP_NAME = 600;
const REVEALED_PIXELS = 30;

/**
 * The frame of a function that leads to most of its cost, if it has any.
 * @param {Query} query
 * @param {number} id
 */
function heaviestFrame({shown: {tree, selves, totals, procedures}, root}, id) {
    let best = 0;
    for (let node = 1; node < totals.length; node++)
        if (tree.functions[node] === id && totals[node] > (best ? totals[best] : 0))
            best = node;
    let leaf = best;
    for (let node = best; root.isInverted && node < tree.ends[best]; node++)
        leaf = selves[node] > selves[leaf] ? node : leaf;
    const path = [];
    const end = root.isInverted ? tree.parents[best] : 0;
    for (let node = leaf; best && node !== end; node = tree.parents[node])
        path.push(procedures[tree.functions[node]].name);
    return root.follow((root.isInverted ? path : path.reverse()).join("\n"));
}

/**
 * By its level, since Firefox does not scroll to what it has not laid out.
 * @param {HTMLElement} box
 */
function scrollToBox(box) {
    (box.parentElement || box).scrollIntoView({block: "nearest"});
}

class FlamePointer {
    /**
     * @param {FlameGraph} flame
     * @param {Store} store
     */
    constructor(flame, store) {
        this.flame = flame;
        this.query = flame.query;
        this.store = store;
        this.tip = byId("tip");
        /** Where the keyboard is. */
        this.current = this.query.zoomed;
        const {area} = flame;
        area.addEventListener("click", event => this.onClick(event));
        area.addEventListener("mousemove", event =>
            this.showTip(flame.targets.get(event.target), event.clientX, event.clientY));
        area.addEventListener("keydown", event => this.onKey(event));
        for (const type of ["mouseleave", "blur"])
            area.addEventListener(type, () => this.tip.hidden = true);
        byId("zoom-out").addEventListener("click", () => this.zoomOut());
    }

    draw() {
        const {zoomed, state, zoomKey} = this.query;
        this.query.step("current", [zoomed], () => this.current = this.query.zoomed);
        this.tip.hidden = true;
        byId("zoom-out").toggleAttribute("disabled", !state[zoomKey] && !this.flame.skipped);
        this.mark(this.flame.boxes.has(this.current) ? this.current : zoomed);
    }

    /**
     * @param {Frame} frame
     * @param {number} skip
     * @param {Partial<State>} more
     */
    zoom(frame, skip = 0, more = {}) {
        this.store.change({[this.query.zoomKey]: frame.path(), skip: skip ? String(skip) : "", ...more});
    }

    /** @param {Frame} frame */
    open(frame) {
        this.zoom(frame, 0, {function: frame.parent ? frame.procedure.name : ""});
    }

    zoomOut() {
        const {zoomed} = this.query;
        this.zoom(this.flame.skipped ? zoomed : zoomed.parent || zoomed);
    }

    /**
     * Chooses a function and brings a frame of it into view, zooming if none is wide enough to be drawn.
     * @param {string} name
     */
    reveal(name) {
        const {query, flame} = this;
        const id = query.names.ids.get(name) || 0;
        const widest = () => [...flame.boxes.keys()].filter(frame => frame.id === id)
            .sort((a, b) => b.size - a.size)[0];
        this.store.endGesture();
        this.store.change({function: name}, "reveal");
        const frame = widest() || heaviestFrame(query, id);
        if (!flame.boxes.has(frame) && frame.parent) {
            const above = frame.ancestry().slice(-MOST_LEVELS / 2, -1)
                .find(each => frame.size / each.size * flame.pixels >= REVEALED_PIXELS);
            this.store.change({[query.zoomKey]: (above || frame).path(), skip: ""}, "reveal");
        }
        this.store.endGesture();
        const box = flame.boxes.get(widest());
        if (box) {
            this.mark(widest());
            scrollToBox(box);
        }
    }

    /**
     * @param {Target | undefined} target
     * @param {number} x
     * @param {number} y
     */
    showTip(target, x, y) {
        const {tip} = this;
        tip.hidden = !target;
        if (!target)
            return;
        const {procedure, cost} = target.frame;
        const name = procedure.fullName.length > LONGEST_TIP_NAME
            ? `${procedure.fullName.slice(0, LONGEST_TIP_NAME)}…` : procedure.fullName;
        tip.replaceChildren(...target.note ? [`${target.note}; click to see them`] : [
            element("div", "name", name), element("div", "muted", formatPosition(procedure)),
            describeCost(cost, this.query.stacks)]);
        tip.style.cssText = "left:0;top:0";
        const {clientWidth, clientHeight} = document.documentElement;
        const {offsetWidth: width, offsetHeight: height} = tip;
        const top = y + TIP_OFFSET_PIXELS + height < clientHeight ? y + TIP_OFFSET_PIXELS
            : y - TIP_OFFSET_PIXELS - height;
        const left = Math.min(x + TIP_OFFSET_PIXELS, clientWidth - width - 4);
        tip.style.cssText = `left:${Math.max(0, left)}px;top:${Math.max(0, top)}px`;
    }

    /** @param {Frame} frame */
    mark(frame) {
        const box = this.flame.boxes.get(frame);
        const old = document.getElementById("current-frame");
        if (old)
            old.removeAttribute("id");
        if (box)
            box.id = "current-frame";
        this.current = frame;
        return box;
    }

    /**
     * Zooms as far as it takes to show the frame.
     * @param {Frame | null | undefined} frame
     */
    moveTo(frame) {
        if (!frame)
            return;
        if (!this.flame.boxes.has(frame) && frame.parent)
            this.zoom(frame.parent, frame.parent.children().indexOf(frame));
        const box = this.mark(frame);
        if (!box)
            return;
        scrollToBox(box);
        const {left, bottom} = box.getBoundingClientRect();
        this.showTip({frame, skip: 0, note: ""}, left, bottom - TIP_OFFSET_PIXELS / 2);
    }

    /** @param {MouseEvent} event */
    onClick(event) {
        const target = this.flame.targets.get(event.target);
        // The first click of two has zoomed, so the second lands on some other frame.
        if (!target || event.detail > 1)
            return;
        if (target.note)
            this.zoom(target.frame, target.skip);
        else
            this.open(target.frame);
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const current = this.flame.boxes.has(this.current) ? this.current : this.query.zoomed;
        const siblings = current.parent ? current.parent.children() : [];
        const firstChild = current === this.query.zoomed ? this.flame.skipped : 0;
        actOnKey(event, {
            ArrowUp: () => this.moveTo(current.parent),
            ArrowDown: () => this.moveTo(current.children()[firstChild]),
            ArrowLeft: () => this.moveTo(siblings[siblings.indexOf(current) - 1]),
            ArrowRight: () => this.moveTo(siblings[siblings.indexOf(current) + 1]),
            Enter: () => this.open(current),
            Backspace: () => this.zoomOut(),
        });
    }
}
