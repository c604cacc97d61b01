// The top of the page: the range's totals, the doubts about them, and the places to look first.
"use strict";

const NOISE_STANDARD_ERRORS = 3;
const SITE_TITLES = {cpu: "Where the CPU time goes", wall: "Wall time of working threads",
    alloc: "Who allocates", live: "Whose objects stay alive", malloc: "Who calls malloc",
    malloc_live: "Whose blocks are not freed"};

/**
 * @param {string} title
 * @param {Node | string} value
 * @param {string} remark
 * @param {string} className of the value
 */
function figureCard(title, value, remark, className = "") {
    const hint = element("dd", "hint cut", remark);
    hint.title = remark;
    return element("div", "", element("dt", "", title), element("dd", `value ${className}`, value), hint);
}

/**
 * Opens the graph on exactly the samples that a figure stands for, whatever narrowed it before.
 * @param {Store} store
 * @param {string} name
 * @param {Partial<State>} changes
 */
function siteLink(store, name, changes) {
    const link = button("plain name site", "", () => {
        store.change({...WHOLE_GRAPH, ...changes});
        byId("stacks").scrollIntoView({block: "start"});
    });
    // Where both do not fit, the name of the one to blame has the right of way.
    link.append(...withArrows(name).split(/(?= ← )/).map(part => element("span", "cut", part)));
    link.title = name;
    return link;
}

/**
 * @param {HTMLElement} amount
 * @param {HTMLElement} link
 * @param {NamedFunction} position
 * @param {string} badge
 */
function siteRow(amount, link, position, badge = "") {
    return element("li", "", amount, link, ...badge ? [element("span", `badge ${badge}`, badge)] : [],
        element("span", "hint position", element("span", "", formatPosition(position))));
}

/**
 * @param {string} measure
 * @param {string} title
 * @param {HTMLElement[]} rows
 */
function siteCard(measure, title, rows) {
    const card = element("div", "card", element("h3", "cut", title),
        rows.length ? element("ol", "", ...rows) : element("p", "hint", "No samples."));
    card.dataset.measure = measure;
    return card;
}

class Overview {
    /**
     * @param {Query} query
     * @param {Store} store
     */
    constructor(query, store) {
        this.query = query;
        this.store = store;
        /** @type {SummaryData} */
        this.summary = readData("summary");
        /** @type {DifferenceData | null} */
        this.difference = readData("difference");
        document.title = `${this.summary.command} – rtprof`;
        byId("command").textContent = byId("command").title = this.summary.command;
        byId("range-name").addEventListener("click", () => store.change({from: "", to: "", axis: ""}));
    }

    draw() {
        const notes = [...this.query.problems(), ...this.notes(), ...this.summary.warnings];
        byId("notes").replaceChildren(
            ...notes.map(note => element("li", "", element("b", "", "Note: "), note)));
        byId("notes").hidden = !notes.length;
        this.query.step("totals", [this.query.range], () => this.drawTotals(this.query.range));
    }

    notes() {
        const {measures, options} = this.query;
        return [
            measures.length ? "" : "No samples recorded.",
            options.selects_samples ? "Filters leave some samples out of this report." : "",
            this.difference ? `The older run: ${this.difference.base_command}. Charts of memory show ` +
                "the newer one." : "",
        ].filter(Boolean);
    }

    /** @param {TickRange} range */
    rangeName(range) {
        const {options, newer, tickNs} = this.query;
        // Each of several files has its own --from and --to.
        const [from, to] = range === ALL_TIME && newer.data.spans.length > 1 && options.selects_time
            ? [newer.data.spans[0].from, newer.data.spans[0].to] : this.query.bounds(range);
        const end = to === this.query.endNs && !options.selects_time ? "the end"
            : `${formatMoment(Math.ceil(to / tickNs) * tickNs)} s`;
        return range === ALL_TIME && !options.selects_time ? "" : `${formatMoment(from)} s to ${end}`;
    }

    /** @param {TickRange} range */
    drawTotals(range) {
        const name = /** @type {HTMLButtonElement} */ (byId("range-name"));
        name.textContent = this.rangeName(range);
        name.hidden = !name.textContent;
        name.disabled = range === ALL_TIME;
        const {measures} = this.query;
        byId("figures").replaceChildren(...this.difference
            ? measures.map(measure => this.changeFigure(measure, range))
            : [this.timeFigure(range), ...measures.flatMap(measure => this.measureFigure(measure, range)),
                ...this.pauseFigures(range), ...this.residentFigure(range)]);
        byId("sites").replaceChildren(...Object.entries(SITE_TITLES)
            .filter(([measure]) => measures.includes(measure))
            .flatMap(([measure, title]) => this.difference ? this.changeCard(measure, range)
                : siteCard(measure, title, this.siteRows(measure, range))));
        byId("sites").hidden = !byId("sites").children.length;
    }

    /** @param {TickRange} range */
    timeFigure(range) {
        const {wall_seconds: seconds, complete, exit_status: status} = this.summary;
        if (this.rangeName(range))
            return figureCard("Range", figure(this.query.newer.recordedNs(range), "nanoseconds"),
                `of a run of ${formatSeconds(seconds)}`);
        return figureCard("Run time", figure(seconds * 1e9, "nanoseconds"),
            !complete ? "incomplete" : status === null ? "" : `exit status ${status}`);
    }

