// Elements and figures. A profile's text enters the page only as text nodes, never as markup.
"use strict";

/** @type {Record<string, {title: string, unit: Unit}>} */
const MEASURES = {
    cpu: {title: "CPU time", unit: "nanoseconds"},
    wall: {title: "Wall time", unit: "nanoseconds"},
    alloc: {title: "Allocated", unit: "bytes"},
    live: {title: "Live", unit: "bytes"},
    gcprof: {title: "GC triggers", unit: "collections"},
    malloc: {title: "Malloc", unit: "bytes"},
    malloc_live: {title: "Unfreed", unit: "bytes"},
};

const WHOLE_NUMBERS = new Intl.NumberFormat("en", {maximumFractionDigits: 0});

/** @param {string} id */
function byId(id) {
    const found = document.getElementById(id);
    if (!found)
        throw new Error(`the page has no #${id}`);
    return found;
}

/**
 * The embedded data of that name, or null.
 * @param {string} name
 */
function readData(name) {
    const script = document.getElementById(`data-${name}`);
    return script && JSON.parse(script.textContent || "null");
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className)
        made.className = className;
    made.append(...children);
    return made;
}

/**
 * @param {string} className
 * @param {string} text
 * @param {() => void} action
 */
function button(className, text, action) {
    const made = element("button", className, text);
    made.type = "button";
    made.addEventListener("click", action);
    return made;
}

/**
 * @param {HTMLElement} copier a button, which says how it went
 * @param {string} text
 */
function copyText(copier, text) {
    // A page that came over plain HTTP has no clipboard.
    Promise.resolve().then(() => navigator.clipboard.writeText(text))
        .then(() => "Copied", () => "Select the name instead").then(result => copier.textContent = result);
}

/**
 * A table. A column of words is one whose title ends in a space.
 * @param {string[]} titles
 * @param {(Node | string)[][]} rows
 */
function tableOf(titles, rows) {
    const kinds = titles.map(title => title.endsWith(" ") ? "words" : "");
    const headings = titles.map((title, at) => element("th", kinds[at], title.trim()));
    const lines = rows.map(row =>
        element("tr", "", ...row.map((cell, at) => element("td", kinds[at], cell))));
    return element("div", "scroller", element("table", "",
        element("thead", "", element("tr", "", ...headings)), element("tbody", "", ...lines)));
}

/**
 * @param {KeyboardEvent} event
 * @param {Record<string, (() => void) | undefined>} actions by key
 */
function actOnKey(event, actions) {
    const action = actions[event.key];
    if (action && !event.defaultPrevented && !event.altKey && !event.ctrlKey && !event.metaKey) {
        event.preventDefault();
        action();
    }
}

/** @param {ArrayLike<number>} values */
function sum(values) {
    let total = 0;
    for (let i = 0; i < values.length; i++)
        total += values[i];
    return total;
}

/**
 * @param {ArrayLike<number>} keys one for each value
 * @param {number} count of different keys
 * @param {ArrayLike<number>} values
 */
function sumBy(keys, count, values) {
    const sums = new Float64Array(count);
    for (let i = 0; i < values.length; i++)
        sums[keys[i]] += values[i];
    return sums;
}

/**
 * @param {string} className of the swatch
 * @param {string} text
 */
function legendEntry(className, text) {
    return element("li", "", element("span", `swatch ${className}`), text);
}

/**
 * As the terminal shows it: "480 MB", "7.0 ms".
 * @param {number} value
 * @param {Unit} unit
 */
function formatValue(value, unit) {
    if (unit === "collections" || unit === "objects" || value === 0)
        return WHOLE_NUMBERS.format(value);
    const names = unit === "bytes" ? ["B", "kB", "MB", "GB", "TB"] : ["ns", "µs", "ms", "s"];
    let step = 0;
    for (; Math.abs(value) >= 999.5 && step + 1 < names.length; step++)
        value /= 1000;
    return `${value.toFixed(step > 0 && Math.abs(value) < 9.95 ? 1 : 0)} ${names[step]}`;
}

/**
 * A figure that keeps its exact value, for a script or a tooltip.
 * @param {number} value
 * @param {Unit} unit
 * @param {(value: number, unit: Unit) => string} format
 */
function figure(value, unit, format = formatValue) {
    const made = element("data", "", format(value, unit));
    made.value = String(Math.round(value));
    made.title = `${made.value} ${unit}`;
    return made;
}

/** @param {number} seconds */
function formatSeconds(seconds) {
    return formatValue(seconds * 1e9, "nanoseconds");
}

/**
 * @param {number} change
 * @param {Unit} unit
 */
function formatChange(change, unit) {
    return Math.round(change) ? (change > 0 ? "+" : "−") + formatValue(Math.abs(change), unit) : "0";
}

/**
 * A moment in seconds, with all its digits and no unit, as a link and --from take it.
 * @param {number} ns
 */
function formatMoment(ns) {
    return (ns / 1e9).toFixed(6).replace(/\.?0+$/, "");
}

/** @param {number} change */
function changeClass(change) {
    return !Math.round(change) ? "muted" : change > 0 ? "grew" : "shrank";
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
    return `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function formatCount(count, noun) {
    return `${WHOLE_NUMBERS.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} site */
function withArrows(site) {
    return site.replace(" <- ", " ← ");
}

/**
 * The files that share a base name, with the folders that set them apart.
 * @type {Map<string, string>}
 */
const shortFiles = new Map();

/**
 * "parser.c:85", or the module's name.
 * @param {NamedFunction} procedure
 */
function formatPosition({file, line}) {
    if (!file)
        return "";
    return (shortFiles.get(file) || file.slice(file.lastIndexOf("/") + 1)) + (line ? `:${line}` : "");
}
