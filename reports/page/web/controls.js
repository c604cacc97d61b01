// The controls that the flame graph and the table share, and the caption that says what they show.
"use strict";

/**
 * @param {string} id
 * @param {[string, string][]} choices value and text; with only one, there is nothing to choose
 * @param {string} value
 */
function fillSelect(id, choices, value) {
    const select = /** @type {HTMLSelectElement} */ (byId(id));
    const all = choices.some(([each]) => each === value) ? choices : [...choices, [value, value]];
    select.replaceChildren();
    for (const [each, text] of all)
        select.add(new Option(text, each, false, each === value));
    select.hidden = all.length < 2;
}

/**
 * The measure's groups of rows in the range, with their shares, the heaviest first.
 * @param {Query} query
 * @param {"thread" | "type"} column of the rows
 * @param {(recording: Recording, id: number) => [string, string]} describe a group's value and text
 * @returns {[string, string][]}
 */
function groupChoices(query, column, describe) {
    /** @type {Map<string, {text: string, value: number}>} */
    const groups = new Map();
    for (const recording of query.recordings) {
        const {values} = recording.values(query.measure, query.range);
        const {length} = column === "type" ? recording.types : recording.data.threads;
        sumBy(recording.rows[column], length, values).forEach((value, id) => {
            if (!value)
                return;
            const [key, text] = describe(recording, id);
            groups.set(key, {text, value: value + (groups.get(key) || {value: 0}).value});
        });
    }
    const total = sum([...groups.values()].map(group => group.value));
    return [...groups].sort((a, b) => b[1].value - a[1].value)
        .map(([key, {text, value}]) => [key, `${text} ${formatShare(value, total)}`]);
}

/**
 * @param {Cost} cost
 * @param {Stacks} whole
 */
function describeCost(cost, {unit, isDifference, measure, cost: all}) {
    const {before, after, waiting} = cost;
    if (isDifference)
        return `${formatChange(after - before, unit)}, from ${formatValue(before, unit)} to ` +
            formatValue(after, unit);
    return `${formatValue(after, unit)}, ${formatShare(after, all.after)} of all` + (measure !== "wall" ? ""
        : `: ${formatValue(after - waiting, unit)} running, ${formatValue(waiting, unit)} waiting`);
}

class Controls {
    /**
     * @param {Query} query
     * @param {Store} store
     */
    constructor(query, store) {
        this.query = query;
        this.store = store;
        this.invert = /** @type {HTMLInputElement} */ (byId("invert"));
        this.merge = /** @type {HTMLInputElement} */ (byId("merge"));
        this.search = /** @type {HTMLInputElement} */ (byId("search"));
        // A site or a type belongs to the measure in which it was chosen.
        this.tabs = query.measures.map(view => button("", MEASURES[view].title,
            () => store.change({view, site: "", blame: "", type: "", state: "", skip: ""})));
        byId("measures").append(...this.tabs);
        for (const id of ["thread", "state", "type", "change"]) {
            const select = /** @type {HTMLSelectElement} */ (byId(id));
            select.addEventListener("change", () => store.change({[id]: select.value}));
        }
        this.invert.addEventListener("change", () =>
            store.change({invert: this.invert.checked ? "1" : "", skip: ""}));
        this.merge.addEventListener("change", () => store.change({merge: this.merge.checked ? "" : "0"}));
        this.search.addEventListener("input", () => store.change({search: this.search.value}, "search"));
        this.search.addEventListener("change", () => store.endGesture());
        byId("reset").addEventListener("click", () => store.change(WHOLE_GRAPH));
        document.addEventListener("keydown", event => this.onKey(event));
        byId("stacks").hidden = false;
    }

    draw() {
        const {query} = this, {state} = query;
        this.tabs.forEach((tab, at) =>
            tab.setAttribute("aria-pressed", String(query.measures[at] === query.measure)));
        this.invert.checked = query.isInverted;
        this.merge.checked = query.options.collapse || isOn(state.merge, true);
        this.merge.disabled = query.options.collapse;
        if (this.search.value !== state.search)
            this.search.value = state.search;
        this.search.setAttribute("aria-invalid", String(!query.search.isValid));
        byId("reset").toggleAttribute("disabled",
            hashOfState({...state, ...WHOLE_GRAPH}) === hashOfState(state));
        query.step("choices", [query.stacks, state.change], () => this.drawChoices());
        byId("chips").replaceChildren(...this.chips());
        byId("matches").textContent = this.caption();
        byId("legend").replaceChildren(...this.legend());
    }

