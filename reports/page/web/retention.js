// The paths from roots to the memory that they keep alive, from the JSON of the `why` view.
"use strict";

/** @param {Hop} hop */
function hopItem(hop) {
    const doubts = [...hop.stack_word ? ["stack word"] : [],
        ...hop.interior_pointers ? [formatCount(hop.interior_pointers, "interior pointer")] : []];
    const item = element("li", "", hop.text);
    if (hop.site)
        item.append(element("span", "muted", " from "), element("span", "name", hop.site));
    if (doubts.length) {
        const badge = element("span", "badge", doubts.join(", "));
        badge.title = "Perhaps false retention: a word that only looks like a pointer";
        item.append(" ", badge);
    }
    return item;
}

/**
 * A row that opens to show its path.
 * @param {RetentionPath} path
 * @param {string} title
 * @param {number} bytes
 * @param {number} allBytes
 * @param {HTMLElement[]} more
 */
function pathRow(path, title, bytes, allBytes, ...more) {
    const summary = element("summary", "cut", element("b", "amount", formatValue(bytes, "bytes")),
        element("span", "amount muted", formatShare(bytes, allBytes)), element("span", "name", title));
    summary.style.setProperty("--share", formatShare(bytes, allBytes));
    const hops = element("ol", "path", element("li", "name", path.root.text), ...path.hops.map(hopItem));
    return element("details", "", summary, element("div", "retained", hops, ...more));
}

/**
 * @param {Retainer} retainer
 * @param {number} allBytes
 * @param {Finder} find
 */
function retainerRow(retainer, allBytes, find) {
    const sites = retainer.sites.map(site => element("li", "",
        element("span", "amount", formatValue(site.bytes, "bytes")),
        button("plain name", site.site, () => find(site.function, "live"))));
    return pathRow(retainer, retainer.text, retainer.retained_bytes, allBytes,
        element("p", "hint", `Retains ${formatCount(retainer.retained_objects, "object")}` +
            (sites.length ? ". Estimated from the samples, they were allocated by:" : ".")),
        element("ul", "", ...sites));
}

/**
 * @param {string} title
 * @param {HTMLDetailsElement[]} rows
 */
function addPaths(title, rows) {
    if (!rows.length)
        return;
    rows[0].open = true;
    byId("retention").append(element("h3", "", title), ...rows);
}

/**
 * @param {RetentionData} data
 * @param {Finder} find
 */
function showRetention({snapshot, holders = [], dominators = [], paths = []}, find) {
    if (!snapshot) {
        byId("growth").append(element("p", "hint afterword", "To see what keeps it alive, record with ",
            element("code", "", "rt-record --heap"), "."));
        return;
    }
    const all = snapshot.marked_bytes;
    byId("retention").hidden = false;
    byId("retention").append(element("p", "muted",
        `Process ${snapshot.pid} after ${formatSeconds(snapshot.seconds)}: ` +
        `${formatValue(all, "bytes")} in ${formatCount(snapshot.objects, "object")}. The graph reaches ` +
        `${Math.floor(snapshot.reached_share * 1e4) / 100}% of those bytes.`));
    addPaths("Roots", holders.map(each => retainerRow(each, all, find)));
    addPaths("Objects that keep much alive", dominators.map(each => retainerRow(each, all, find)));
    addPaths("Paths to what the matching functions allocated",
        paths.map(each => pathRow(each, each.site, each.bytes, all)));
}