    /**
     * @param {string} measure
     * @param {TickRange} range
     */
    measureFigure(measure, range) {
        const {summary, query} = this;
        const {title, unit} = MEASURES[measure];
        const {values, samples} = query.newer.values(measure, range);
        const isWhole = range === ALL_TIME;
        if (measure === "gcprof")
            return [];
        if (measure === "alloc" && isWhole && !summary.filtered && summary.gc_allocated_bytes)
            return figureCard(title, figure(summary.gc_allocated_bytes, unit), "the collector's count");
        if (measure === "live" && !samples && !query.pauses.collections)
            return figureCard(title, "unknown", "no collection ran", "muted");
        const remark = measure === "wall" && query.wall[0].count > 1
            ? `${formatCount(query.wall[0].count, "thread")}, summed`
            : measure === "live" && isWhole && summary.growing ? "and growing"
                : isLiveMeasure(measure) && !isWhole ? "allocated in range"
                    : formatCount(samples, "sample");
        return figureCard(title, figure(sum(values), unit), remark);
    }

    /** @param {TickRange} range */
    pauseFigures(range) {
        const {collections, pauseNs, longestNs, share} = this.query.pauses;
        return !this.summary.collections ? [] : [
            figureCard("Paused for GC", figure(pauseNs, "nanoseconds"),
                `${formatShare(range === ALL_TIME ? this.summary.paused_share : share, 1)} of the time`),
            figureCard("Longest pause", figure(longestNs, "nanoseconds"),
                `of ${formatCount(collections, "collection")}`)];
    }

    /** @param {TickRange} range */
    residentFigure(range) {
        const {resident} = this.summary;
        return !resident ? [] : [figureCard("Peak RSS", figure(resident.bytes, "bytes"),
            range === ALL_TIME ? `after ${formatSeconds(resident.seconds)}` : "whatever the range")];
    }

    /**
     * @param {string} measure
     * @param {SiteCost} cost
     * @param {TickRange} range
     */
    badgeOf(measure, {name, value, members}, range) {
        if (measure === "wall") {
            const waits = sumBySite(this.query.newer, this.query.wall[0].waiting);
            return sum(members.map(site => waits[site])) > value / 2 ? "waiting" : "";
        }
        return range === ALL_TIME && this.summary.sites[measure].some(site =>
            site.growing &&
            siteName(site.name, site.caller ? site.caller.name : null) === name) ? "growing" : "";
    }

    /**
     * @param {string} measure
     * @param {TickRange} range
     */
    siteRows(measure, range) {
        return this.query.blamed(measure)[0].slice(0, this.query.options.summary_rows).map(cost => siteRow(
            element("span", "amount", figure(cost.value, MEASURES[measure].unit)),
            siteLink(this.store, cost.name, {view: measure, blame: cost.name, function: cost.own.name}),
            cost.own, this.badgeOf(measure, cost, range)));
    }

    /**
     * rt-report's judgement of the noise, which holds for the whole run only.
     * @param {string} measure
     * @param {TickRange} range
     */
    judged(measure, range) {
        return range === ALL_TIME && this.difference ? this.difference.difference[measure] : undefined;
    }

    /**
     * @param {string} measure
     * @param {TickRange} range
     */
    changeFigure(measure, range) {
        const {title, unit} = MEASURES[measure];
        const judged = this.judged(measure, range);
        const [after, before] = judged ? [judged.total.after, judged.total.before]
            : this.query.recordings.map(recording => sum(recording.values(measure, range).values));
        const isClear = !judged || Math.abs(after - before) > NOISE_STANDARD_ERRORS * judged.standard_error;
        const verdict = !judged ? "" : judged.exact ? ", exact"
            : isClear ? ", beyond noise" : ", within noise";
        return figureCard(measure === "gcprof" ? "Collections" : title,
            figure(after - before, unit, formatChange),
            `${formatValue(before, unit)} → ${formatValue(after, unit)}${verdict}`,
            isClear ? changeClass(after - before) : "muted");
    }

    /**
     * @param {string} measure
     * @param {TickRange} range
     */
    changeCard(measure, range) {
        const {title, unit} = MEASURES[measure];
        const judged = this.judged(measure, range);
        /** @type {Map<string, NamedFunction & {change: number}>} */
        const owners = new Map();
        this.query.blamed(measure).forEach((costs, side) => costs.forEach(({name, own, value}) => {
            const known = owners.get(name) || {...own, change: 0};
            owners.set(name, {...known, change: known.change + (side ? -value : value)});
        }));
        const changes = judged
            ? judged.sites
                .filter(row => Math.abs(row.self.change) > NOISE_STANDARD_ERRORS * row.standard_error)
                .map(row => ({...row, change: row.self.change}))
            : [...owners.values()].filter(row => row.change)
                .sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
        const rows = changes.slice(0, this.query.options.summary_rows).map(row => siteRow(
            element("span", `amount ${changeClass(row.change)}`, figure(row.change, unit, formatChange)),
            siteLink(this.store, row.name,
                {view: measure, blame: owners.has(row.name) ? row.name : "", function: row.name}), row));
        return judged && !rows.length ? []
            : siteCard(measure, `${title}: ${judged ? "changes beyond noise" : "largest changes"}`, rows);
    }
}
