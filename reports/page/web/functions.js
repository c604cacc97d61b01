// The sortable table of the functions in the zoomed frame.
"use strict";

const FIRST_ROWS = 14;

/**
 * @typedef {object} Column
 * @property {string} name as `sort` has it
 * @property {string} title
 * @property {(cost: FunctionCost) => number | string} key
 * @property {(cost: FunctionCost) => HTMLElement} cell
 */

/**
 * A cost with a bar for its share, or in a difference, its change.
 * @param {Cost} cost
 * @param {Stacks} whole
 */
function costCell(cost, {unit, isDifference, cost: all}) {
    if (isDifference)
        return element("td", changeClass(changeOf(cost)), figure(changeOf(cost), unit, formatChange));
    const share = formatShare(cost.after, all.after);
    const cell = element("td", cost.after ? "bar" : "bar muted", figure(cost.after, unit),
        element("span", "share", cost.after ? share : ""));
    cell.style.setProperty("--share", share);
    return cell;
}

/**
 * The figures' columns.
 * @param {Stacks} stacks
 * @returns {Column[]}
 */
function costColumns(stacks) {
    /** @type {(name: "self" | "total", title: string) => Column} */
    const cost = (name, title) => ({name, title: stacks.isDifference ? `${title} change` : title,
        key: row => Math.abs(changeOf(row[name])), cell: row => costCell(row[name], stacks)});
    /** @type {(title: string, key: (cost: FunctionCost) => number) => Column} */
    const value = (title, key) =>
        ({name: title.toLowerCase(), title, key,
            cell: row => element("td", "", figure(key(row), stacks.unit))});
    const middle = stacks.isDifference
        ? [value("Before", row => row.self.before), value("After", row => row.self.after)] : [];
    const waiting = stacks.measure === "wall" && !stacks.isDifference
        ? [value("Waiting", row => row.total.waiting)] : [];
    return [cost("self", "Self"), ...middle, cost("total", "Total"), ...waiting];
}

/**
 * In a difference, colours say what grew and shrank, and nothing else.
 * @param {Procedure} procedure
 * @param {Stacks} stacks
 * @param {(name: string) => void} choose
 */
function nameCell({name, fullName, origin}, {isDifference}, choose) {
    const link = button("plain name", name, () => choose(name));
    link.title = fullName;
    return element("td", "words", ...isDifference ? [] : [element("span", `swatch ${origin}`)], link);
}

/**
 * Start-up code has all of the cost and explains none, so the user's own comes first.
 * @param {FunctionCost} one
 * @param {FunctionCost} other
 */
function breakTie(one, other) {
    return Number(other.procedure.origin === "program") - Number(one.procedure.origin === "program") ||
        other.total.after - one.total.after;
}

class FunctionTable {
    /**
     * @param {Query} query
     * @param {Store} store
     * @param {(name: string) => void} choose
     */
    constructor(query, store, choose) {
        this.query = query;
        this.store = store;
        this.choose = choose;
        this.rowCount = FIRST_ROWS;
        byId("more-functions").addEventListener("click", () => {
            this.rowCount *= 4;
            this.draw();
        });
    }

    /** @returns {Column[]} */
    columns() {
        const {shown} = this.query;
        return [
            {name: "function", title: "Function", key: cost => cost.procedure.name,
                cell: cost => nameCell(cost.procedure, shown, this.choose)},
            ...costColumns(shown),
            {name: "source", title: "Source", key: cost => formatPosition(cost.procedure),
                cell: cost => element("td", "words muted source", formatPosition(cost.procedure))}];
    }

    /** Words rise and figures fall, unless a minus sign turns that round. */
    order() {
        const {sort} = this.query.state, columns = this.columns();
        const column = columns.find(each => each.name === sort.replace(/^-/, "")) || columns[1];
        return {column, isReversed: sort.startsWith("-"),
            isFalling: sort.startsWith("-") === ["function", "source"].includes(column.name)};
    }

    /** The functions that are listed, in order. */
    get rows() {
        const {query} = this;
        return query.step("rows", [query.costs, query.search, query.state.sort, query.state.change], () => {
            const {column, isFalling} = this.order();
            const direction = ["shrank", "", "grew"].indexOf(query.state.change) - 1;
            const part = column.name === "total" ? "total" : "self";
            const keyed = [];
            for (const [id, cost] of query.costs)
                if ((!query.search.text || query.search.ids.has(id)) && (!query.isDifference ||
                    Math.abs(direction) !== 1 || Math.sign(changeOf(cost[part])) === direction))
                    keyed.push({cost, key: column.key(cost)});
            keyed.sort((a, b) => a.key === b.key ? breakTie(a.cost, b.cost)
                : (a.key < b.key) === isFalling ? 1 : -1);
            return keyed.map(({cost}) => cost);
        });
    }

    /** @param {Column} column */
    heading({name, title}) {
        const {column, isReversed, isFalling} = this.order();
        const isSorted = column.name === name;
        const sort = isSorted && !isReversed ? `-${name}` : name === "self" ? "" : name;
        const heading = element("th", name === "function" ? "words" : name === "source" ? "words source" : "",
            button("plain", title, () => this.store.change({sort})));
        heading.scope = "col";
        if (isSorted)
            heading.setAttribute("aria-sort", isFalling ? "descending" : "ascending");
        return heading;
    }

    draw() {
        this.query.step("table", [this.rows, this.rowCount], () => this.drawRows());
        byId("functions").querySelectorAll("tbody tr").forEach((row, at) =>
            row.classList.toggle("chosen", this.rows[at].procedure.name === this.query.state.function));
    }

    drawRows() {
        const table = byId("functions"), columns = this.columns(), {rows} = this;
        const focused = [...table.querySelectorAll("th button")]
            .findIndex(each => each === document.activeElement);
        const body = element("tbody", "");
        for (const cost of rows.slice(0, this.rowCount)) {
            const row = body.appendChild(element("tr", "", ...columns.map(column => column.cell(cost))));
            row.addEventListener("click", event =>
                event.target instanceof HTMLButtonElement || this.choose(cost.procedure.name));
        }
        table.replaceChildren(
            element("thead", "", element("tr", "", ...columns.map(column => this.heading(column)))), body);
        if (focused >= 0)
            table.querySelectorAll("button")[focused].focus();
        const {zoomed} = this.query;
        byId("table-title").textContent = zoomed.parent
            ? `Functions in the stacks through the zoomed ${zoomed.procedure.name}` : "Functions";
        const more = byId("more-functions");
        more.hidden = rows.length <= this.rowCount;
        more.textContent = `Show more of ${formatCount(rows.length, "function")}`;
    }
}
