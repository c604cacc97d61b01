// The paths from roots to the memory that they keep alive, from the JSON of the `why` view.
"use strict";

/** @param {Hop} hop */
function hopItem(hop) {
    const doubts = [...hop.stack_word ? ["stack word"] : [],
        ...hop.interior_pointers ? [formatCount(hop.interior_pointers, "interior pointer")] : []];
    const item = element("li", "", hop.text);
    if (hop.site)
        item.append(element("span", "muted", " from "), element("span", "name", withArrows(hop.site)));
    if (doubts.length) {
        const badge = element("span", "badge", doubts.join(", "));
        badge.title = "Perhaps false retention: a word that only looks like a pointer";
        item.append(" ", badge);
    }
    return item;
}

/**
 * A row that opens to show its path.
 * @param {Partial<RetentionPath>} path
 * @param {string} title
 * @param {Node} amount
 * @param {string} share
 * @param {HTMLElement[]} more
 */
function pathRow({root, hops = [], typical_path: typical}, title, amount, share, ...more) {
    const summary = element("summary", "cut", element("b", "amount", amount),
        element("span", "amount muted", share), element("span", "name", withArrows(title)));
    summary.style.setProperty("--share", share.endsWith("%") ? share : "0");
    const steps = element("ol", "path", element("li", "name", root ? root.text : ""), ...hops.map(hopItem));
    const usual = !typical ? []
        : [element("p", "", element("span", "hint", "Typical path: "), element("span", "name", typical))];
    return element("details", "", summary,
        element("div", "retained", ...hops.length ? [steps] : [], ...usual, ...more));
}

/**
 * @param {string} title
 * @param {[number, Node][]} parts bytes, and what has them
 */
function partList(title, parts) {
    return !parts.length ? "" : element("div", "", element("p", "hint", title), element("ul", "",
        ...parts.map(([bytes, what]) =>
            element("li", "", element("span", "amount", figure(bytes, "bytes")), what))));
}

/**
 * @param {Retainer} retainer
 * @param {number} allBytes
 * @param {Store} store
 */
function retainerRow(retainer, allBytes, store) {
    const {text, retained_bytes: bytes, retained_objects: objects, types, sites} = retainer;
    // The view's text for a site ends in its position, which the graph's name for it lacks.
    const link = (/** @type {Retainer["sites"][0]} */ {site, file, line}) => {
        const position = file && line ? ` ${formatPosition({name: "", file, line})}` : "";
        const name = site.endsWith(position) ? site.slice(0, site.length - position.length) : site;
        return siteLink(store, site, {view: "live", from: "", to: "", site: name});
    };
    const contents = element("div", "columns",
        partList(`Retains ${formatCount(objects, "object")}, by type:`,
            types.map(type => [type.bytes, element("span", "name", type.name)])),
        partList("Allocated by, estimated from the samples:", sites.map(site => [site.bytes, link(site)])));
    return pathRow(retainer, text, figure(bytes, "bytes"), formatShare(bytes, allBytes), contents);
}

/** @param {RootChange} change */
function growthRow(change) {
    const {text, change_bytes: bytes, change_objects: objects, live_bytes: now, type, site} = change;
    const source = site ? `, from ${withArrows(site)}` : "";
    const cause = bytes > 0 && type ? `; most of the growth is ${type}${source}` : "";
    return pathRow(change, text, changeFigure(bytes, "bytes"), "", element("p", "",
        `${formatChange(objects, "objects")} objects, to ${formatValue(now, "bytes")}${cause}.`));
}

/**
 * @param {string} title
 * @param {HTMLDetailsElement[]} rows
 */
function titledPaths(title, rows) {
    if (rows.length)
        rows[0].open = true;
    return rows.length ? [element("h3", "", title), ...rows] : [];
}

class RetentionPanel {
    /**
     * @param {Query} query
     * @param {Store} store
     */
    constructor(query, store) {
        const {snapshots} = query;
        /** @type {RetentionData} */
        const {snapshot, base_snapshot: base, growth = [], holders = [], dominators = [], paths = []} =
            readData("why");
        const section = byId("retention");
        this.query = query;
        this.snapshot = snapshot;
        this.outside = element("span", "");
        section.hidden = !snapshot && !snapshots && byId("growth").hidden;
        if (!snapshot) {
            section.append(element("p", "muted", snapshots
                ? `The profile has ${formatCount(snapshots, "heap snapshot")}, but none that --from, ` +
                  "--to and --process leave in this report."
                : "To see this, record with rt-record --heap."));
            return;
        }
        const all = snapshot.marked_bytes;
        section.append(
            element("p", "muted", `Process ${snapshot.pid} after ${formatSeconds(snapshot.seconds)}: ` +
                `${formatValue(all, "bytes")} in ${formatCount(snapshot.objects, "object")}. The graph ` +
                `reaches ${Math.floor(snapshot.reached_share * 1e4) / 100}% of those bytes.`, this.outside),
            ...titledPaths(`Growth since ${baseName(query, base)}, by nearest root`, growth.map(growthRow)),
            ...titledPaths("Roots", holders.map(each => retainerRow(each, all, store))),
            ...titledPaths("Objects that keep much alive",
                dominators.map(each => retainerRow(each, all, store))),
            ...titledPaths("Paths to what the matching functions allocated",
                paths.map(each =>
                    pathRow(each, each.site, figure(each.bytes, "bytes"), formatShare(each.bytes, all)))));
        if ([...holders, ...dominators].some(each => each.shared))
            section.append(element("p", "hint afterword", "(shared): other roots lead to the same " +
                "object, and keep it alive too. It is listed under the nearest, and no byte counts twice."));
    }

    draw() {
        const {range, tickNs} = this.query;
        const tick = this.snapshot ? this.snapshot.seconds * 1e9 / tickNs : 0;
        this.outside.textContent =
            tick >= range.from && tick < range.to ? "" : " This snapshot was taken outside the range.";
    }
}
