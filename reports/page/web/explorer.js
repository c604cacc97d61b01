// The controls that the flame graph and the table share: measure, thread, layout and search.
"use strict";

/**
 * A substring in any case, or a regular expression after "re:"; null when that is not valid.
 * @param {string} text
 * @returns {((name: string) => boolean) | null}
 */
function compilePattern(text) {
    if (!text.startsWith("re:"))
        return name => name.toLowerCase().includes(text.toLowerCase());
    try {
        const expression = new RegExp(text.slice(3));
        return name => expression.test(name);
    } catch (error) {
        return null;
    }
}

class Explorer {
    /** @param {StackData} data with at least one measure */
    constructor(data) {
        const measures = Object.keys(data.after.measures);
        const first = measures.includes(data.first_measure) ? data.first_measure : measures[0];
        this.names = new Names(data);
        this.thread = /** @type {HTMLSelectElement} */ (byId("thread"));
        this.invert = /** @type {HTMLInputElement} */ (byId("invert"));
        this.merge = /** @type {HTMLInputElement} */ (byId("merge"));
        this.search = /** @type {HTMLInputElement} */ (byId("search"));
        this.stacks = new Stacks(this.names, first, this.merge.checked);
        /** @type {Map<number, FunctionCost>} */
        this.costs = new Map();
        this.flame = new FlameGraph(this.rootFrame());
        this.table = new FunctionTable(name => this.find(name));
        this.tabs = new Map(measures.map(measure =>
            [measure, button("", MEASURES[measure].title, () => this.showMeasure(measure))]));
        byId("measures").append(...this.tabs.values());
        byId("legend").append(...this.names.isDifference
            ? [legendEntry("more", "grew"), legendEntry("less", "shrank"),
                element("li", "", "width: both runs together")]
            : [legendEntry("program", "program"), legendEntry("library", "libraries"),
                legendEntry("collector", "collector")]);
        this.thread.addEventListener("change", () => this.reweigh());
        this.invert.addEventListener("change", () => this.redraw());
        this.merge.addEventListener("change", () => this.showMeasure(this.stacks.measure));
        this.search.addEventListener("input", () => this.applySearch());
        document.addEventListener("keydown", event => this.onKey(event));
        byId("stacks").hidden = false;
        this.showStacks(first);
    }

    /** @param {string} measure */
    showMeasure(measure) {
        this.stacks = new Stacks(this.names, measure, this.merge.checked);
        this.showStacks(measure);
    }

    /** @param {string} measure */
    showStacks(measure) {
        this.tabs.forEach((tab, name) => tab.setAttribute("aria-pressed", String(name === measure)));
        const chosen = this.thread.value;
        const threads = this.stacks.threads();
        const total = threads.reduce((sum, [, value]) => sum + value, 0);
        this.thread.replaceChildren(new Option("All threads", ""));
        for (const [name, value] of threads)
            this.thread.add(new Option(`${name} ${formatShare(value, total)}`, name, false, name === chosen));
        this.reweigh();
    }

    reweigh() {
        this.stacks.weigh(this.thread.value);
        this.costs = this.stacks.functionCosts();
        this.redraw();
    }

    rootFrame() {
        return new Frame(this.stacks, {isInverted: this.invert.checked});
    }

    redraw() {
        this.flame.reset(this.rootFrame());
        this.applySearch();
    }

    applySearch() {
        const {root} = this.flame;
        const text = this.search.value;
        const matches = compilePattern(text);
        const ids = new Set();
        const costs = [];
        for (const [id, cost] of this.costs)
            if (matches && matches(cost.procedure.name)) {
                ids.add(id);
                costs.push(cost);
            }
        this.search.setAttribute("aria-invalid", String(!matches));
        byId("matches").textContent = !matches ? "That is not a valid regular expression."
            : text ? this.describeMatches(ids)
                : root.layout.isInverted ? "Functions on top, their callers below."
                    : "Callers on top, what they call below.";
        this.flame.isMatch = id => text !== "" && ids.has(id);
        this.flame.draw();
        this.table.show(root, costs);
    }

    /** @param {Set<number>} ids */
    describeMatches(ids) {
        const {unit, isDifference} = this.stacks;
        const {before, after} = this.stacks.costThrough(id => ids.has(id));
        if (!ids.size)
            return "No function matches.";
        return `${formatCount(ids.size, "function")} found: ` + (isDifference
            ? formatChange(after - before, unit)
            : `${formatValue(after, unit)}, ${formatShare(after, this.flame.root.size)} of all`);
    }

    /**
     * Highlights one function, in another measure if one is named.
     * @param {string} name
     * @param {string} [measure]
     */
    find(name, measure) {
        this.search.value = `re:^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
        if (measure && this.tabs.has(measure))
            this.showMeasure(measure);
        else
            this.applySearch();
        this.flame.area.focus({preventScroll: true});
        byId("stacks").scrollIntoView({block: "nearest"});
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const isTyping = event.target === this.search || event.target === this.thread;
        if (event.altKey || event.ctrlKey || event.metaKey)
            return;
        if (event.key === "Escape") {
            this.search.value = "";
            this.redraw();
        } else if (event.key === "/" && !isTyping) {
            event.preventDefault();
            this.search.select();
        } else if (event.key === "i" && !isTyping) {
            this.invert.click();
        }
    }
}
