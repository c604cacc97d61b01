// The panels on the collector and on live data.
"use strict";

const CHARTED_SITES = 5;
const LEAST_CHARTED_SHARE = 0.02;

/** @param {Site} site */
function siteName({name, caller}) {
    return caller ? `${name} ← ${caller}` : name;
}

/**
 * Sites with their figures.
 * @template {Site} Row
 * @param {Row[]} rows
 * @param {Record<string, (row: Row) => string | Node>} columns by title
 * @param {(name: string) => void} find
 */
function siteTable(rows, columns, find) {
    const headings = Object.keys(columns).map(title => element("th", "", title));
    const lines = rows.map(row => element("tr", "",
        element("td", "words", button("plain name", siteName(row), () => find(row.caller || row.name))),
        ...Object.values(columns).map(cell => element("td", "", cell(row))),
        element("td", "words muted", formatPosition(row))));
    return element("div", "scroller", element("table", "",
        element("thead", "", element("tr", "", element("th", "words", "Site"), ...headings,
            element("th", "words", "Source"))),
        element("tbody", "", ...lines)));
}

/**
 * Each process has a heap of its own, so charts show one at a time.
 * @template Data
 * @param {[number, Data][]} processes by pid; the first is shown
 * @param {(data: Data) => TimeChart[]} chartsOf
 */
function chartsByProcess(processes, chartsOf) {
    const charts = element("div", "columns");
    const choice = element("select", "");
    const show = () => charts.replaceChildren(
        ...chartsOf(processes[choice.selectedIndex][1]).map(chart => chart.figure));
    processes.forEach(([pid]) => choice.add(new Option(`Process ${pid}`)));
    choice.setAttribute("aria-label", "Process");
    choice.hidden = processes.length < 2;
    choice.addEventListener("change", show);
    show();
    return element("div", "charts", choice, charts);
}

/** @param {Collection[]} collections of one process */
function collectorCharts(collections) {
    const seconds = collections.map(each => each.seconds);
    /** @type {(moment: number) => string} */
    const cause = moment =>
        `, collection ${collections[moment].number}, triggered by ${siteName(collections[moment].trigger)}`;
    const pauses = new TimeChart("Pauses", "nanoseconds", seconds, [
        {title: "paused", colour: 4, shape: "bars", values: collections.map(gc => gc.pause_seconds * 1e9)},
    ], cause);
    pauses.read(collections.reduce((longest, each, moment) =>
        each.pause_seconds > collections[longest].pause_seconds ? moment : longest, 0));
    return [new TimeChart("Memory after each collection", "bytes", seconds, [
        {title: "resident", colour: 5, shape: "line", values: collections.map(each => each.resident_bytes)},
        {title: "heap", colour: 1, shape: "area", values: collections.map(each => each.heap_bytes)},
        {title: "live", colour: 0, shape: "area", values: collections.map(each => each.live_bytes)},
    ]), pauses];
}

/**
 * @param {CollectorData} data
 * @param {Finder} find
 */
function showCollector(data, find) {
    /** @type {Map<number, Collection[]>} */
    const byProcess = new Map(data.series.map(each => [each.pid, []]));
    for (const each of data.series)
        (byProcess.get(each.pid) || []).push(each);
    if (!byProcess.size)
        return;
    const thinning = data.series.length === data.collections ? ""
        : ` The charts show the peaks among ${formatCount(data.collections, "collection")}.`;
    const section = byId("collector");
    section.hidden = false;
    section.append(
        element("p", "muted",
            `Half of the pauses took at most ${formatSeconds(data.median_pause_seconds)}, ` +
            `99% at most ${formatSeconds(data.percentile_99_pause_seconds)}, and the longest ` +
            `${formatSeconds(data.longest_pause_seconds)}.${thinning}`),
        chartsByProcess([...byProcess].sort((a, b) => b[1].length - a[1].length), collectorCharts));
    if (data.blame.length)
        section.append(siteTable(data.blame, {
            "Pauses caused": row => formatSeconds(row.pause_seconds),
            "Allocated": row => formatValue(row.allocated_bytes, "bytes"),
            "Triggered": row => formatValue(row.triggered, "collections"),
        }, name => find(name, "alloc")));
}

/** @param {LiveHistory} history */
function growthCharts(history) {
    const least = LEAST_CHARTED_SHARE * Math.max(...history.live_bytes);
    const visible = history.sites.filter(site => Math.max(...site.live_bytes) >= least);
    /** @type {Series[]} */
    const sites = visible.slice(0, CHARTED_SITES).map((site, colour) =>
        ({title: siteName(site), colour, shape: "line", values: site.live_bytes}));
    return [new TimeChart("Live bytes by the site that allocated them", "bytes", history.seconds,
        [{title: "all", colour: 5, shape: "area", values: history.live_bytes}, ...sites])];
}

/**
 * @param {LiveData} data
 * @param {Finder} find
 */
function showGrowth(data, find) {
    const sites = data.sites.filter(site => site.samples);
    const charted = data.described.filter(process => process.history.seconds.length > 1)
        .sort((a, b) => b.live_bytes - a.live_bytes);
    if (!sites.length)
        return;
    const section = byId("growth");
    section.hidden = false;
    section.append(element("p", "muted",
        `${formatValue(data.total, "bytes")} in about ${formatCount(data.live_objects, "object")} ` +
        `survived the ${data.at === "peak" ? "collection that left most" : "last collection"}` +
        (data.growing ? ", and the amount grows steadily." : ".")));
    if (charted.length)
        section.append(chartsByProcess(charted.map(process => [process.pid, process.history]), growthCharts));
    section.append(siteTable(sites, {
        Live: row => formatValue(row.live_bytes, "bytes"),
        Growth: row => row.growing
            ? element("span", "badge", `${formatChange(row.growth_bytes_per_second, "bytes")}/s`) : "",
        Objects: row => row.live_objects.toLocaleString("en"),
        Survives: row => formatShare(row.live_bytes, row.allocated_bytes),
    }, name => find(name, "live")));
}