    drawChoices() {
        const {query} = this, {state} = query, {change} = state;
        const threads = groupChoices(query, "thread", ({data}, id) => {
            const name = data.threads[id].name || "unnamed", tid = String(data.threads[id].tid);
            const isIdle = query.measure === "wall" && query.wall[0].isIdle[id];
            return query.isDifference ? [name, name] : [tid, `${name} (${tid})${isIdle ? ", idle," : ""}`];
        });
        const types = groupChoices(query, "type", (recording, id) =>
            [recording.types[id] || "[none]", recording.types[id] || "[none]"]);
        const hasTypes = types.some(([name]) => name !== "[none]");
        const everyThread = query.hidesIdle && query.wall[0].idleCount ? "Working threads" : "All threads";
        const hasThreads = query.step("has threads", [],
            () => query.newer.rows.thread.some((thread, _, all) => thread !== all[0]));
        fillSelect("thread", [["", everyThread], ...hasThreads || threads.length > 1 ? threads : []],
            state.thread);
        fillSelect("type", [["", "All types"], ...hasTypes ? types : []], state.type);
        fillSelect("state", query.measure !== "wall" ? [["", "Any state"]]
            : [["", "Any state"], ["running", "Running"], ["waiting", "Waiting"]], state.state);
        fillSelect("change", !query.isDifference ? [["", "All changes"]]
            : [["", "All changes"], ["grew", "Only what grew"], ["shrank", "Only what shrank"]], change);
    }

    /** What narrows the graph without a control of its own. */
    chips() {
        const {state, carried, isInverted, measure, hidesIdle} = this.query;
        /** @type {(text: string, changes: Partial<State>, className?: string) => HTMLElement} */
        const chip = (text, changes, className = "chip closes") => {
            const made = button(`${className} cut`, text, () => this.store.change(changes));
            made.title = text;
            return made;
        };
        const chips = [];
        if (state.site || state.blame)
            chips.push(chip(`Only ${withArrows(state.site || state.blame)}`, {site: "", blame: ""}));
        if (carried.parent)
            chips.push(chip(`Only ${isInverted ? "under" : "ending in"} ` +
                carried.ancestry()[isInverted ? carried.ancestry().length - 1 : 0].procedure.name,
            {[isInverted ? "zoom" : "zoom_inverted"]: ""}));
        const wall = measure === "wall" && !state.thread && !this.query.isDifference && this.query.wall[0];
        if (wall && wall.idleCount)
            chips.push(chip(`${hidesIdle ? "Show" : "Hide"} ${formatCount(wall.idleCount, "idle thread")} ` +
                `(${formatValue(wall.idleNs, "nanoseconds")})`, {idle: hidesIdle ? "1" : ""}, "chip"));
        return chips;
    }

    caption() {
        const {search, shown, stacks, zoomed, state, zoomKey, costs} = this.query;
        const found = [...search.ids].filter(id => costs.has(id)).length;
        if (!search.isValid)
            return "That is not a valid regular expression.";
        if (!sizeOf(stacks.cost))
            return "No samples here.";
        if (zoomed.path() !== state[zoomKey])
            return `No samples here under ${state[zoomKey].split("\n")[zoomed.ancestry().length]}, ` +
                `so the zoom stops at ${zoomed.procedure.name}.`;
        if (search.text)
            return !found ? "No function or file matches." : `${formatCount(found, "function")} found: ` +
                describeCost(shown.costThrough(id => search.ids.has(id)), stacks);
        const isSummed = stacks.measure === "wall" && !state.thread &&
            this.query.wall[0].count - (this.query.hidesIdle ? this.query.wall[0].idleCount : 0) > 1;
        return describeCost(shown.cost, stacks).replace(", 100.0% of all", " in all") +
            (isSummed ? ", summed over threads." : ".") +
            (zoomed.isInverted ? " Functions on top, their callers below." : "");
    }

    legend() {
        if (this.query.isDifference)
            return [legendEntry("more", "grew"), legendEntry("less", "shrank"),
                element("li", "", "width: both runs together")];
        return [legendEntry("program", "program"), legendEntry("library", "libraries"),
            legendEntry("collector", "collector"),
            ...this.query.measure === "wall" ? [legendEntry("marker waits", "waiting")] : []];
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const isTyping = event.target instanceof HTMLSelectElement ||
            (event.target instanceof HTMLInputElement && event.target.type !== "checkbox");
        actOnKey(event, {
            Escape: () => this.store.change(event.target === this.search ? {search: ""} : WHOLE_GRAPH),
            ...isTyping ? {} : {"/": () => this.search.select(), "i": () => this.invert.click()},
        });
    }
}
