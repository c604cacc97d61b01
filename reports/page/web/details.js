// One function: its whole name, its callers and callees, and the cost of each of its lines.
"use strict";

const FIRST_NEIGHBOURS = 12;
const CONTEXT_LINES = 3;
// Lines this close to each other are joined by the text between them.
const LONGEST_GAP = 12;

/** @typedef {Map<number, {self: Cost, total: Cost}>} LineCosts by line */

/**
 * As in `rt-report --callers`, a pair counts once per stack, and no function is its own caller.
 * @param {Stacks} stacks
 * @param {number} id
 * @param {boolean} wantsCallers
 */
function neighbours(stacks, id, wantsCallers) {
    const {tree} = stacks, own = tree.nodesOf(id);
    const costs = wantsCallers ? stacks.costsBy(own, node => tree.functions[tree.parents[node]])
        : stacks.costsBy(tree.childrenOf(own), node => tree.functions[node]);
    costs.delete(id);
    return [...costs].map(([other, {total}]) => ({other, total}))
        .sort((a, b) => Math.abs(changeOf(b.total)) - Math.abs(changeOf(a.total)));
}

/**
 * By file, since a macro or an include can give a function lines of several. Lines move between
 * versions, so a difference has those of the newer run only.
 * @param {Stacks} stacks
 * @param {number} id
 */
function lineCosts(stacks, id) {
    const {frames, firstBefore, recordings} = stacks.tree;
    /** @type {Map<string, LineCosts>} */
    const byFile = new Map();
    const costs = stacks.costsBy(stacks.tree.nodesOf(id).filter(node => node < firstBefore),
        node => frames[node]);
    for (const [frame, cost] of costs) {
        const {file, line} = recordings[0].position(frame);
        if (file && line)
            byFile.set(file, (byFile.get(file) || new Map()).set(line, cost));
    }
    return byFile;
}

/**
 * The lines to list: those with a cost, and the text around them.
 * @param {number[]} costly
 * @param {Map<number, string>} text
 */
function listedLines(costly, text) {
    const lines = new Set(costly.sort((a, b) => a - b));
    costly.forEach((line, at) => {
        const end = costly[at + 1] - line <= LONGEST_GAP ? costly[at + 1] : line + CONTEXT_LINES;
        for (let near = line - CONTEXT_LINES; near <= end; near++)
            if (text.has(near))
                lines.add(near);
    });
    return [...lines].sort((a, b) => a - b);
}

class FunctionDetails {
    /**
     * @param {Query} query
     * @param {FunctionTable} table whose first row of the user's own is shown until one is chosen
     */
    constructor(query, table) {
        this.query = query;
        this.table = table;
        this.sources = new Map((query.newer.data.sources || []).map(source => [source.path, source]));
    }

    draw() {
        const {query} = this;
        const {rows} = this.table;
        const first = rows.find(row => row.procedure.origin === "program") || rows[0];
        const id = query.chosen || (first && query.names.ids.get(first.procedure.name)) || 0;
        byId("details").hidden = !id;
        query.step("details", [query.shown, id], () => this.drawFunction(id));
    }

    /** @param {number} id */
    drawFunction(id) {
        const {shownByLine: stacks, costs, names} = this.query;
        const {fullName, file, line} = names.procedures[id];
        const {self, total} = costs.get(id) || {self: noCost(), total: noCost()};
        const format = stacks.isDifference ? formatChange : formatValue;
        const copier = button("small", "Copy", () => copyText(copier, fullName));
        byId("details").replaceChildren(
            element("div", "heading", element("div", "name whole", fullName), copier),
            element("p", "hint", `Self ${format(changeOf(self), stacks.unit)}, total ` +
                `${format(changeOf(total), stacks.unit)}. ${file || ""}${line ? `:${line}` : ""}`),
            element("div", "pair", this.neighbourTable(id, "callers"), this.neighbourTable(id, "callees")),
            ...[...lineCosts(stacks, id)].flatMap(([path, lines]) => this.listing(path, lines)));
    }

    /**
     * @param {number} id
     * @param {"callers" | "callees"} kind
     * @param {number} most
     * @returns {HTMLElement}
     */
    neighbourTable(id, kind, most = FIRST_NEIGHBOURS) {
        const stacks = this.query.shownByLine;
        const all = neighbours(stacks, id, kind === "callers");
        const rows = all.slice(0, most).map(({other, total}) => element("tr", "",
            other ? nameCell(stacks.procedures[other], stacks, this.table.choose)
                : element("td", "words muted", "the root of the stack"),
            costCell(total, stacks)));
        const more = button("small", `Show more of ${all.length}`,
            () => box.replaceWith(this.neighbourTable(id, kind, 8 * most)));
        const box = element("div", "", element("h3", "", kind === "callers" ? "Called by" : "Calls"),
            element("div", "list", element("table", "", element("tbody", "", ...rows)),
                all.length > most ? more : element("p", "hint", all.length ? "" : "Nothing.")));
        box.id = kind;
        return box;
    }

    /**
     * @param {string} path
     * @param {LineCosts} costs
     */
    listing(path, costs) {
        const source = this.sources.get(path);
        const text = new Map(source ? source.lines : []);
        const {unit, cost, isDifference} = this.query.shownByLine;
        const whole = /** @type {Stacks} */ ({unit, isDifference: false, cost});
        const body = element("tbody", "");
        const lines = listedLines([...costs.keys()], text);
        lines.forEach((line, at) => {
            const known = costs.get(line);
            body.append(element("tr", source && at && line > lines[at - 1] + 1 ? "gap" : "",
                ...known ? [known.self, known.total].map(each => costCell(each, whole))
                    : [element("td", ""), element("td", "")],
                element("td", "muted", String(line)), element("td", "code", text.get(line) || "")));
        });
        const remark = !this.query.newer.data.sources ? "rt-report --source adds the text"
            : !source ? "not found; see --source-dir"
                : source.is_newer ? "newer than the profile, so lines may have moved" : "";
        const headings = ["Self", "Total", "Line", ""].map(title => element("th", "", title));
        return [
            element("h3", "", `Lines of ${formatPosition({name: "", file: path, line: 0})}` +
                (isDifference ? " in the newer run" : ""), element("span", "hint", remark && ` (${remark})`)),
            element("div", "list lines",
                element("table", "", element("thead", "", element("tr", "", ...headings)), body))];
    }
}
