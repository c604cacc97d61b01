// The timeline, on which the pointer or the keyboard selects a range.
"use strict";

const KEY_STEPS = 50;
const POINTER_STEPS = 1500;
const EDGE_PIXELS = 6;
const LEAST_DRAG_PIXELS = 3;

class Timeline {
    /**
     * @param {Query} query
     * @param {Store} store
     */
    constructor(query, store) {
        this.query = query;
        this.store = store;
        this.plot = byId("plot");
        /** @type {Lane[]} */
        this.lanes = [];
        /** In nanoseconds, where the pointer or the keyboard is, and where the selection began. */
        this.cursor = this.anchor = query.startNs;
        /** @type {{x: number, hasMoved: boolean} | null} */
        this.drag = null;
        this.fields = ["from", "to"].map(id => /** @type {HTMLInputElement} */ (byId(id)));
        for (const field of this.fields)
            field.addEventListener("change", () => store.change({[field.id]: field.value.trim()}));
        byId("whole-run").addEventListener("click", () => store.change({from: "", to: "", axis: ""}));
        byId("magnify").addEventListener("click", () => this.magnify());
        this.plot.addEventListener("pointerdown", event => this.onPress(event));
        this.plot.addEventListener("pointermove", event => this.onMove(event));
        this.plot.addEventListener("pointerup", () => this.onRelease());
        this.plot.addEventListener("pointercancel", () => this.drag = null);
        this.plot.addEventListener("keydown", event => this.onKey(event));
        this.plot.addEventListener("focus", () => this.drag || this.read(this.cursor));
        for (const type of ["pointerleave", "blur"])
            this.plot.addEventListener(type, () => this.read(null));
    }

    draw() {
        const {query} = this, {state, range, axis} = query;
        query.step("lanes", [axis, query.search, query.chosen, state.process], () => this.drawLanes());
        const [from, to] = query.bounds(range);
        byId("selection").hidden = range === ALL_TIME;
        byId("selection").style.cssText =
            `left:${100 * this.share(from)}%;right:${100 - 100 * this.share(to)}%`;
        this.fields.forEach((field, at) => {
            field.value = at ? state.to : state.from;
            field.placeholder = formatMoment(Math.round(query.bounds(ALL_TIME)[at] / 1e6) * 1e6);
        });
        byId("whole-run").toggleAttribute("disabled", !state.from && !state.to && !state.axis);
        byId("magnify").toggleAttribute("disabled", range === ALL_TIME || state.axis === this.rangeAsAxis());
        this.plot.setAttribute("aria-label", `Timeline, ${formatMoment(from)} s to ${formatMoment(to)} s`);
    }

    drawLanes() {
        const [start, end] = this.query.bounds(this.query.axis);
        this.lanes = timelineLanes(this.query);
        byId("timeline").hidden = !this.lanes.length;
        byId("lanes").replaceChildren(...this.lanes.map(drawLane));
        byId("lane-titles").replaceChildren(...this.lanes.map(lane =>
            element("li", "", element("b", "", lane.title), element("span", "hint"))));
        const {search, state, isDifference} = this.query, marked = search.text || state.function;
        byId("lane-legend").replaceChildren(...isDifference ? [legendEntry("older", "the older run")] : [],
            ...marked ? [legendEntry("marked", marked)] : []);
        const step = roundStep((end - start) / (innerWidth < 640 ? 4 : 10));
        const labels = [];
        for (let time = Math.ceil(start / step) * step; time < end - step / 3; time += step) {
            labels.push(element("span", "", `${formatMoment(time)} s`));
            labels[labels.length - 1].style.left = `${100 * this.share(time)}%`;
        }
        byId("axis").replaceChildren(...labels);
        this.read(null);
    }

    /**
     * How far along the plot a time is, from 0 to 1.
     * @param {number} time
     */
    share(time) {
        const [start, end] = this.query.bounds(this.query.axis);
        return Math.max(0, Math.min((time - start) / (end - start), 1));
    }

    /**
     * Reads off the lanes at a time, or their peaks at none.
     * @param {number | null} time
     */
    read(time) {
        const cursor = byId("cursor");
        cursor.hidden = time === null;
        if (time !== null) {
            cursor.style.left = `${100 * this.share(time)}%`;
            cursor.dataset.time = `${formatMoment(time)} s`;
            cursor.classList.toggle("late", this.share(time) > 0.8);
        }
        byId("lane-titles").querySelectorAll(".hint").forEach((readout, at) => {
            const lane = this.lanes[at], {bins} = lane.layers[0];
            readout.textContent = time === null ? `≤ ${lane.format(lanePeak(lane))}`
                : lane.format(bins[Math.min(Math.floor(this.share(time) * bins.length), bins.length - 1)]);
        });
    }

