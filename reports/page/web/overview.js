// The top of the page: the totals, the doubts about them, and the places to look first.
"use strict";

const NOISE_STANDARD_ERRORS = 3;
const MOST_CHANGES = 4;

/** @typedef {(name: string, measure: string) => void} Finder */

/**
 * @param {string} title
 * @param {string} value
 * @param {string} remark
 * @param {string} className of the value
 */
function addFigure(title, value, remark, className = "") {
    byId("figures").append(element("div", "card", element("dt", "", title),
        element("dd", `value ${className}`, value), element("dd", "hint", remark)));
}

/** @param {SummaryData} summary */
function showFigures(summary) {
    const isCounted = !summary.filtered && summary.gc_allocated_bytes > 0;
    addFigure("Run time", formatSeconds(summary.wall_seconds), !summary.complete ? "incomplete"
        : summary.exit_status === null ? "" : `exit status ${summary.exit_status}`);
    if (summary.cpu_samples)
        addFigure("CPU time", formatSeconds(summary.cpu_seconds), formatCount(summary.cpu_samples, "sample"));
    if (isCounted)
        addFigure("Allocated", formatValue(summary.gc_allocated_bytes, "bytes"), "the collector's count");
    else if (summary.allocation_samples)
        addFigure("Allocated", formatValue(summary.allocated_bytes, "bytes"),
            `from ${formatCount(summary.allocation_samples, "sample")}`);
    if (summary.live_bytes !== null)
        addFigure("Live", formatValue(summary.live_bytes, "bytes"),
            summary.growing ? "and growing" : "estimated from samples");
    if (summary.collections) {
        addFigure("Paused for GC", formatSeconds(summary.pause_seconds),
            `${formatShare(summary.paused_share, 1)} of the time`);
        addFigure("Longest pause", formatSeconds(summary.longest_pause_seconds),
            `of ${formatCount(summary.collections, "collection")}`);
    }
}

/**
 * @param {HTMLElement} amount
 * @param {NamedFunction & {caller?: NamedFunction, growing?: boolean}} site
 * @param {() => void} onChoose
 */
function siteRow(amount, site, onChoose) {
    const name = site.caller ? `${site.name} ← ${site.caller.name}` : site.name;
    const row = element("li", "", amount, button("plain name cut", name, onChoose),
        ...site.growing ? [element("span", "badge", "growing")] : [],
        element("span", "hint position", element("span", "", formatPosition(site.caller || site))));
    row.title = `${name} ${formatPosition(site.caller || site)}`;
    return row;
}

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 */
function addSites(title, rows) {
    if (rows.length)
        byId("sites").append(element("div", "card", element("h3", "", title), element("ol", "", ...rows)));
}

/**
 * @param {SummaryData} summary
 * @param {Finder} find
 */
function showSites(summary, find) {
    const titles = {cpu: "Where the CPU time goes", wall: "Where the wall time goes",
        alloc: "Who allocates", live: "Whose objects stay alive"};
    for (const [measure, title] of Object.entries(titles))
        addSites(title, summary.sites[measure].map(site => siteRow(
            element("span", "amount", formatValue(site.self, MEASURES[measure].unit)),
            site, () => find((site.caller || site).name, measure))));
}

/**
 * @param {DifferenceData} data
 * @param {Finder} find
 */
function showChanges(data, find) {
    for (const [measure, changes] of Object.entries(data.difference)) {
        const {title, unit} = MEASURES[measure];
        const {before, after, change} = changes.total;
        const isClear = Math.abs(change) > NOISE_STANDARD_ERRORS * changes.standard_error;
        addFigure(measure === "gcprof" ? "Collections" : title, formatChange(change, unit),
            `${formatValue(before, unit)} → ${formatValue(after, unit)}, ` +
            (changes.exact ? "exact" : isClear ? "beyond noise" : "within noise"),
            isClear ? changeClass(change) : "muted");
        const clear = changes.sites.filter(row => measure !== "gcprof" &&
            Math.abs(row.self.change) > NOISE_STANDARD_ERRORS * row.standard_error);
        addSites(`${title}: changes beyond sampling noise`, clear.slice(0, MOST_CHANGES).map(row => siteRow(
            element("span", `amount ${changeClass(row.self.change)}`, formatChange(row.self.change, unit)),
            row, () => find(row.name, measure))));
    }
}

/**
 * @param {SummaryData} summary
 * @param {DifferenceData | null} difference
 * @param {Finder} find
 */
function showOverview(summary, difference, find) {
    document.title = `${summary.command} – rtprof`;
    byId("command").textContent = byId("command").title = summary.command;
    const notes = [...summary.warnings];
    if (summary.filtered)
        notes.unshift("Filters leave some samples out of this report.");
    if (difference) {
        notes.unshift(`Compared with ${difference.base_command}. The panels below the stacks show ` +
            "the newer run.");
        showChanges(difference, find);
    } else {
        showFigures(summary);
        showSites(summary, find);
    }
    if (byId("stacks").hidden)
        notes.unshift("No samples recorded.");
    byId("notes").append(...notes.map(note => element("li", "", element("b", "", "Note: "), note)));
    byId("notes").hidden = !notes.length;
    byId("sites").hidden = !byId("sites").children.length;
}
