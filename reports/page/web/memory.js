// The panels on the collector, on live data and on malloc.
"use strict";

const CHARTED_SITES = 5;
const LEAST_CHARTED_SHARE = 0.02;

/**
 * Sites with their figures. A name opens the graph on its samples.
 * @param {Store} store
 * @param {string} view
 * @param {string[]} titles of the figures
 * @param {{name: string, own: NamedFunction, figures: (Node | string)[]}[]} rows
 */
function siteTable(store, view, titles, rows) {
    return !rows.length ? "" : tableOf(["Site ", ...titles, "Source "], rows.map(({name, own, figures}) => [
        siteLink(store, name, {view, site: name, function: own.name}), ...figures,
        element("span", "muted", formatPosition(own))]));
}

/**
 * Each process has a heap of its own, so charts show one at a time.
 * @param {Store} store
 * @param {number[]} pids
 * @param {number} shown
 */
function processChoice(store, pids, shown) {
    const choice = element("select", "");
    for (const pid of new Set(pids))
        choice.add(new Option(`Process ${pid}`, String(pid), false, pid === shown));
    choice.setAttribute("aria-label", "Process");
    choice.hidden = choice.length < 2;
    choice.addEventListener("change", () => store.change({process: choice.value}));
    return choice;
}

/** @param {SummaryData["resident"]} peak */
function describeResident(peak) {
    if (!peak)
        return "";
    const parts = Object.entries({"live": peak.live_bytes, "in the rest of the heap": peak.heap_rest_bytes,
        "held by malloc": peak.malloc_bytes, "other": peak.other_bytes}).filter(([, bytes]) => bytes);
    return ` Resident memory peaked at ${formatValue(peak.bytes, "bytes")}: ` +
        `${parts.map(([name, bytes]) => `${formatValue(bytes, "bytes")} ${name}`).join(", ")}.`;
}

class CollectorPanel {
    /**
     * @param {Query} query
     * @param {Store} store
     */
    constructor(query, store) {
        this.query = query;
        this.store = store;
        /** @type {CollectorData} */
        this.data = readData("gc");
        this.resident = describeResident(readData("summary").resident);
        byId("collector").hidden = !this.data.collections;
    }

    draw() {
        const {query} = this;
        query.step("collector", [query.range, query.state.process], () => {
            const {pids} = query.newer.data;
            byId("collector").replaceChildren(element("h2", "", "Heap and pauses"),
                element("p", "muted", this.sentence(), this.resident),
                processChoice(this.store, collectingRuns(query.newer).map(run => pids[run]),
                    pids[chartedRun(query)]),
                element("div", "columns charts", ...this.charts().map(chart => chart.figure)), this.blame());
        });
    }

    sentence() {
        const {range, pauses: {collections, percentiles, longestNs}} = this.query;
        const [half, most] = (range === ALL_TIME
            ? [this.data.median_pause_seconds * 1e9, this.data.percentile_99_pause_seconds * 1e9]
            : percentiles || []).map(ns => formatValue(ns, "nanoseconds"));
        const longest = formatValue(longestNs, "nanoseconds");
        return !collections ? "No collection ended in this range."
            : half ? `Half of the pauses took at most ${half}, 99% at most ${most}, the longest ${longest}.`
                : `The longest pause took ${longest}.`;
    }

    charts() {
        const {newer, range, tickNs} = this.query;
        const gc = newer.tables.collections, run = chartedRun(this.query);
        const chosen = newer.collectionsIn(range).filter(i => newer.runOf(gc.process[i]) === run);
        if (!chosen.length)
            return [];
        const times = chosen.map(i => gc.tick[i] * tickNs), bounds = this.query.bounds(range);
        const values = (/** @type {string} */ name) => chosen.map(i => gc[name][i] < 0 ? null : gc[name][i]);
        const longest = values("longest");
        const pauses = new TimeChart("Pauses", "nanoseconds", times, bounds,
            [{title: "paused", colour: 4, shape: "bars", values: longest}],
            moment => `, collection ${gc.number[chosen[moment]]}, triggered by ` +
                withArrows(nameOfSite(newer, gc.site[chosen[moment]], false)));
        pauses.read(chosen.reduce((best, i, at) => gc.longest[i] > gc.longest[chosen[best]] ? at : best, 0));
        return [new TimeChart("Memory after each collection", "bytes", times, bounds, [
            {title: "resident", colour: 5, shape: "line", values: values("resident")},
            {title: "heap", colour: 1, shape: "area", values: values("heap")},
            {title: "live", colour: 0, shape: "area", values: values("live")},
        ]), pauses];
    }

