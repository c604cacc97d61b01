// A chart over time, drawn to the width it is given. Pointing at it, or the arrow keys, read off a
// moment's values.
"use strict";

const CHART = {height: 170, top: 8, right: 14, bottom: 22, left: 58};

/**
 * @typedef {object} Series
 * @property {string} title
 * @property {(number | null)[]} values one for each moment; null where unknown
 * @property {number} colour a --series-N of the style sheet
 * @property {"line" | "area" | "bars"} shape
 */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} text
 */
function shape(tag, attributes, text = "") {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes))
        made.setAttribute(name, String(value));
    made.textContent = text;
    return made;
}

/**
 * The least of 1, 2, 5, 10, 20 and so on that is not below `rough`.
 * @param {number} rough
 */
function roundStep(rough) {
    const power = 10 ** Math.floor(Math.log10(Math.max(rough, 1)));
    return power * ([1, 2, 5].find(factor => factor * power >= rough) || 10);
}

class TimeChart {
    /**
     * @param {string} title
     * @param {Unit} unit
     * @param {number[]} times in nanoseconds; rising, and at least one
     * @param {number[]} bounds the first and last time to show
     * @param {Series[]} series
     * @param {(moment: number) => string} remark
     */
    constructor(title, unit, times, bounds, series, remark = () => "") {
        this.unit = unit;
        this.times = times;
        this.bounds = bounds;
        this.series = series.filter(each => each.values.some(value => value !== null));
        this.remark = remark;
        /** @type {number[] | null} A stretch of time to set off. */
        this.shaded = null;
        // It opens on the last moment at which everything is known.
        this.moment = times.length - 1;
        while (this.moment > 0 && this.series.some(each => each.values[this.moment] === null))
            this.moment--;
        this.width = 0;
        const most = Math.max(1, ...this.series.map(each =>
            each.values.reduce((/** @type {number} */ peak, value) => Math.max(peak, value || 0), 0)));
        const step = roundStep(most / 4);
        this.ticks = Array.from({length: Math.ceil(most / step) + 1}, (_, i) => i * step);
        this.plot = shape("svg", {height: CHART.height, tabindex: 0, role: "img", "aria-label": title});
        this.cursor = shape("line", {class: "cursor", y1: CHART.top, y2: this.y(0)});
        this.readout = element("figcaption", "");
        this.readout.setAttribute("aria-live", "polite");
        this.figure = element("figure", "chart", element("h3", "", title), this.plot, this.readout);
        this.plot.addEventListener("pointermove", event => this.onPointer(event));
        this.plot.addEventListener("keydown", event => this.onKey(event));
        this.read(this.moment);
        new ResizeObserver((_, observer) => this.figure.isConnected ? this.draw() : observer.disconnect())
            .observe(this.figure);
    }

    /** @param {number} time */
    x(time) {
        const [start, end] = this.bounds;
        return CHART.left + (this.width - CHART.left - CHART.right) * (time - start) / (end - start || 1);
    }

    /** @param {number} value */
    y(value) {
        const span = CHART.height - CHART.top - CHART.bottom;
        return CHART.top + span * (1 - value / this.ticks[this.ticks.length - 1]);
    }

    /** @param {Series} series */
    drawSeries({values, colour, shape: kind}) {
        /** @type {Map<number, number>} The peak at each half of a pixel. */
        const peaks = new Map();
        values.forEach((value, moment) => {
            const x = Math.round(2 * this.x(this.times[moment])) / 2;
            if (value !== null)
                peaks.set(x, Math.max(value, peaks.get(x) || 0));
        });
        const points = [...peaks].map(([x, value]) => [x, this.y(value).toFixed(1)]);
        const style = `color:var(--series-${colour})`;
        const line = `M${points.join("L")}h0`;
        const floor = this.y(0);
        if (kind === "area")
            this.plot.append(shape("path", {class: "area", style, d: `${line}V${floor}H${points[0][0]}`}));
        const d = kind === "bars" ? points.map(point => `M${point}V${floor}`).join("") : line;
        this.plot.append(shape("path", {class: kind === "bars" ? "bars" : "line", style, d}));
    }

    draw() {
        this.width = this.figure.clientWidth;
        this.plot.replaceChildren();
        if (this.width <= CHART.left + CHART.right)
            return;
        for (const value of this.ticks) {
            const y = this.y(value);
            this.plot.append(
                shape("line", {class: "grid", x1: CHART.left, x2: this.width - CHART.right, y1: y, y2: y}),
                shape("text", {x: CHART.left - 6, y: y + 4, "text-anchor": "end"},
                    formatValue(value, this.unit)));
        }
        const [start, end] = this.bounds;
        const step = roundStep((end - start) / Math.max(2, this.width / 110));
        for (let time = Math.ceil(start / step) * step; time <= end; time += step)
            this.plot.append(shape("text", {x: this.x(time), y: CHART.height - 5, "text-anchor": "middle"},
                `${formatMoment(time)} s`));
        if (this.shaded) {
            const [left, right] = this.shaded.map(time => this.x(time));
            this.plot.append(shape("rect",
                {class: "shade", x: left, width: right - left, y: 0, height: this.y(0)}));
        }
        this.plot.append(this.cursor);
        this.series.forEach(each => this.drawSeries(each));
        this.placeCursor();
    }

    placeCursor() {
        for (const end of ["x1", "x2"])
            this.cursor.setAttribute(end, String(this.x(this.times[this.moment])));
    }

    /** @param {number} moment */
    read(moment) {
        this.moment = Math.max(0, Math.min(moment, this.times.length - 1));
        this.placeCursor();
        const entries = this.series.flatMap(({title, values, colour}) => {
            const value = values[this.moment];
            const swatch = element("span", "swatch");
            swatch.style.background = `var(--series-${colour})`;
            return value === null ? []
                : element("li", "cut", swatch, element("b", "", formatValue(value, this.unit)), ` ${title}`);
        });
        const time = formatValue(this.times[this.moment], "nanoseconds");
        this.readout.replaceChildren(element("ul", "legend", ...entries),
            element("p", "hint cut", `at ${time}${this.remark(this.moment)}`));
    }

    /** @param {PointerEvent} event */
    onPointer(event) {
        const x = event.clientX - this.plot.getBoundingClientRect().left;
        const distance = (/** @type {number} */ moment) => Math.abs(this.x(this.times[moment]) - x);
        this.read(this.times.reduce((best, _, at) => distance(at) < distance(best) ? at : best, 0));
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        actOnKey(event, {
            ArrowLeft: () => this.read(this.moment - 1),
            ArrowRight: () => this.read(this.moment + 1),
            Home: () => this.read(0),
            End: () => this.read(Infinity),
        });
    }
}