    /**
     * A round distance, of which at least `count` fit the plot.
     * @param {number} count
     */
    step(count) {
        const [start, end] = this.query.bounds(this.query.axis);
        return Math.max(this.query.tickNs, roundStep((end - start) / count));
    }

    /**
     * The nearest round time on the plot.
     * @param {number} time
     * @param {number} step
     */
    snap(time, step) {
        const [start, end] = this.query.bounds(this.query.axis);
        return time >= end ? end : Math.max(start, Math.min(Math.round(time / step) * step, end));
    }

    /** @param {string} gesture */
    select(gesture) {
        const from = Math.min(this.anchor, this.cursor), to = Math.max(this.anchor, this.cursor);
        this.store.change({from: from > this.query.startNs && from < to ? formatMoment(from) : "",
            to: to < this.query.endNs && from < to ? formatMoment(to) : ""}, gesture);
    }

    rangeAsAxis() {
        return `${this.query.state.from},${this.query.state.to}`;
    }

    magnify() {
        if (this.query.range !== ALL_TIME)
            this.store.change({axis: this.rangeAsAxis()});
    }

    /** @param {PointerEvent} event */
    timeAt(event) {
        const [start, end] = this.query.bounds(this.query.axis);
        const {left, width} = this.plot.getBoundingClientRect();
        return this.snap(start + (end - start) * (event.clientX - left) / width, this.step(POINTER_STEPS));
    }

    /**
     * If the pointer is on an edge of the range, the time of the other edge.
     * @param {PointerEvent} event
     */
    otherEdge(event) {
        const {left, width} = this.plot.getBoundingClientRect();
        const {range, state} = this.query;
        const edges = range === ALL_TIME || state.axis === this.rangeAsAxis() ? [] : this.query.bounds(range);
        const near = edges.findIndex(time =>
            Math.abs(left + width * this.share(time) - event.clientX) < EDGE_PIXELS);
        return near < 0 ? null : edges[1 - near];
    }

    /** @param {PointerEvent} event */
    onPress(event) {
        if (event.button)
            return;
        const edge = this.otherEdge(event);
        this.store.endGesture();
        this.cursor = this.timeAt(event);
        this.anchor = edge === null ? this.cursor : edge;
        this.drag = {x: event.clientX, hasMoved: false};
        this.plot.setPointerCapture(event.pointerId);
    }

    /** @param {PointerEvent} event */
    onMove(event) {
        this.read(this.timeAt(event));
        if (!this.drag) {
            this.plot.style.cursor = this.otherEdge(event) === null ? "" : "ew-resize";
        } else if (this.drag.hasMoved || Math.abs(event.clientX - this.drag.x) >= LEAST_DRAG_PIXELS) {
            this.drag.hasMoved = true;
            this.cursor = this.timeAt(event);
            this.select("drag");
        }
    }

    /** A click lets go of the range. */
    onRelease() {
        if (this.drag && this.anchor === this.cursor)
            this.selectAxis();
        this.drag = null;
        this.store.endGesture();
    }

    selectAxis() {
        const [from = "", to = ""] = this.query.state.axis.split(",");
        this.store.change({from, to});
    }

    /**
     * Moves the cursor; with Shift the range's end goes with it, and otherwise the whole range.
     * @param {number} distance
     * @param {boolean} extendsRange
     */
    move(distance, extendsRange) {
        const {range, state} = this.query;
        const [start, end] = this.query.bounds(this.query.axis), [from, to] = this.query.bounds(range);
        const hasRange = range !== ALL_TIME && state.axis !== this.rangeAsAxis();
        if (!hasRange)
            this.anchor = this.cursor = Math.max(start, Math.min(this.cursor, end));
        else
            [this.anchor, this.cursor] = this.cursor === from ? [to, from] : [from, to];
        if (hasRange && !extendsRange) {
            const shift = Math.max(start - from, Math.min(distance, end - to));
            this.anchor = this.snap(this.anchor + shift, this.query.tickNs);
            this.cursor = this.snap(this.cursor + shift, this.query.tickNs);
        } else {
            this.cursor = this.snap(this.cursor + distance, this.step(KEY_STEPS));
        }
        if (hasRange || extendsRange)
            this.select("keys");
        this.read(this.cursor);
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const step = this.step(KEY_STEPS);
        /** @type {Record<string, () => void>} */
        const actions = {
            ArrowLeft: () => this.move(-step, event.shiftKey),
            ArrowRight: () => this.move(step, event.shiftKey),
            Home: () => this.move(-Infinity, event.shiftKey),
            End: () => this.move(Infinity, event.shiftKey),
            Enter: () => this.magnify(),
            Escape: () => this.store.change({from: "", to: "", axis: ""}),
        };
        actOnKey(event, actions);
    }
}
