// Elements and figures. A profile's text enters the page only as text nodes, never as markup.
"use strict";

/** @type {Record<string, {title: string, unit: Unit}>} */
const MEASURES = {
    cpu: {title: "CPU time", unit: "nanoseconds"},
    wall: {title: "Wall time", unit: "nanoseconds"},
    alloc: {title: "Allocated", unit: "bytes"},
    live: {title: "Live", unit: "bytes"},
    gcprof: {title: "GC triggers", unit: "collections"},
};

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
    if (unit === "collections" || value === 0)
        return Math.round(value).toLocaleString("en");
    const names = unit === "bytes" ? ["B", "kB", "MB", "GB", "TB"] : ["ns", "µs", "ms", "s"];
    let step = 0;
    for (; Math.abs(value) >= 999.5 && step + 1 < names.length; step++)
        value /= 1000;
    return `${value.toFixed(step > 0 && Math.abs(value) < 9.95 ? 1 : 0)} ${names[step]}`;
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
    return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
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