    /** Each pause is shared among the sites that allocated since the collection before. */
    blame() {
        const {newer, range, options} = this.query;
        const {tick, site, bytes, pause} = newer.tables.shares;
        const triggers = sumBySite(newer, newer.values("gcprof", range).values);
        const allocated = new Float64Array(triggers.length), paused = allocated.slice();
        tick.forEach((at, i) => {
            const isIn = Number(at >= range.from && at < range.to);
            allocated[site[i]] += isIn * bytes[i];
            paused[site[i]] += isIn * pause[i];
        });
        const rows = siteCosts(newer, allocated.map((value, id) => value + triggers[id]), false).map(cost =>
            ({...cost,
                sums: [paused, allocated, triggers].map(all => sum(cost.members.map(id => all[id])))}));
        rows.sort((a, b) => b.sums[0] - a.sums[0] || b.sums[2] - a.sums[2]);
        return siteTable(this.store, "alloc", ["Pauses caused", "Allocated", "Triggered"],
            rows.slice(0, options.panel_rows).map(({name, own, sums: [ns, size, count]}) => ({name, own,
                figures: [figure(ns, "nanoseconds"), figure(size, "bytes"), figure(count, "collections")]})));
    }
}

/**
 * @param {LiveHistory} history
 * @param {number[]} bounds
 * @param {number[] | null} shaded
 */
function growthChart(history, bounds, shaded) {
    const least = LEAST_CHARTED_SHARE * Math.max(...history.live_bytes);
    const visible = history.sites.filter(site => Math.max(...site.live_bytes) >= least);
    /** @type {Series[]} */
    const sites = visible.slice(0, CHARTED_SITES).map((site, colour) => ({colour, shape: "line",
        title: withArrows(siteName(site.name, site.caller)), values: site.live_bytes}));
    const chart = new TimeChart("Live bytes by the site that allocated them", "bytes",
        history.seconds.map(time => time * 1e9), bounds,
        [{title: "all", colour: 5, shape: "area", values: history.live_bytes}, ...sites]);
    chart.shaded = shaded;
    return chart;
}

/** What the collector's objects and malloc's blocks that are still there have in common. */
class LivePanel {
    /**
     * @param {Query} query
     * @param {Store} store
     * @param {"live" | "malloc_live"} measure
     */
    constructor(query, store, measure) {
        this.query = query;
        this.store = store;
        this.measure = measure;
        this.isMalloc = measure === "malloc_live";
        this.section = byId(this.isMalloc ? "unfreed" : "growth");
        /** @type {LiveData} */
        this.data = readData(measure);
        this.section.hidden = !query.measures.includes(measure);
    }

    draw() {
        const {query} = this;
        if (this.section.hidden)
            return;
        query.step(this.measure, [query.range, query.state.process], () => {
            const [sentence, table] = query.range === ALL_TIME ? this.wholeRun() : this.inRange();
            this.section.replaceChildren(element("h2", "", this.isMalloc ? "What malloc holds" : "Live data"),
                element("p", "muted", sentence), ...this.chart(), table);
        });
    }

    chart() {
        const {query} = this;
        const charted = this.data.described.filter(process => process.history.seconds.length > 1)
            .sort((a, b) => b.live_bytes - a.live_bytes);
        const shown = charted.find(({pid}) => String(pid) === query.state.process) || charted[0];
        return !shown ? [] : [processChoice(this.store, charted.map(({pid}) => pid), shown.pid),
            element("div", "charts", growthChart(shown.history, query.bounds(ALL_TIME),
                query.range === ALL_TIME ? null : query.bounds(query.range)).figure)];
    }

    /**
     * @param {number} bytes
     * @param {number} objects
     */
    survival(bytes, objects) {
        const atPeak = this.query.options.at_peak;
        const count = formatCount(Math.round(objects), this.isMalloc ? "block" : "object");
        const fate = this.isMalloc ? `had not been freed at the ${atPeak ? "peak" : "end"}`
            : `survived the ${atPeak ? "collection that left most" : "last collection"}`;
        return `${bytes ? `${formatValue(bytes, "bytes")} in about ${count}` : "nothing sampled"} ${fate}`;
    }

    wholeRun() {
        const {total, live_objects: objects, growing, malloc_peak_bytes: peak} = this.data;
        const rows = this.data.sites.filter(site => site.samples).map(site => ({
            name: siteName(site.name, site.caller),
            own: {...site, name: site.caller || site.name},
            figures: [figure(site.live_bytes, "bytes"),
                !site.growing ? ""
                    : element("span", "badge", `${formatChange(site.growth_bytes_per_second, "bytes")}/s`),
                figure(site.live_objects, "objects"), formatShare(site.live_bytes, site.allocated_bytes)],
        }));
        const sentence = this.survival(total, objects).replace(/^n/, "N") +
            (growing ? ", and the amount grows steadily." : ".") +
            (this.isMalloc && peak ? ` The peak was ${formatValue(peak, "bytes")}.` : "");
        return [sentence,
            siteTable(this.store, this.measure, ["Live", "Growth", "Objects", "Survives"], rows)];
    }

    inRange() {
        const {newer, range, options} = this.query;
        const {values, objects} = liveValues(newer, this.measure, range);
        const counts = sumBySite(newer, objects);
        const rows = siteCosts(newer, sumBySite(newer, values), false).slice(0, options.panel_rows)
            .map(cost => ({...cost, figures: [figure(cost.value, "bytes"),
                figure(sum(cost.members.map(site => counts[site])), "objects")]}));
        return [`Of what the range allocated, ${this.survival(sum(values), sum(objects))} within it.`,
            siteTable(this.store, this.measure, ["Live", "Objects"], rows)];
    }
}
