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
 * Round values from 0, the last of which is at least `most`.
 * @param {number} most
 * @param {number} count about how many
 */
function roundTicks(most, count) {
    const rough = Math.max(most, count) / count;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find(factor => factor * power >= rough) || 10);
    return Array.from({length: Math.ceil(Math.max(most, 1) / step) + 1}, (_, i) => i * step);
}

class TimeChart {
    /**
     * @param {string} title
     * @param {Unit} unit
     * @param {number[]} seconds rising, and at least one
     * @param {Series[]} series
     * @param {(moment: number) => string} remark
     */
    constructor(title, unit, seconds, series, remark = () => "") {
        this.unit = unit;
        this.times = seconds.map(time => time * 1e9);
        this.series = series.filter(each => each.values.some(value => value !== null));
        this.remark = remark;
        this.moment = seconds.length - 1;
        this.width = 0;
        this.ticks = roundTicks(Math.max(0, ...this.series.map(each =>
            each.values.reduce((/** @type {number} */ most, value) => Math.max(most, value || 0), 0))), 4);
        this.plot = shape("svg", {height: CHART.height, tabindex: 0, role: "img", "aria-label": title});
        this.cursor = shape("line", {class: "cursor", y1: CHART.top, y2: this.y(0)});
        this.readout = element("figcaption", "");
        this.readout.setAttribute("aria-live", "polite");
        this.figure = element("figure", "chart", element("h3", "", title), this.plot, this.readout);
        this.plot.addEventListener("pointermove", event => this.onPointer(event));
        this.plot.addEventListener("keydown", event => this.onKey(event));
        this.read(this.moment);
        new ResizeObserver(() => this.draw()).observe(this.figure);
    }

    /** @param {number} time */
    x(time) {
        const end = this.times[this.times.length - 1] || 1;
        return CHART.left + (this.width - CHART.left - CHART.right) * time / end;
    }

    /** @param {number} value */
    y(value) {
        const span = CHART.height - CHART.top - CHART.bottom;
        return CHART.top + span * (1 - value / this.ticks[this.ticks.length - 1]);
    }

    /** @param {Series} series */
    drawSeries({values, colour, shape: kind}) {
        const points = [];
        for (let i = 0; i < values.length; i++)
            if (values[i] !== null)
                points.push([this.x(this.times[i]).toFixed(1), this.y(values[i] || 0).toFixed(1)]);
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
        for (const value of this.ticks) {
            const y = this.y(value);
            this.plot.append(
                shape("line", {class: "grid", x1: CHART.left, x2: this.width - CHART.right, y1: y, y2: y}),
                shape("text", {x: CHART.left - 6, y: y + 4, "text-anchor": "end"},
                    formatValue(value, this.unit)));
        }
        const end = this.times[this.times.length - 1];
        for (const time of roundTicks(end, Math.max(2, this.width / 110)).filter(tick => tick <= end))
            this.plot.append(shape("text", {x: this.x(time), y: CHART.height - 5, "text-anchor": "middle"},
                formatValue(time, "nanoseconds")));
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
        const entries = this.series.map(({title, values, colour}) => {
            const value = values[this.moment];
            const swatch = element("span", "swatch");
            swatch.style.background = `var(--series-${colour})`;
            return element("li", "cut", swatch,
                element("b", "", value === null ? "unknown" : formatValue(value, this.unit)), ` ${title}`);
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
        /** @type {Record<string, number>} */
        const moments = {ArrowLeft: this.moment - 1, ArrowRight: this.moment + 1, Home: 0, End: Infinity};
        if (event.key in moments) {
            event.preventDefault();
            this.read(moments[event.key]);
        }
    }
}
