// What the page shows is one object of strings, which the URL mirrors. Controls only change it, and
// every view is drawn from it. docs/reports.md lists the keys.
"use strict";

/** The empty string is each key's default. A path of frames has a line for each function. */
const BLANK_STATE = {
    view: "", search: "", from: "", to: "", axis: "",
    thread: "", idle: "", state: "", type: "", site: "", blame: "",
    invert: "", merge: "", zoom: "", zoom_inverted: "", skip: "",
    function: "", sort: "", change: "", process: "",
};
const PATH_KEYS = ["zoom", "zoom_inverted"];
/** Their values are the page's own words, in any case; the others' are the profile's. */
const WORD_KEYS = ["view", "state", "change", "sort"];
/** Everything that narrows the graph or marks a part of it, but for the range. */
const WHOLE_GRAPH = {search: "", thread: "", idle: "", state: "", type: "", site: "", blame: "", zoom: "",
    zoom_inverted: "", skip: "", function: "", change: ""};
// Browsers refuse a page that rewrites its URL at every keystroke or move of the pointer.
const URL_DELAY_MS = 200;

/** @typedef {typeof BLANK_STATE} State */

/** @param {string} text */
function decodePart(text) {
    try {
        return decodeURIComponent(text);
    } catch (error) {
        return text;
    }
}

/**
 * @param {string} key
 * @param {string} text
 */
function decodeValue(key, text) {
    if (PATH_KEYS.includes(key))
        return text.split(";").map(decodePart).join("\n");
    return WORD_KEYS.includes(key) ? decodePart(text).trim().toLowerCase() : decodePart(text);
}

/**
 * An unknown key is kept, so that the page can tell of it.
 * @param {string} hash
 * @returns {State}
 */
function stateOfHash(hash) {
    const pairs = hash.slice(1).split("&").filter(Boolean).map(pair => {
        const [name, ...rest] = pair.split("="), key = name.toLowerCase();
        return [key, decodeValue(key, rest.length ? rest.join("=") : "1")];
    });
    return {...BLANK_STATE, ...Object.fromEntries(pairs)};
}

/** @param {State} state */
function hashOfState(state) {
    const encode = (/** @type {string} */ value) => encodeURIComponent(value).replace(/%0A/g, ";")
        .replace(/%(2C|2F|3A|40)/g, decodeURIComponent);
    return "#" + Object.entries(state).filter(([, value]) => value)
        .map(([key, value]) => `${key}=${encode(value)}`).join("&");
}

/**
 * @param {string} value
 * @param {boolean} usual
 */
function isOn(value, usual = false) {
    return value ? !/^(0|false|no|off)$/i.test(value) : usual;
}

/**
 * Nanoseconds from "1.5", "1.5 s" or "200ms"; NaN from anything else.
 * @param {string} text
 */
function parseMoment(text) {
    /** @type {Record<string, number>} */
    const units = {"ns": 1, "us": 1e3, "µs": 1e3, "ms": 1e6, "": 1e9, "s": 1e9, "m": 60e9, "min": 60e9,
        "h": 3600e9};
    const [, number, unit] = /^(\d+\.?\d*|\.\d+)\s*([a-zµ]{0,3})$/.exec(text.trim().toLowerCase()) || [];
    return Number(number) * units[unit];
}

class Store {
    /** @param {(state: State) => void} draw */
    constructor(draw) {
        this.draw = draw;
        this.state = stateOfHash(location.hash);
        this.gesture = "";
        this.timer = 0;
        window.addEventListener("hashchange", () => {
            clearTimeout(this.timer);
            this.timer = 0;
            this.gesture = "";
            this.draw(this.state = stateOfHash(location.hash));
        });
    }

    /**
     * The changes of one gesture, such as a drag or the typing of a word, are one step for Back.
     * @param {Partial<State>} changes
     * @param {string} gesture
     */
    change(changes, gesture = "") {
        const state = {...this.state, ...changes};
        if (hashOfState(state) === hashOfState(this.state))
            return;
        const continues = gesture !== "" && gesture === this.gesture;
        if (!continues)
            this.endGesture();
        this.gesture = gesture;
        this.draw(this.state = state);
        if (!continues)
            history.pushState(null, "", hashOfState(state));
        else if (!this.timer)
            this.timer = setTimeout(() => this.updateUrl(), URL_DELAY_MS);
    }

    updateUrl() {
        clearTimeout(this.timer);
        this.timer = 0;
        history.replaceState(null, "", hashOfState(this.state));
    }

    endGesture() {
        if (this.timer)
            this.updateUrl();
        this.gesture = "";
    }
}
